"""Choose a pinned clock under which a program does what it does under the real one, by native runs."""

from dataclasses import replace

from cgci.errors import CgciError
from cgci.measure.pinning import MILLISECOND_STEP, REAL_CLOCK, SECOND_STEP
from cgci.measure.plan import ClockUse, Method, RunPlan
from cgci.measure.run import Conditions, Run
from cgci.measure.runner import Runner
from cgci.model.metrics import RunKind
from cgci.verdict.refusal import CLOCK_DRIVEN, RefusedError

_SECOND = 10**9  # In nanoseconds.
# A native run has done far more than another if it took this many times as long, and these seconds besides.
_FAR_MORE = 3
_SLACK_FOR_CPU_TIME, _SLACK_FOR_WALL_TIME = 0.1, 1
# The pinned clock outruns a real one if it shows this many times as much. An interpreter's start can add
# these seconds to a loop that a time limit ended.
_OUTRUNS, _START_UP_SECONDS = 2, 0.5
# Two runs read the clock about as often if neither did so this many times as often as the other.
_ABOUT_AS_OFTEN = 1.25
# The spans are few and far apart, so that revisions seldom disagree. One is just over 2 ms and one just
# over a second, so that a time that is really a whole millisecond or second is never cut down to 0.
_SPANS = [2_200_003 * 8**power for power in range(6)]
# A native run that would finish under valgrind takes less than this share of the timeout.
_NATIVE_SHARE_OF_TIMEOUT = 1 / 10


async def plan_for(runner: Runner, method: Method) -> RunPlan:
    """Return the plan that applies a method's clock to this revision."""
    plan = RunPlan(method)
    if method.clock_use is ClockUse.NEEDS_REAL_TIME:
        return with_real_clock(plan)
    if method.clock_use is not ClockUse.FREQUENT:
        return plan
    real, pinned = await _real_and_pinned(runner, plan)
    return _sharing_out(plan, method.clock_span, _usual_reads(real, pinned))


async def for_frequent_reader(runner: Runner, plan: RunPlan) -> RunPlan:
    """Return the plan for a program that often reads the clock, or refuse one that works for a set time."""
    real, pinned = await _real_and_pinned(runner, plan)
    use = await _clock_use(runner, real, pinned)
    if use is ClockUse.SETS_WORK:
        raise RefusedError(CLOCK_DRIVEN)  # Counting it could take until the timeout.
    plan = replace(plan, method=replace(plan.method, clock_use=use))
    if use is not ClockUse.FREQUENT:
        return plan
    reads = _usual_reads(real, pinned)
    # Rounding down trips no deadline. Few reads get no more than the usual step, whatever lies between them.
    longest = min(_busy_time(real), reads * MILLISECOND_STEP)
    return _sharing_out(plan, max((span for span in _SPANS if span <= longest), default=_SPANS[0]), reads)


def with_real_clock(plan: RunPlan) -> RunPlan:
    """Return the same plan, with the clock left unpinned."""
    method = replace(plan.method, clock_use=ClockUse.NEEDS_REAL_TIME, clock_span=0)
    return replace(plan, method=method, clock_step=REAL_CLOCK)


async def fails_only_when_pinned(runner: Runner, plan: RunPlan) -> bool:
    """Return whether a program passes natively under the real clock, and fails under the plan's."""
    if plan.clock_step == REAL_CLOCK or not runner.benchmark.pin:
        return False
    try:
        real = await _probe(runner, plan, REAL_CLOCK, runner.benchmark.timeout * _NATIVE_SHARE_OF_TIMEOUT)
        if not (_has_passed(runner, real) and real.observed.clock_reads):
            return False
        return not _has_passed(runner, await _probe(runner, plan, plan.clock_step, _patience(real)))
    except CgciError:
        return False  # It cannot be started at all, which the counted run has already said.


async def can_slow_timers(runner: Runner, plan: RunPlan) -> bool:
    """Return whether a program can have slow timers. One that works until a timer fires cannot."""
    usual = await _probe(runner, plan, plan.clock_step)
    slowing = replace(plan, method=replace(plan.method, slows_timers=True))
    slowed = await _probe(runner, slowing, plan.clock_step, _patience(usual))
    return _has_passed(runner, slowed) and not _works_far_more(slowed, usual)


