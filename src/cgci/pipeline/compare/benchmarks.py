"""Have each benchmark judged, and turn its evidence and decision into a result."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from cgci.config import Benchmark, Config
from cgci.measure.benchmark_command import BenchmarkCommand
from cgci.measure.plan import RunPlan
from cgci.measure.runner import Runner
from cgci.measure.session import Session, Tree
from cgci.model.metrics import INSTRUCTIONS
from cgci.model.result import LARGEST_COUNT, Acceptance, BenchmarkResult, MetricResult, Outcome, Verdict
from cgci.model.sides import Sides
from cgci.model.source import Change
from cgci.model.timing import Timing
from cgci.pipeline.compare.explaining import Details, Explainer, costs_a_note
from cgci.pipeline.compare.matching import Match
from cgci.verdict import coverage, judge
from cgci.verdict.decide import Decision, Evidence, decide, leading_finding
from cgci.verdict.judge import BuiltBenchmark, MeasuredComparison
from cgci.verdict.measuring import Subject
from cgci.verdict.noise import Finding
from cgci.verdict.refusal import Refusal, RefusalCode
from cgci.verdict.time_check import check_time

_SCATTERED = (
    "Its cost varies too much from run to run, so a change would not show.\n"
    "Fix its seed and input, keep its threads from spinning, or count a steady part with `function`."
)


@dataclass(frozen=True)
class _Counted:
    """What is kept of a benchmark once its runs are deleted."""

    name: str
    evidence: Evidence
    details: Details = field(default_factory=Details)
    # Only a benchmark that was compared can also be timed.
    runners: Sides[Runner] | None = None
    plans_for_time_check: Sides[RunPlan] | None = None


@dataclass(frozen=True, kw_only=True)
class ResultBuilder:
    """Makes the result of each benchmark of one comparison."""

    session: Session
    config: Config
    trees: Sides[Tree]
    change: Change
    origin: Sides[str | None]  # What names each tree in the cache.
    acceptances: Mapping[str, Acceptance]
    explainer: Explainer

    async def results(self, matches: list[Match]) -> list[BenchmarkResult]:
        """Return a result for each match. They are counted side by side, and then timed one at a time."""
        suite = self.config.having(match.head for match in matches)
        all_counted = await asyncio.gather(
            *(self._count(match, suite.file_stem(match.head)) for match in matches)
        )
        results = []
        for counted in all_counted:
            evidence = replace(
                await self._with_wall_time(counted), acceptance=self.acceptances.get(counted.name)
            )
            results.append(_result(counted.name, evidence, counted.details))
        return results

    async def _count(self, match: Match, stem: str) -> _Counted:
        """Count and explain one benchmark. Whatever goes wrong in here affects no other benchmark."""
        name = match.head.name
        if match.head_refusal:
            return _Counted(name, Evidence(refusal=match.head_refusal))
        head = self._built(match, match.head, self.trees.head, self.origin.head, stem)
        base: BuiltBenchmark | Refusal
        if isinstance(match.base, Refusal):
            base = match.base
        else:
            base = self._built(match, match.base, self.trees.base, self.origin.base, stem)
        try:
            comparison = await judge.compare_counts(base, head, inputs_differ=self.explainer.inputs_differ)
            if isinstance(comparison, MeasuredComparison):
                assert isinstance(base, BuiltBenchmark)
                change_not_run = await asyncio.to_thread(
                    coverage.check_change_ran, comparison.typical_runs, self.change, match.head
                )
                evidence = Evidence(findings=comparison.findings, change_not_run=change_not_run)
                details = await asyncio.to_thread(self.explainer.of_comparison, name, stem, comparison)
                checks_time = self.config.checks_time(match.head)
                plans = comparison.plans if checks_time and comparison.may_differ_in_time else None
                runners = Sides(base.runner, head.runner)
                return _Counted(name, evidence, details, runners, plans)
            evidence = Evidence(refusal=comparison.refusal, may_be_new=match.may_be_new)
            if comparison.head is None:
                return _Counted(name, evidence)
            return _Counted(
                name, evidence, await asyncio.to_thread(self.explainer.of_head, name, stem, comparison.head)
            )
        except Exception as error:
            return _Counted(name, Evidence(refusal=Refusal.of(error)))
        finally:
            for side in (base, head):
                if isinstance(side, BuiltBenchmark):
                    side.runner.remove_folders()

    async def _with_wall_time(self, counted: _Counted) -> Evidence:
        """Return the evidence with the benchmark's own `wall-time`, or else with the default check."""
        evidence, runners, details = counted.evidence, counted.runners, counted.details
        if runners and (settings := runners.head.benchmark.wall_time):
            time = await judge.compare_times(runners.map(lambda runner: runner.command), settings)
            return replace(evidence, time=time, has_time_limit=settings.limit is not None)
        if not runners or not counted.plans_for_time_check:
            return evidence
        checked = None
        with costs_a_note(details, "check it against real time"):
            checked = await check_time(
                runners, counted.plans_for_time_check, leading_finding(evidence.findings)
            )
        if checked:
            self.explainer.add_time_cause(details, checked)
        for runner in runners:
            runner.remove_folders()
        return replace(evidence, time=checked.timing) if checked else evidence

    def _built(
        self, match: Match, benchmark: Benchmark, tree: Tree, origin: str | None, stem: str
    ) -> BuiltBenchmark:
        limits = self.config.limits_for(match.declared)
        subject = Subject(origin=origin, declared=match.declared, name=benchmark.name, limits=limits)
        return BuiltBenchmark(subject, Runner(BenchmarkCommand(self.session, tree, benchmark, stem)))


