"""From the evidence to the verdict."""

import pytest
from timing.timed import WILD, timed

from cgci.errors import CgciError, IncomparableError, SkippedError
from cgci.model.metrics import METRICS
from cgci.model.result import Acceptance, Outcome
from cgci.verdict.decide import Evidence, decide
from cgci.verdict.noise import Finding
from cgci.verdict.refusal import CLOCK_DRIVEN, Refusal, RefusalCode

FAILURE, CRASH_OF_CGCI = Refusal.of(CgciError("It failed.")), Refusal.of(KeyError("x"))


def findings(**given):
    """Each metric has an outcome and a change in percent. Every limit is 1%."""
    return [
        Finding(
            metric=METRICS[key],
            outcome=Outcome(outcome),
            base=100,
            allowance=1,
            changes={0: size},
            percent=size,
            spread=0,
        )
        for key, (outcome, size) in given.items()
    ]


@pytest.mark.parametrize(
    ("given", "verdict", "reason", "excess"),
    [
        ({"Ir": ("within-limit", 0), "cycles": ("within-limit", 1)}, "unchanged", "within-limit", None),
        ({"Ir": ("within-limit", 0), "cycles": ("layout", 0)}, "noisy", "layout", None),
        ({"Ir": ("layout", 0), "cycles": ("chance", 5)}, "noisy", "chance", None),
        ({"Ir": ("chance", 9), "cycles": ("fell", -5)}, "improvement", "fell", None),
        ({"Ir": ("fell", -90), "cycles": ("chance", 50), "Bcm": ("rose", 2)}, "regression", "rose", 2),
        ({"Ir": ("rose", 3), "cycles": ("unsettled", 4), "D1mr": ("rose", 7)}, "regression", "rose", 7),
    ],
)
def test_the_most_pressing_finding_decides(given, verdict, reason, excess):
    decision = decide(Evidence(findings=findings(**given)))
    assert (decision.verdict, decision.reason, decision.excess) == (verdict, reason, excess)


@pytest.mark.parametrize(
    ("refusal", "may_be_new", "verdict", "reason"),
    [
        (FAILURE, False, "failed", "run-failed"),
        (FAILURE, True, "failed", "run-failed"),
        (FAILURE.on_base(), False, "not-compared", "run-failed"),
        (FAILURE.on_base(), True, "new", "only-in-head"),
        (CRASH_OF_CGCI, False, "failed", "unexpected-error"),
        (CRASH_OF_CGCI.on_base(), True, "not-compared", "unexpected-error"),
        (CLOCK_DRIVEN, False, "not-compared", "clock-driven"),
        (Refusal.of(IncomparableError("It forks.")), False, "not-compared", "unmeasurable"),
        (Refusal.of(SkippedError("No AVX.")), False, "skipped", "skipped"),
        (Refusal.of(SkippedError("No AVX.")).on_base(), False, "new", "only-in-head"),
        (Refusal(RefusalCode.ONLY_IN_BASE), False, "removed", "only-in-base"),
    ],
)
def test_a_refusal_decides_alone(refusal, may_be_new, verdict, reason):
    decision = decide(Evidence(refusal=refusal, may_be_new=may_be_new))
    assert (decision.verdict, decision.reason) == (verdict, reason)


@pytest.mark.parametrize("code", RefusalCode)
def test_no_refusal_reads_as_a_measurement(code):
    assert decide(Evidence(refusal=Refusal(code))).verdict in (
        "failed",
        "not-compared",
        "skipped",
        "new",
        "removed",
    )


@pytest.mark.parametrize(
    ("counts", "time", "has_limit", "verdict", "counts_verdict"),
    [
        (("within-limit", 0), timed(3, limit=10).time, True, "regression", "unchanged"),
        (("within-limit", 0), timed(3).time, False, "unchanged", None),
        (("within-limit", 0), timed(noise=WILD, limit=5).time, True, "noisy", "unchanged"),
        (("rose", 9), timed(0.3, limit=10).time, True, "regression", None),
        (("rose", 9), FAILURE, True, "failed", "regression"),
        (("fell", -9), FAILURE.on_base(), True, "not-compared", "improvement"),
        (("fell", -9), FAILURE, False, "improvement", None),
    ],
)
def test_wall_time_decides_only_with_a_limit(counts, time, has_limit, verdict, counts_verdict):
    decision = decide(Evidence(findings=findings(Ir=counts), time=time, has_time_limit=has_limit))
    assert (decision.verdict, decision.counts_verdict) == (verdict, counts_verdict)


@pytest.mark.parametrize(
    ("given", "verdict"),
    [
        ({"Ir": ("rose", 3), "cycles": ("rose", 10)}, "accepted"),
        ({"Ir": ("rose", 3), "cycles": ("rose", 11)}, "regression"),
        ({"Ir": ("rose", 3), "cycles": ("unsettled", 11)}, "regression"),
        ({"Ir": ("chance", 50), "cycles": ("rose", 6)}, "accepted"),
        ({"Ir": ("fell", -3)}, "improvement"),
    ],
)
def test_an_acceptance_must_cover_every_rise(given, verdict):
    acceptance = Acceptance(ceiling=10, reason="safety")
    assert decide(Evidence(findings=findings(**given), acceptance=acceptance)).verdict == verdict