async def _real_and_pinned(runner: Runner, plan: RunPlan) -> tuple[Run, Run]:
    """Return a native run under the real clock, and one under a millisecond a read."""
    real = await _probe(runner, plan, REAL_CLOCK)
    return real, await _probe(runner, plan, MILLISECOND_STEP, _patience(real))


async def _clock_use(runner: Runner, real: Run, pinned: Run) -> ClockUse:
    """Return what a program that often reads the clock does with it."""
    if pinned.exit.timed_out:
        # A harness that grows its batch until one takes long enough never ends under the pinned clock.
        return ClockUse.SETS_WORK
    if not _has_passed(runner, real):
        return ClockUse.INCIDENTAL  # The counted run will report the failure.
    # Had a time limit ended the pinned run, and the real one too, the real one would have lasted as long.
    reads = pinned.observed.clock_reads
    lead = reads * MILLISECOND_STEP / _SECOND - _OUTRUNS * real.exit.seconds
    if lead > _START_UP_SECONDS:
        return ClockUse.FREQUENT
    has_passed = _has_passed(runner, pinned)
    if has_passed and reads == real.observed.clock_reads:
        sizes_its_work = _works_far_more(real, pinned) or _works_far_more(pinned, real)
        return ClockUse.SETS_WORK if sizes_its_work else ClockUse.FREQUENT
    if (lead > 0 or not has_passed) and await _ends_by_itself(runner, real):
        return ClockUse.FREQUENT  # The pinned clock tripped a deadline that the real one does not.
    # It may read until a time comes. Counting that can take minutes, so look natively for work that a fast
    # clock cuts short.
    hurried = await _probe(runner, real.conditions.plan, SECOND_STEP, _patience(real))
    if not _has_passed(runner, hurried):
        return ClockUse.POLLS
    if _works_far_more(pinned, hurried):
        return ClockUse.SETS_WORK
    # A fast clock ends a wait sooner. If it brings more reads, they come from what has expired.
    return ClockUse.FREQUENT if hurried.observed.clock_reads > reads else ClockUse.POLLS


async def _ends_by_itself(runner: Runner, real: Run) -> bool:
    """Return whether a program reads a slow clock no more often than the real one."""
    reads = max(real.observed.clock_reads, 1)
    most = int(_ABOUT_AS_OFTEN * reads) + 1
    step = max(_busy_time(real) // (_FAR_MORE * reads), 1)
    slow = await _probe(runner, real.conditions.plan, step, _patience(real), budget=most)
    return _has_passed(runner, slow) and slow.observed.clock_reads < most


def _usual_reads(real: Run, pinned: Run) -> int:
    """Return how often a program reads the clock. The pinned run's number repeats, so it is preferred."""
    fewer, more = sorted(run.observed.clock_reads for run in (real, pinned))
    return (pinned if more < _ABOUT_AS_OFTEN * fewer else real).observed.clock_reads


def _sharing_out(plan: RunPlan, span: int, reads: int) -> RunPlan:
    """Return the plan under which so many reads take `span`. An added read then expires nothing."""
    step = max(span // max(reads, 1), 1)
    return replace(plan, method=replace(plan.method, clock_span=span), clock_step=step)


async def _probe(
    runner: Runner, plan: RunPlan, clock_step: int, timeout: float | None = None, *, budget: int = 0
) -> Run:
    conditions = Conditions(
        label="check clock use of",
        plan=replace(plan, clock_step=clock_step),
        kind=RunKind.UNCOUNTED,
        clock_read_budget=budget,
        timeout=timeout,
    )
    return await runner.probe(conditions)


def _busy_time(run: Run) -> int:
    """Return the nanoseconds for which a run worked. Its waits move the pinned clock by themselves."""
    return int(min(run.exit.cpu_seconds, run.exit.seconds) * _SECOND)


def _patience(run: Run) -> float:
    """Return how many seconds to allow a native run that should be like this one."""
    return _FAR_MORE * run.exit.seconds + _SLACK_FOR_WALL_TIME


def _has_passed(runner: Runner, run: Run) -> bool:
    return run.exit.status == runner.benchmark.exit_code and not run.exit.timed_out


def _works_far_more(run: Run, other: Run) -> bool:
    return run.exit.cpu_seconds > _FAR_MORE * other.exit.cpu_seconds + _SLACK_FOR_CPU_TIME
