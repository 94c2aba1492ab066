"""Find what the slower side does that would explain its time. This module is pure.

Two builds can differ in time by half, for good, only because a hot loop lies at another address. Such luck
leaves no trace in what was executed. So a change in time is believed if some trace accounts for it.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from cgci.model.timing import TimeReason

SYSTEM_TIME, SYSTEM_CALLS, ATOMICS = "sysTime", "sysCount", "Ge"  # Callgrind's names for these events.

# About the least that each costs, in seconds. The estimates only have to tell one reason from another.
_SECONDS_PER_SYSTEM_CALL = 150e-9
_SECONDS_PER_PAGE_FAULT = 250e-9
_SECONDS_PER_ATOMIC = _SECONDS_PER_DIVISION = 2e-9
_SECONDS_PER_MISPREDICTION = 4e-9
_SECONDS_PER_MISS = {"D1mr": 1e-9, "D1mw": 1e-9, "DLmr": 5e-9, "DLmw": 5e-9}
# A system call that takes longer than this, in seconds, has much to do.
_LONGEST_PLAIN_CALL = 30e-6
# A reason must account for this share of the difference in time.
_ACCOUNTS_FOR = 0.2
# Layout moves the simulated misses and mispredictions a little too. So they must be this many times as many.
_CLEARLY_MORE = 1.5
# Other instructions are a reason if they are this share of those that the slower side runs.
_OTHER_INSTRUCTIONS = 0.05


@dataclass(frozen=True, kw_only=True)
class Activity:
    """What one side does in one run, or in one iteration of a case."""

    seconds: float
    events: Mapping[str, float]  # Of the counted part, without the loader.
    mix: Counter[str]  # How often each form of instruction ran.
    divisions: float
    is_one_thread: bool  # It is one thread of one process, and all of that is counted.
    # These are from the kernel's accounts of the native runs.
    blocked_seconds: float
    kernel_seconds: float
    page_faults: float


def reason_for(slow: Activity, fast: Activity) -> TimeReason | None:
    """Return what best explains why one side is slower, or None if both do the same things."""
    estimates = _estimated_seconds(slow, fast)
    likeliest = max(estimates, key=estimates.__getitem__)
    if estimates[likeliest] >= _ACCOUNTS_FOR * (slow.seconds - fast.seconds):
        return likeliest
    if (slow.mix - fast.mix).total() > _OTHER_INSTRUCTIONS * slow.mix.total():
        return TimeReason.OTHER_INSTRUCTIONS
    return None


def _estimated_seconds(slow: Activity, fast: Activity) -> dict[TimeReason, float]:
    def extra(event: str) -> float:
        return slow.events[event] - fast.events[event]

    def clearly_extra(event: str) -> float:
        return extra(event) if slow.events[event] > _CLEARLY_MORE * fast.events[event] else 0

    # On a busy machine valgrind's timing of system calls suffers, and so does the kernel's account of blocked
    # time where several threads queue for a CPU. So the two must agree, unless there is only one thread.
    in_system_calls = extra(SYSTEM_TIME) / 1e9
    waiting = slow.blocked_seconds - fast.blocked_seconds
    if not (slow.is_one_thread and fast.is_one_thread):
        waiting = min(waiting, in_system_calls)
    working = min(in_system_calls, slow.kernel_seconds - fast.kernel_seconds)
    calls = _SECONDS_PER_SYSTEM_CALL * extra(SYSTEM_CALLS)
    if in_system_calls < _LONGEST_PLAIN_CALL * extra(SYSTEM_CALLS):
        calls = max(calls, working)  # The kernel's time lies in many short calls, and not in a few long ones.
    faults = _SECONDS_PER_PAGE_FAULT * (slow.page_faults - fast.page_faults)
    if slow.page_faults > _CLEARLY_MORE * fast.page_faults:
        faults = max(faults, slow.kernel_seconds - fast.kernel_seconds)  # A virtual machine's cost far more.
    return {
        TimeReason.SYSTEM_CALLS: calls,
        TimeReason.WAITING: waiting,
        TimeReason.KERNEL: working,
        TimeReason.PAGE_FAULTS: faults,
        TimeReason.ATOMICS: _SECONDS_PER_ATOMIC * extra(ATOMICS),
        TimeReason.DIVISIONS: _SECONDS_PER_DIVISION * (slow.divisions - fast.divisions),
        TimeReason.MISPREDICTIONS: _SECONDS_PER_MISPREDICTION * (clearly_extra("Bcm") + clearly_extra("Bim")),
        TimeReason.CACHE_MISSES: sum(
            cost * clearly_extra(event) for event, cost in _SECONDS_PER_MISS.items()
        ),
    }
