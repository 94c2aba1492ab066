"""Gather the evidence for one benchmark's verdict: calibrate, check, then sample until it is settled.

`compare_counts` does that. Once every benchmark has been counted, the caller adds `compare_times` or
`time_check.check_time`, and gives
both to `decide`.
"""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace

from cgci.config import Limits, WallTime
from cgci.measure.benchmark_command import BenchmarkCommand
from cgci.measure.measurement import Measurement
from cgci.measure.plan import Method, RunPlan
from cgci.measure.run import Run
from cgci.measure.runner import Runner
from cgci.model.metrics import INSTRUCTIONS, Metric, RunKind
from cgci.model.result import Outcome
from cgci.model.sides import Sides
from cgci.model.timing import Timing
from cgci.verdict import measuring, noise, sampling, validity
from cgci.verdict.decide import leading_finding
from cgci.verdict.measuring import FirstRun, Subject
from cgci.verdict.noise import Finding, Traits
from cgci.verdict.refusal import Refusal, RefusedError
from cgci.verdict.sampler import Sampler
from cgci.verdict.samples import Purpose, Sample, SampleRequest, independent
from cgci.walltime.timing import NativeRunError, time_sides

# Two tools and two seeds differ by less than this share and these instructions, if the program is steady.
_SAME_SHARE, _SAME_INSTRUCTIONS = 0.001, 5000


@dataclass(frozen=True)
class BuiltBenchmark:
    """One side of a benchmark, ready to run."""

    subject: Subject
    runner: Runner


@dataclass(frozen=True, kw_only=True)
class MeasuredComparison:
    """The findings on a benchmark whose sides could be compared, and the runs to report them with."""

    findings: list[Finding]
    sample_count: int
    typical_runs: Sides[Run]  # They have every event.
    typical_totals: Sides[dict[str, int]]  # They also have the metrics that other runs gave.
    call_graphs: Mapping[Metric, Sides[Run]]  # For each metric that has one.
    varying_functions: list[str]  # They are named only if chance leads.
    plans: Sides[RunPlan]
    may_differ_in_time: bool  # It is false if both sides provably do the same.
    output_changed: bool


@dataclass(frozen=True)
class RefusedComparison:
    """Why the sides were not compared, with head's counts if only base is at fault."""

    refusal: Refusal
    head: FirstRun | None = None


async def compare_counts(
    base: BuiltBenchmark | Refusal, head: BuiltBenchmark, *, inputs_differ: bool, use_cache: bool = True
) -> MeasuredComparison | RefusedComparison:
    """Return the findings on each metric, or a refusal. `base` is a refusal if it has nothing to run.

    `inputs_differ` says that the change touches files other than source and documentation.
    """
    limits = head.subject.limits
    first = await _measure_alike(Sides(base, head), limits, use_cache=use_cache)
    if isinstance(first.head, Refusal):
        return RefusedComparison(first.head)
    if isinstance(base, Refusal):
        return RefusedComparison(base, first.head)
    if isinstance(first.base, Refusal):
        return RefusedComparison(first.base.on_base(), first.head)

    sampler = Sampler(Sides(base.runner, head.runner), Sides(first.base, first.head))
    same_programs = first.base.measurement.program_digest == first.head.measurement.program_digest
    traits = Traits(
        uses_randomness=any(run.uses_randomness for run in sampler.first_runs),
        reads_clock=any(run.observed.clock_reads for run in sampler.first_runs),
        sides_are_identical=same_programs and not inputs_differ,
    )
    try:
        while True:
            findings = noise.find(sampler.samples, limits, traits)
            request = sampling.next_request(sampler.samples, findings)
            if request is None:
                break
            sample = await sampler.take(request)
            if _contradicts_cache(sampler, sample):
                return await compare_counts(base, head, inputs_differ=inputs_differ, use_cache=False)

        if validity.needs_repeat(sampler.samples, findings, sampler.first_runs, limits):
            repeat = await sampler.take(SampleRequest(Purpose.REPEAT, RunKind.COUNTING))
            if refusal := validity.check_repeat(sampler.samples, repeat, limits):
                return RefusedComparison(refusal)
        return await _summarise(sampler, findings, traits)
    except RefusedError as error:
        return RefusedComparison(error.refusal, first.head if error.refusal.is_base else None)


