"""Check a verdict on the counts against the stopwatch. This applies unless a benchmark sets `wall-time`.

1. Take a brief look at both sides' native times. Most benchmarks end here.
2. If they suggest another verdict, time the sides until that is confirmed or ruled out.
3. If it is confirmed, count once more, with system calls and atomics, and find what explains it.

`decide` then chooses the verdict.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

from cgci.build.binaries import executed
from cgci.config import Case, WallTime
from cgci.errors import CgciError
from cgci.measure.plan import RunPlan
from cgci.measure.run import Conditions, Run
from cgci.measure.runner import Runner
from cgci.model.metrics import RunKind
from cgci.model.profile import Profile
from cgci.model.result import Outcome
from cgci.model.sides import Sides
from cgci.model.timing import Pace, TimeReason, Timing
from cgci.verdict import native_only, time_reasons
from cgci.verdict.library_parts import is_in_loader
from cgci.verdict.noise import Finding
from cgci.verdict.time_reasons import Activity
from cgci.walltime import pace
from cgci.walltime.native_profile import native_profile
from cgci.walltime.stopwatch import NativeRun
from cgci.walltime.timing import PairedRuns

_MOST_PAIRS_IN_A_LOOK = 4
_RUNS_IN_A_BATCH = 6
_SHORT_RUN = 0.005  # In seconds. One disturbance can hide a change in such a run, and a second pair is cheap.
# A look is suspicious at this share of the change that would matter, since a look is rough.
_SUSPICIOUS_SHARE = 0.5
_FOLLOW_THE_PATH_TAKEN = (TimeReason.MISPREDICTIONS, TimeReason.CACHE_MISSES, TimeReason.OTHER_INSTRUCTIONS)


@dataclass(frozen=True)
class CheckedTime:
    """A confirmed change in time, with the profiles that can place its reason in the source."""

    timing: Timing
    counted: Sides[Profile] | None = None
    native: Sides[Profile] | None = None


async def check_time(
    runners: Sides[Runner], plans: Sides[RunPlan], leading: Finding | None
) -> CheckedTime | None:
    """Return a confirmed change in time that the counts do not already show, or None."""
    runs = PairedRuns(runners.map(lambda runner: runner.command), is_check=True)
    async with runs.alone():
        margin = await _look(runs, leading)
        if margin is None:
            return None
        timing = await runs.time_in_batches(WallTime(runs=_RUNS_IN_A_BATCH, limit=margin))
    if not timing.has_moved:
        return None
    timing = timing.model_copy(update={"limit": None, "is_check": True})
    checked = await _with_reason(timing, runners, plans, runs.kept)
    if checked and may_come_from_layout(checked.timing.reason, timing.change.percent, leading):
        return replace(checked, timing=timing)
    return checked


def margin_to_confirm(percent: float, leading: Finding | None) -> float | None:
    """Return how far time must be confirmed to move to matter, or None if `percent` is no surprise."""
    is_slower = percent > 0
    size = percent if is_slower else pace.mirrored(percent)
    margin, expected = pace.LARGE, 0.0
    if leading and leading.outcome.has_moved:
        if is_slower != (leading.outcome is Outcome.ROSE):
            margin = pace.CONTRARY
        elif is_slower:  # It is a regression anyway, but may be a far worse one than the counts say.
            expected = pace.EXPLAINS * leading.percent + pace.LARGE
        else:
            return None
    return margin if size > expected + _SUSPICIOUS_SHARE * margin else None


def may_come_from_layout(reason: TimeReason | None, percent: float, leading: Finding | None) -> bool:
    """Return whether a reason proves nothing, because a mere change of seed moves the counts as far.

    Native runs and the count that found the reason have one layout only. The heap's history, for one, can
    send malloc down another path.
    """
    if reason not in _FOLLOW_THE_PATH_TAKEN or not leading or leading.outcome is not Outcome.CHANCE:
        return False
    scatter = 100 * (max(leading.changes.values()) - min(leading.changes.values())) / max(leading.base, 1)
    return max(percent, pace.mirrored(percent)) <= pace.EXPLAINS * scatter


async def _look(runs: PairedRuns, leading: Finding | None) -> float | None:
    """Return the margin to confirm, if each side's fastest run is still a surprise after a few pairs."""
    margin = None
    for pairs in range(1, _MOST_PAIRS_IN_A_LOOK + 1):
        await runs.add_pairs(1)
        fastest = runs.kept.map(lambda side: min(run.seconds for run in side))
        margin = margin_to_confirm(100 * (fastest.head / fastest.base - 1), leading)
        is_cheap = not isinstance(runs.benchmark, Case) and max(fastest) < _SHORT_RUN
        if margin is None and (pairs > 1 or not is_cheap):
            break
    return margin


