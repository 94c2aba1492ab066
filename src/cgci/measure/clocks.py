"""Find benchmarks whose amount of work is set by the clock. Their count says nothing about their speed."""

from dataclasses import replace
from enum import Enum, auto

from cgci.errors import CgciError, IncomparableError
from cgci.measure.pinning import MILLISECOND_A_READ, REAL_CLOCK, SECOND_A_READ, Pins
from cgci.measure.run import Conditions, Run
from cgci.measure.runner import Runner

# A process that reads the clock less often is not looping on it. If it sizes its work from what it read,
# the pinned clock gives both sides the same size.
READ_BUDGET = 12
MORE_WHEN_FASTER = 1.15

_STARTING_UP = 0.5  # seconds' worth of reads, such as an interpreter makes
_PURPOSE = "check clock use of"
_TIMERS = {
    "cgci_wait_ran_out",
    "alarm",
    "ualarm",
    "setitimer",
    "timer_settime",
    "timerfd_settime",
    "times",
    "getrusage",
}


class ClockDrivenError(IncomparableError):
    def __init__(self) -> None:
        super().__init__(
            "The amount of work is set by the clock, so the count would not show a change in speed.",
            "Run a fixed number of iterations. For Google Benchmark or Criterion, name the `framework`; "
            "for nanobench, set `epochIterations(N)`; otherwise, call the code in a plain loop.",
        )


class Habit(Enum):
    """What a program does with the clock."""

    GLANCES = auto()
    FOLLOWS = auto()  # its work is set by it
    WATCHES = auto()  # until a time comes, and may or may not work meanwhile
    IS_RUSHED = auto()  # it reads so often that the pinned clock outruns a real one, and trips its deadlines


async def habit_of(runner: Runner) -> Habit:
    """Judge a frequent reader of the clock by native runs."""
    real = await runner.run(Conditions(_PURPOSE, None, pins=Pins(clock_step=REAL_CLOCK)))
    # A harness that grows its batch until one takes long enough never ends under the pinned clock.
    pinned = await runner.run(Conditions(_PURPOSE, None, timeout=3 * real.exit.seconds + 1))
    if pinned.exit.timed_out:
        return Habit.FOLLOWS
    if real.exit.status != runner.benchmark.exit_code:
        return Habit.GLANCES  # the counted run will report it
    # Had a time limit ended the pinned run, and the real one too, the real one would have lasted as long.
    if pinned.observed.clock_reads * MILLISECOND_A_READ / 1e9 > 2 * real.exit.seconds + _STARTING_UP:
        return Habit.IS_RUSHED
    if pinned.observed.clock_reads != real.observed.clock_reads:
        # Counting such a program can take minutes, so look natively first for work that hurrying cuts short.
        pins, timeout = Pins(clock_step=SECOND_A_READ), pinned.conditions.timeout
        hurried = await runner.run(Conditions(_PURPOSE, None, pins=pins, timeout=timeout))
        has_ended = hurried.exit.status == runner.benchmark.exit_code and not hurried.exit.timed_out
        return Habit.FOLLOWS if has_ended and _works_far_more(pinned, hurried) else Habit.WATCHES
    return Habit.FOLLOWS if _works_far_more(real, pinned) or _works_far_more(pinned, real) else Habit.GLANCES


def _works_far_more(one: Run, other: Run) -> bool:
    return one.exit.cpu_seconds > 3 * other.exit.cpu_seconds + 0.1


async def works_while_watching(runner: Runner, run: Run) -> bool:
    """A program that merely waits for the clock does about the same work when the clock is hurried."""
    hurried = replace(run.conditions, purpose=_PURPOSE, simulate=False, pins=Pins(clock_step=SECOND_A_READ))
    return await _work_done(runner, run, hurried) < 0.98


def meets_real_time(run: Run) -> bool:
    return not run.pinned or any(
        function.name.partition("@")[0] in _TIMERS for function in run.profile.self_costs
    )


async def works_until_real_time(runner: Runner, run: Run) -> bool:
    """Without simulation valgrind is two or three times as fast, and such a program gets more done."""
    faster = replace(run.conditions, purpose=_PURPOSE, simulate=False)
    return await _work_done(runner, run, faster) > MORE_WHEN_FASTER


async def _work_done(runner: Runner, run: Run, conditions: Conditions) -> float:
    """As a multiple of the run's."""
    try:
        other = await runner.run(conditions)
    except CgciError:
        return 1  # a deadline that guards against a hang may well trip
    return 1 if other.abandoned else other.totals["Ir"] / run.totals["Ir"]