async def compare_times(commands: Sides[BenchmarkCommand], settings: WallTime) -> Timing | Refusal:
    """Return the native times of a benchmark that was counted on both sides, or why it has none."""
    try:
        return await time_sides(commands, settings)
    except NativeRunError as failure:
        return replace(Refusal.of(failure), is_base=failure.tree == commands.base.tree)
    except Exception as error:
        return Refusal.of(error)


async def _measure_alike(
    sides: Sides[BuiltBenchmark | Refusal], limits: Limits, *, use_cache: bool
) -> Sides[FirstRun | Refusal]:
    """Return each side's first run, both made by one method and checked against each other."""

    async def measure(side: BuiltBenchmark | Refusal, method: Method) -> FirstRun | Refusal:
        if isinstance(side, Refusal):
            return side
        return await measuring.measure(side.subject, side.runner, method, use_cache=use_cache)

    def measurements() -> list[Measurement | Refusal]:
        return [first.measurement if isinstance(first, FirstRun) else first for first in firsts.values()]

    revisions = list(sides)
    firsts: dict[int, FirstRun | Refusal] = {}
    methods = dict.fromkeys(range(len(revisions)), Method())
    while methods:
        attempts = await asyncio.gather(*(measure(revisions[index], methods[index]) for index in methods))
        firsts.update(zip(methods, attempts, strict=True))
        methods = measuring.methods_to_repeat(measurements())
    for index, checked in enumerate(validity.check_revisions(measurements(), limits)):
        if isinstance(checked, Refusal):
            firsts[index] = checked
    return Sides(*firsts.values())


def _contradicts_cache(sampler: Sampler, sample: Sample) -> bool:
    """Return whether a sample is the first to confirm a cached run, and differs from it.

    The cached run may have read something that has since changed, and that cgci cannot see.
    """
    first, *confirming = independent(sampler.samples, INSTRUCTIONS)
    if confirming != [sample]:
        return False
    for run, cached, fresh in zip(
        sampler.first_runs, first.own_instructions, sample.own_instructions, strict=True
    ):
        if run.is_cached and abs(fresh - cached) > _SAME_SHARE * cached + _SAME_INSTRUCTIONS * len(
            run.images
        ):
            return True
    return False


async def _summarise(sampler: Sampler, findings: list[Finding], traits: Traits) -> MeasuredComparison:
    samples, leading = sampler.samples, leading_finding(findings)
    typical = sampling.typical_sample(samples, findings)
    totals = typical.totals.map(dict)
    for finding in findings:
        if not RunKind.SIMULATION.includes(finding.metric.kind):
            values = sampling.nearest_sample(samples, finding).values(finding.metric)
            totals.base[finding.metric.key], totals.head[finding.metric.key] = values
    metrics = [INSTRUCTIONS, *(finding.metric for finding in findings)]
    is_chance = leading is not None and leading.outcome in (Outcome.CHANCE, Outcome.SCATTERED)
    return MeasuredComparison(
        findings=findings,
        sample_count=sum(sample.has_own_seed for sample in samples),
        typical_runs=sampler.runs_of(typical),
        typical_totals=totals,
        call_graphs={metric: runs for metric in metrics if (runs := sampler.runs_with_call_graph(metric))},
        varying_functions=noise.varying_functions(samples, leading.metric) if leading and is_chance else [],
        plans=sampler.plans,
        may_differ_in_time=not traits.sides_are_identical
        or totals.base[INSTRUCTIONS.key] != totals.head[INSTRUCTIONS.key],
        output_changed=await sampler.has_output_changed(),
    )