def removed_result(name: str) -> BenchmarkResult:
    """Return the result of a benchmark that only base has."""
    return _result(name, Evidence(refusal=Refusal(RefusalCode.ONLY_IN_BASE)), Details())


def _result(name: str, evidence: Evidence, details: Details) -> BenchmarkResult:
    decision = decide(evidence)
    leading = leading_finding(evidence.findings)
    findings = [_stored(finding, details) for finding in evidence.findings]
    stored_leading = findings[evidence.findings.index(leading)] if leading else None
    error, log = _error_and_log(evidence, decision)
    return BenchmarkResult(
        name=name,
        verdict=decision.verdict,
        reason=decision.reason,
        counts_verdict=decision.counts_verdict,
        excess=decision.excess,
        acceptance=evidence.acceptance if decision.verdict is Verdict.ACCEPTED else None,
        findings=findings,
        event=stored_leading.metric if stored_leading else INSTRUCTIONS.key,
        spread=stored_leading.spread if stored_leading else None,
        causes=details.time_causes or (stored_leading.causes if stored_leading else []),
        time=evidence.time if isinstance(evidence.time, Timing) else None,
        error=error,
        log=log,
        notes=details.notes + _notes_on_verdict(evidence, decision),
        base=details.base,
        head=details.head,
        iterations=details.iterations,
        samples=details.sample_count,
        output_changed=details.output_changed,
        varying=details.varying_functions,
        functions=details.functions,
    )


def _stored(finding: Finding, details: Details) -> MetricResult:
    return MetricResult(
        metric=finding.metric.key,
        outcome=finding.outcome,
        base=max(0, round(finding.base)),
        change=round(finding.change),
        allowance=int(min(finding.allowance, LARGEST_COUNT - 1)),
        set_aside=sorted(finding.set_aside),
        samples=len(finding.changes),
        spread=None if finding.spread is None else 100 * finding.spread / max(finding.base, 1),
        causes=details.causes.get(finding.metric, []),
    )


def _error_and_log(evidence: Evidence, decision: Decision) -> tuple[str | None, str | None]:
    """Return why the benchmark failed, was not compared or was not timed, and the end of the log."""
    if decision.reason == Outcome.SCATTERED:
        return _SCATTERED, None
    refusal, prefix = evidence.refusal, ""
    if decision.reason == RefusalCode.CHANGE_NOT_RUN:
        refusal = evidence.change_not_run or refusal
    elif isinstance(evidence.time, Refusal):
        refusal = evidence.time
        prefix = "" if evidence.has_time_limit else "It was counted, but not timed. "
    if refusal is None or refusal.error is None or decision.verdict in (Verdict.NEW, Verdict.SKIPPED):
        return None, None
    return prefix + refusal.error.message, refusal.error.log or None


def _notes_on_verdict(evidence: Evidence, decision: Decision) -> list[str]:
    if decision.verdict is Verdict.SKIPPED and evidence.refusal and evidence.refusal.error:
        return [f"The case skipped itself: {evidence.refusal.error.problem}"]
    if decision.verdict is Verdict.REGRESSION and evidence.acceptance:
        return [f"This is more than the {evidence.acceptance.ceiling:g}% that was accepted."]
    return []
