"""When time is worth confirming, what explains it, and what it then decides."""

from collections import Counter, defaultdict

import pytest
from timing.timed import timed
from verdict.tables import judged, limits

from cgci.verdict.decide import Evidence, decide, leading_finding
from cgci.verdict.time_check import margin_to_confirm, may_come_from_layout
from cgci.verdict.time_reasons import Activity, reason_for

M = 10**6


def findings(percent):
    return judged(lambda request: ({"Ir": 100 * M}, {"Ir": (100 + percent) * M}), limits(Ir=1)).findings


@pytest.mark.parametrize(
    ("counts", "time", "margin"),
    [
        (0, 8, None),
        (0, -8, None),
        (0, 20, 25),
        (0, -20, 25),
        (30, 40, None),
        (3, 900, 25),
        (3, -8, 10),
        (-3, 8, 10),
        (-3, -90, None),
    ],
)
def test_only_a_surprise_is_confirmed(counts, time, margin):
    assert margin_to_confirm(time, leading_finding(findings(counts))) == margin


@pytest.mark.parametrize(
    ("counts", "ratio", "reason", "verdict"),
    [
        (0, 1.5, "waiting", "regression"),
        (-80, 1.5, "system-calls", "regression"),
        (0, 0.6, "atomics", "improvement"),
        (50, 0.6, "other-instructions", "improvement"),
        # Both sides execute the same: that is alignment, unless it is more than alignment can do.
        (0, 1.9, None, "noisy"),
        (0, 0.55, None, "noisy"),
        (0, 4, None, "regression"),
        # The counts never stand against time that is confirmed to have gone the other way.
        (5, 0.85, "divisions", "noisy"),
        (-5, 1.17, "divisions", "noisy"),
        (5, 0.6, None, "noisy"),
        (5, 0.85, None, "regression"),
        (5, 1.9, None, "regression"),
    ],
)
def test_what_a_confirmed_time_decides(counts, ratio, reason, verdict):
    time = timed(ratio, limit=10).time.model_copy(update={"limit": None, "is_check": True, "reason": reason})
    assert decide(Evidence(findings=findings(counts), time=time)).verdict == verdict


def activity(seconds, events=(), mix=None, **others):
    usual = {
        "divisions": 0,
        "blocked_seconds": 0,
        "kernel_seconds": 0,
        "page_faults": 100,
        "is_one_thread": False,
    }
    events = defaultdict(int, {"Bcm": 10**4, "sysCount": 40, "sysTime": 10**5, **dict(events)})
    return Activity(seconds=seconds, events=events, mix=Counter(mix or {"add": M}), **usual | others)


@pytest.mark.parametrize(
    ("slow", "reason"),
    [
        (activity(0.02), None),
        (activity(0.02, {"Bcm": 14000}, {"add": M, "mov": 20000}), None),
        # On a busy machine a system call, or a whole run, can wait for a CPU.
        (activity(0.02, {"sysTime": 10**7}), None),
        (activity(0.02, blocked_seconds=0.01), None),
        (activity(0.02, {"sysTime": 10**7, "sysCount": 42}, blocked_seconds=0.01), "waiting"),
        (activity(0.02, {"sysTime": 10**7, "sysCount": 30000}, kernel_seconds=0.01), "system-calls"),
        (activity(0.02, {"sysTime": 10**7}, kernel_seconds=0.01), "kernel"),
        (activity(0.02, page_faults=20000), "page-faults"),
        (activity(0.02, page_faults=4000, kernel_seconds=0.008), "page-faults"),
        (activity(0.02, {"Ge": 2 * M}), "atomics"),
        (activity(0.02, divisions=2 * M), "divisions"),
        (activity(0.02, {"Bcm": M}), "mispredictions"),
        (activity(0.02, {"DLmr": M}), "cache-misses"),
        (activity(0.02, mix={"imul": M}), "other-instructions"),
    ],
)
def test_the_reason_accounts_for_the_time(slow, reason):
    assert reason_for(slow, activity(0.01)) == reason


def test_the_kernels_word_suffices_for_a_single_threads_wait():
    slow, fast = activity(0.02, blocked_seconds=0.01, is_one_thread=True), activity(0.01, is_one_thread=True)
    assert reason_for(slow, fast) == "waiting"


@pytest.mark.parametrize(
    ("swing", "reason", "percent", "expected"),
    [
        (20, "mispredictions", 35, True),
        (20, "other-instructions", -25, True),
        (20, "mispredictions", 120, False),
        (20, "waiting", 35, False),
        (0, "mispredictions", 35, False),
    ],
)
def test_a_reason_that_a_seed_could_give_proves_nothing(swing, reason, percent, expected):
    def program(request):
        return {"Ir": 100 * M}, {"Ir": (100 + swing * (request.seed % 3 - 1)) * M - swing * M // 4}

    leading = leading_finding(judged(program, limits(Ir=1)).findings)
    assert may_come_from_layout(reason, percent, leading) == expected
