"""Find benchmarks whose amount of work is set by the clock. Their count says nothing about their speed."""

from dataclasses import replace

from cgci.errors import CgciError
from cgci.measure.pinning import REAL_CLOCK, SECOND_A_READ, Pins
from cgci.measure.runner import Conditions, Run, Runner

# A process that reads the clock less often is not looping on it. If it sizes its work from what it read,
# the pinned clock gives both sides the same size.
READ_BUDGET = 12

_PURPOSE = "check clock use of"
_TIMERS = {"cgci_wait_ran_out", "alarm", "ualarm", "setitimer", "timer_settime", "timerfd_settime"}


class ClockDrivenError(CgciError):
    def __init__(self) -> None:
        super().__init__(
            "Its amount of work is set by the clock, so its count would not show a change in speed.",
            "Make it run a fixed number of iterations: for Google Benchmark, `--benchmark_min_time=1000x`; "
            "for nanobench, `epochIterations(N)`; for Catch2 or a timed loop, call the code in a plain loop.",
        )


async def follows_a_clock(runner: Runner) -> bool | None:
    """Judge a frequent reader of the clock by two native runs. None if they show only that it watches it."""
    real = await runner.run(Conditions(_PURPOSE, None, pins=Pins(clock_step=REAL_CLOCK)))
    if real.exit.status != runner.benchmark.exit_code:
        return False  # the counted run will report it
    # A harness that grows its batch until one takes long enough never ends under the pinned clock.
    pinned = await runner.run(Conditions(_PURPOSE, None, timeout=3 * real.exit.seconds + 1))
    if pinned.exit.timed_out:
        return True
    if pinned.clock.reads != real.clock.reads:
        return None
    less, more = sorted([real.exit.cpu_seconds, pinned.exit.cpu_seconds])
    return more > 3 * less + 0.1


async def works_while_watching(runner: Runner, run: Run) -> bool:
    """A program that merely waits for the clock does about the same work when the clock is hurried."""
    hurried = replace(run.conditions, purpose=_PURPOSE, simulate=False, pins=Pins(clock_step=SECOND_A_READ))
    return await _differs(runner, run, hurried, 0.02)


def meets_real_time(run: Run) -> bool:
    return not run.pinned or any(
        function.name.partition("@")[0] in _TIMERS for function in run.profile.self_costs
    )


async def works_until_real_time(runner: Runner, run: Run) -> bool:
    """Without simulation valgrind is two or three times as fast, and such a program gets more done."""
    return await _differs(runner, run, replace(run.conditions, purpose=_PURPOSE, simulate=False), 0.15)


async def _differs(runner: Runner, run: Run, conditions: Conditions, share: float) -> bool:
    try:
        other = await runner.run(conditions)
    except CgciError:
        return False  # a deadline that guards against a hang may well trip
    return not other.abandoned and abs(other.totals["Ir"] - run.totals["Ir"]) > share * run.totals["Ir"]