async def _with_reason(
    timing: Timing, runners: Sides[Runner], plans: Sides[RunPlan], native_runs: Sides[list[NativeRun]]
) -> CheckedTime | None:
    """Return the timing with its reason, if it has one."""
    counted = await _count_everything(runners, plans)
    if counted is None:
        return None if timing.covers_more else CheckedTime(timing)
    base, head = await asyncio.gather(
        *(
            asyncio.to_thread(_activity, run, native, covers_more=timing.covers_more)
            for run, native in zip(counted, native_runs, strict=True)
        )
    )
    is_slower = timing.pace is Pace.SLOWER
    reason = time_reasons.reason_for(head, base) if is_slower else time_reasons.reason_for(base, head)
    profiles = counted.map(lambda run: run.profile)
    if reason not in (None, TimeReason.OTHER_INSTRUCTIONS):
        return CheckedTime(timing.model_copy(update={"reason": reason}), profiles)
    if timing.covers_more:
        return None  # The time may have gone outside the part that is counted.

    native = Sides(
        await native_profile(runners.base.command, base.seconds),
        await native_profile(runners.head.command, head.seconds),
    )
    trees = runners.map(lambda runner: runner.tree.root)
    if native_only.has_changed(profiles, native, trees, is_case=isinstance(runners.head.benchmark, Case)):
        reason = TimeReason.NATIVE_ONLY
    return CheckedTime(timing.model_copy(update={"reason": reason}), profiles, native)


async def _count_everything(runners: Sides[Runner], plans: Sides[RunPlan]) -> Sides[Run] | None:
    """Return a run of each side with every event that callgrind has, or None if callgrind fails on one."""

    async def run(runner: Runner, plan: RunPlan) -> Run | None:
        conditions = Conditions(label="explain time of", plan=plan, kind=RunKind.SIMULATION, call_graph=True)
        try:
            counted = await runner.run(replace(conditions, system_events=True))
        except CgciError:
            return None
        return counted if counted.conditions.call_graph else None

    base, head = await asyncio.gather(*map(run, runners, plans))
    return Sides(base, head) if base and head else None


def _activity(run: Run, native_runs: Sequence[NativeRun], *, covers_more: bool) -> Activity:
    """Return what one side does. `covers_more` says that its native runs did more than was counted."""
    profile, iterations = run.profile, run.iterations or 1
    own = profile.summed(
        costs for function, costs in profile.self_costs.items() if not is_in_loader(function)
    )
    instructions = executed.instructions_run(profile).values()
    return Activity(
        seconds=median(native.seconds for native in native_runs),
        events={event: count / iterations for event, count in own.items()},
        mix=executed.instruction_mix(instructions),
        is_one_thread=not covers_more and len(run.images) == 1 and not run.observed.uses_ids_or_threads,
        divisions=sum(count for one, count in instructions if executed.is_division(one)) / iterations,
        # Waiting for a CPU only ever adds to this, so the least is the truest.
        blocked_seconds=min(max(0, native.seconds - native.cpu_seconds) for native in native_runs),
        kernel_seconds=fmean(native.kernel_seconds for native in native_runs),
        # Nothing in the counts could confirm that the faults are in the counted part.
        page_faults=0 if covers_more else median(native.page_faults for native in native_runs),
    )
