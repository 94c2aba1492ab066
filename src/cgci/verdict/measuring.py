"""Measure one benchmark once at each of several revisions. Every command that measures goes through here.

Each revision is calibrated, checked and cached on its own. If the revisions turn out to need different
methods, those that differ are measured again by a method that suits them all.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from cgci.config import Benchmark, Limits
from cgci.measure import build_inputs
from cgci.measure.cache.measurements import StoredMeasurement, outside_stamps
from cgci.measure.cache.store import Cache, are_current
from cgci.measure.measurement import Measurement
from cgci.measure.plan import Method
from cgci.measure.run import Run
from cgci.measure.runner import Runner
from cgci.model.metrics import RunKind
from cgci.verdict import validity
from cgci.verdict.calibrate import calibrate, first_conditions
from cgci.verdict.refusal import Refusal


@dataclass(frozen=True, kw_only=True)
class Subject:
    """Names one benchmark at one revision, which need not be built yet."""

    origin: str | None  # A digest of the commit and the harness. Uncommitted edits have none.
    declared: Benchmark  # The table of cgci.toml that it comes from.
    name: str  # For a case or a Cargo target, this is longer than the declared name.
    limits: Limits

    @property
    def other_runs(self) -> list[RunKind]:
        """Return the kinds of run that its metrics need, besides the simulation that is always made."""
        return sorted({metric.kind for metric in self.limits if not RunKind.SIMULATION.includes(metric.kind)})

    def cache_key(self, required: Method) -> list[object]:
        """Return what identifies its measurement, together with the cache's own fingerprint."""
        suffix = self.name.removeprefix(self.declared.name)
        return [self.origin, self.declared.work(), suffix, self.other_runs, asdict(required)]


@dataclass(frozen=True)
class FirstRun:
    """A measurement, with the run that it came from."""

    measurement: Measurement
    run: Run


def cached_measurement(cache: Cache, subject: Subject, required: Method) -> Measurement | None:
    """Return a measurement from the cache, for a caller that would otherwise have to build the revision."""
    stored = _stored(cache, subject, required)
    return stored.measurement if stored and are_current(stored.measurement.dependencies) else None


async def measure(
    subject: Subject, runner: Runner, required: Method, *, use_cache: bool = True
) -> FirstRun | Refusal:
    """Return a valid first run in a built tree, or why there is none. No error gets past this."""
    try:
        stored = _stored(runner.session.cache, subject, required) if use_cache else None
        if stored and stored.can_restore_in(runner.tree.root):
            run = await runner.restore(stored, first_conditions(stored.measurement.plan))
            return FirstRun(stored.measurement, run)
        return await _measure_afresh(subject, runner, required)
    except Exception as error:  # A failure is never cached: the network or a missing package may be to blame.
        return Refusal.of(error)


def methods_to_repeat(attempts: Sequence[Measurement | Refusal]) -> dict[int, Method]:
    """Return, by their places, the revisions to measure again, each with the method that all must share.

    Call this until it returns nothing. It ends, because each choice of a method moves only one way.
    """
    measurements = {index: one for index, one in enumerate(attempts) if isinstance(one, Measurement)}
    if not measurements:
        return {}
    methods = {index: measurement.plan.method for index, measurement in measurements.items()}
    common = Method.common_to(list(methods.values()))
    iterations_done = {measurement.iterations for measurement in measurements.values()}
    if common.target_iterations and set(methods.values()) == {common} and len(iterations_done) > 1:
        # One target gave different numbers. A single iteration is the last chance for them to agree.
        common = replace(common, target_iterations=1)
    return {index: common for index, method in methods.items() if method != common}


def _stored(cache: Cache, subject: Subject, required: Method) -> StoredMeasurement | None:
    return cache.get(StoredMeasurement, subject.cache_key(required)) if subject.origin else None


async def _measure_afresh(subject: Subject, runner: Runner, required: Method) -> FirstRun | Refusal:
    run = await calibrate(runner, required)
    if refusal := await validity.check_run(runner, run):
        return refusal
    totals = run.totals
    for kind in subject.other_runs:
        other = await runner.run(replace(first_conditions(run.conditions.plan), kind=kind))
        totals = totals | other.totals

    def summarise_and_store() -> Measurement:
        used = outside_stamps(run, runner.benchmark, runner.tree.root)
        dependencies = build_inputs.stamps(runner.session, runner.tree, used)
        measurement = Measurement.of(run, totals, runner.tree.root, dependencies)
        if subject.origin:
            stored = StoredMeasurement.of(measurement, run, runner.benchmark, runner.tree.root)
            runner.session.cache.put(subject.cache_key(required), stored)
        return measurement

    return FirstRun(await asyncio.to_thread(summarise_and_store), run)
