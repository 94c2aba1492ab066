"""Take the samples that `sampling` asks for, and keep their runs."""

import asyncio
from dataclasses import replace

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
    Purpose.REPORT: "measure",
    Purpose.REPEAT: "repeat",
}


class Sampler:
    """Runs base and head side by side. Nothing after the first sample comes from the cache."""

    def __init__(self, runners: Sides[Runner], first: Sides[FirstRun]) -> None:
        self._runners = runners
        self._plans = first.map(lambda side: side.measurement.plan)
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
        with_graph = (sample for sample in self._runs if sample.request.call_graph and sample.has(metric))
        return next(map(self.runs_of, with_graph), None) if metric.adds_up else None

    async def take(self, request: SampleRequest) -> Sample:
        """Take a sample. If a side fails, raise its refusal."""
        runs = await self._run_both(request, self._plans)
        if any(run.is_abandoned for run in runs):  # Under this seed it starts a process.
            runs = await self._run_both(request, self._plans.map(_with_callgrind))
        sample = _sample(request, runs)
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
            again = self._plans.map(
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
    return Sample(request, totals, profiles, tool=runs.head.conditions.tool or "")


def _with_callgrind(plan: RunPlan) -> RunPlan:
    return replace(plan, method=replace(plan.method, tool=Tool.CALLGRIND))
