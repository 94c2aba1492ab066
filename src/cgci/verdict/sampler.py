"""Take the samples that `sampling` asks for, and keep their runs."""

import asyncio
from dataclasses import replace

from cgci.build.binaries.executed import overcounted_repeats
from cgci.errors import CgciError
from cgci.measure.plan import RunPlan
from cgci.measure.run import Conditions, Run
from cgci.measure.runner import Runner
from cgci.measure.valgrind.command import Tool
from cgci.model.metrics import Metric, RunKind
from cgci.model.sides import Sides
from cgci.verdict.measuring import FirstRun
from cgci.verdict.refusal import Refusal, RefusedError
from cgci.verdict.samples import FIRST_REQUEST, Purpose, Sample, SampleRequest

_LABELS = {
    Purpose.CONFIRM: "confirm",
    Purpose.ALIGNMENT: "check alignment of",
    Purpose.SAME_LAYOUT: "check scatter of",
    Purpose.REPORT: "measure",
    Purpose.REPEAT: "repeat",
}


class Sampler:
    """Runs base and head side by side. Nothing after the first sample comes from the cache."""

    def __init__(self, runners: Sides[Runner], first: Sides[FirstRun]) -> None:
        self._runners = runners
        self.plans = first.map(lambda side: side.measurement.plan)
        self.first_runs = first.map(lambda side: side.run)
        totals = first.map(lambda side: side.measurement.totals)
        self._runs = {replace(_sample(FIRST_REQUEST, self.first_runs), totals=totals): self.first_runs}

    @property
    def samples(self) -> list[Sample]:
        return list(self._runs)

    def runs_of(self, sample: Sample) -> Sides[Run]:
        return self._runs[sample]

    def runs_with_call_graph(self, metric: Metric) -> Sides[Run] | None:
        """Return the runs that can explain a change in a metric, if any were made."""
        with_graph = (
            runs for sample, runs in self._runs.items() if _has_call_graph(runs) and sample.has(metric)
        )
        return next(with_graph, None) if metric.adds_up else None

    async def take(self, request: SampleRequest) -> Sample:
        """Take a sample. If a side fails, raise its refusal."""
        runs = await self._run_both(request, self.plans)
        if any(run.is_abandoned for run in runs):  # Under this seed it starts a process.
            runs = await self._run_both(request, self.plans.map(_with_callgrind))
        sample = await asyncio.to_thread(_sample, request, runs)
        self._runs[sample] = runs
        return sample

    async def has_output_changed(self) -> bool:
        """Return whether stdout differs between the sides, and repeats on each.

        A timestamp proves nothing.
        """
        if self.first_runs.base.stdout_digest == self.first_runs.head.stdout_digest:
            return False
        runs = [self._runs[sample] for sample in self._runs if sample.has_own_seed]
        if len(runs) == 1:
            again = self.plans.map(
                lambda plan: Conditions(label="check output of", plan=plan, kind=RunKind.UNCOUNTED, seed=1)
            )
            base, head = self._runners
            try:
                runs.append(Sides(*await asyncio.gather(base.probe(again.base), head.probe(again.head))))
            except CgciError:
                return False  # Nothing shows that it repeats.
        return len({pair.map(lambda run: run.stdout_digest) for pair in runs}) == 1

    async def _run_both(self, request: SampleRequest, plans: Sides[RunPlan]) -> Sides[Run]:
        async def run(runner: Runner, plan: RunPlan) -> Run | Refusal:
            conditions = Conditions(
                label=_LABELS[request.purpose],
                plan=plan,
                kind=request.kind,
                seed=request.seed,
                layout_seed=0 if request.purpose is Purpose.SAME_LAYOUT else None,
                call_graph=request.call_graph,
                plain_strings=request.purpose is Purpose.ALIGNMENT,
            )
            try:
                return await runner.run(conditions)
            except Exception as error:
                return Refusal.of(error)

        base, head = await asyncio.gather(*map(run, self._runners, plans))
        if isinstance(head, Refusal):
            raise RefusedError(head)
        if isinstance(base, Refusal):
            raise RefusedError(base.on_base())
        return Sides(base, head)


def _sample(request: SampleRequest, runs: Sides[Run]) -> Sample:
    totals, profiles = runs.map(lambda run: run.totals), runs.map(lambda run: run.profile)
    repeats = profiles.map(overcounted_repeats) if _has_call_graph(runs) else None
    return Sample(request, totals, profiles, runs.head.conditions.tool or "", repeats)


def _has_call_graph(runs: Sides[Run]) -> bool:
    """Return whether both runs have one. They lack one that was asked for if callgrind aborted."""
    return all(run.conditions.call_graph for run in runs)


def _with_callgrind(plan: RunPlan) -> RunPlan:
    return replace(plan, method=replace(plan.method, tool=Tool.CALLGRIND))
