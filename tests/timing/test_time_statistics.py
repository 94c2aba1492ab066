import math
import random

import pytest
from timing.timed import CALM, WILD, timed

from cgci.config import Config
from cgci.model.result import Acceptance
from cgci.verdict import rule_changes
from cgci.verdict.acceptance import line_to_accept
from cgci.walltime import intervals, pace, scaling

ONES = [1.0] * 10


@pytest.mark.parametrize(
    ("freedom", "t"), [(1, 12.706), (2, 4.303), (3, 3.182), (5, 2.571), (10, 2.228), (1000, 1.962)]
)
def test_critical_values_are_those_of_the_tables(freedom, t):
    assert intervals.critical_t(freedom) == pytest.approx(t, abs=0.001)


def test_an_interval_worked_by_hand():
    # Of 0, .1, .2, .3 and 9, the middle three are kept. Winsorised, the squares add up to .04.
    change = intervals.paired_change(ONES[:5], [math.exp(x) for x in (9, 0.2, 0, 0.3, 0.1)])
    radius = 4.3027 * math.sqrt(0.04 / (3 * 2))
    expected = [100 * math.expm1(x) for x in (0.2 - radius, 0.2, 0.2 + radius)]
    assert [change.low, change.percent, change.high] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("runs", [3, 10, 30])
def test_the_interval_holds_the_truth_95_times_in_100_despite_outliers(runs):
    chance = random.Random(runs)

    def times(scale):
        return [scale * chance.lognormvariate(0, 0.05) * (1 + (chance.random() < 0.05)) for _ in range(runs)]

    changes = [intervals.paired_change(times(1), times(1.2)) for _ in range(1000)]
    assert 930 <= sum(change.low <= 20 <= change.high for change in changes) <= 985


def test_pairing_removes_what_both_sides_share():
    change = intervals.paired_change(WILD, [1.1 * seconds for seconds in WILD])
    assert (change.low, change.high) == pytest.approx((10, 10))


@pytest.mark.parametrize(
    ("ratios", "expected", "goes_on"),
    [
        ([1], "steady", False),
        ([2], "unclear", True),
        ([2, 2], "slower", False),
        ([0.5, 0.5], "faster", False),
        ([2, 1], "unclear", True),
        ([2, 1, 2], "slower", False),
        ([2, 2, 0.5, 0.5], "unclear", False),
        ([1.101] * 4, "unclear", False),
    ],
)
def test_a_move_needs_two_batches(ratios, expected, goes_on):
    head = [ratio * factor for ratio in ratios for factor in CALM[:10]]
    evidence = ONES * len(ratios), head, 10, 10
    assert (pace.of_batches(*evidence), pace.needs_another_batch(*evidence)) == (expected, goes_on)


@pytest.mark.parametrize(
    ("given", "verdict", "counted", "disagrees"),
    [
        ({"ratio": 3}, "unchanged", "unchanged", True),
        ({"ratio": 3, "limit": 10}, "regression", "unchanged", True),
        ({"ratio": 3, "limit": 500}, "unchanged", "unchanged", False),
        ({"ratio": 0.3, "limit": 100}, "improvement", "unchanged", True),
        ({"ratio": 3, "limit": 10, "counts": 0.5}, "regression", "improvement", True),
        ({"ratio": 0.3, "limit": 10, "counts": 2}, "regression", "regression", True),
        ({"ratio": 1.5, "limit": 10, "counts": 1.4}, "regression", "regression", False),
        ({"ratio": 3, "counts": 1.02}, "regression", "regression", True),
        ({"counts": 1.03}, "regression", "regression", False),
        ({"counts": 1.5}, "regression", "regression", True),
        ({"counts": 1.5, "noise": WILD}, "regression", "regression", False),
        ({"noise": WILD}, "unchanged", "unchanged", False),
        ({"noise": WILD, "limit": 5}, "noisy", "unchanged", False),
    ],
)
def test_time_beside_counts(given, verdict, counted, disagrees):
    benchmark = timed(**given)
    assert (benchmark.verdict, benchmark.counted, pace.disagrees(benchmark)) == (verdict, counted, disagrees)


@pytest.mark.parametrize(("ceiling", "verdict"), [(100, "accepted"), (50, "regression")])
def test_an_accepted_ceiling_covers_time_too(ceiling, verdict):
    benchmark = timed(2, limit=10, counts=1.02)
    assert line_to_accept(benchmark) == "cgci-accept: bench up to 102%: <reason>"
    acceptance = Acceptance(ceiling=ceiling, reason="locks")
    assert timed(2, limit=10, counts=1.02, acceptance=acceptance).verdict == verdict


@pytest.mark.parametrize(("after", "to"), [("{limit = 20}", "20%"), ("true", "none"), ("false", "none")])
def test_a_loosened_limit_on_time_is_told(after, to):
    def config(setting):
        return Config.parse(f'[[benchmark]]\nname = "a"\nrun = "a"\nwall-time = {setting}'.encode(), "test")

    assert list(rule_changes.loosened_limits(config("{limit = 10}"), config(after))) == [
        f"This change loosens the limit on wall time from 10% to {to}, for `a`."
    ]
    assert not list(rule_changes.loosened_limits(config(after), config("{limit = 10}")))


def test_scaling_compares_only_what_differs_in_threads_alone():
    def variant(threads, seconds, ratio=1, size="9", **fields):
        return timed(ratio, seconds=seconds, variant={"size": size, "OMP_NUM_THREADS": threads}, **fields)

    steps = scaling.steps(
        [
            variant("16", 1, ratio=16),
            variant("2", 8),
            variant("auto", 1),
            variant("4", 1, size="10"),
            variant("8", 1, environment={"cpu": "another"}),
            *(timed(variant={"size": size}) for size in "12"),
        ]
    )
    assert [(step.threads, step.base.typical, step.head.typical) for step in steps] == [
        (2, 1, 1),
        (16, 8, 0.5),
    ]


@pytest.mark.parametrize(("top", "own"), [("wall-time = false", ""), ("", "wall-time = false")])
def test_turning_off_the_default_check_is_told(top, own):
    def config(top="", own=""):
        return Config.parse(f'{top}\n[[benchmark]]\nname = "a"\nrun = "a"\n{own}'.encode(), "test")

    assert list(rule_changes.loosened_limits(config(), config(top, own))) == [
        "This change loosens the check against real time from on to off, for `a`."
    ]
    assert not list(rule_changes.loosened_limits(config(top, own), config()))
