"""The stopping rule for one metric, against simulated noise."""

import random
from collections import Counter

import pytest
from verdict.tables import judged, limits

from cgci.verdict.samples import independent

BASE = 10**8


def judge(change, noise, uses_randomness=False):
    by_seed = {}

    def program(request):
        if request.seed not in by_seed:
            by_seed[request.seed] = (
                {"Ir": int(BASE * (1 + noise()))},
                {"Ir": int(BASE * (1 + change + noise()))},
            )
        return by_seed[request.seed]

    result = judged(program, limits(Ir=1), uses_randomness=uses_randomness, sides_are_identical=True)
    return result.decision.verdict, len(independent(result.samples, result.findings[0].metric))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (0, ("unchanged", 1)),
        (0.004, ("unchanged", 1)),
        (0.01, ("unchanged", 2)),
        (0.0101, ("regression", 2)),
        (-0.02, ("improvement", 2)),
    ],
)
def test_a_steady_benchmark_needs_two_samples_at_most(change, expected):
    assert judge(change, lambda: 0) == expected


@pytest.mark.parametrize("deviation", [0.003, 0.01, 0.05])
def test_noise_alone_is_hardly_ever_a_verdict(deviation):
    chance = random.Random(1)
    outcomes = Counter(judge(0, lambda: chance.gauss(0, deviation))[0] for _ in range(2000))
    assert outcomes["regression"] + outcomes["improvement"] <= 1


def test_a_change_well_beyond_the_noise_is_found():
    chance = random.Random(2)
    assert {judge(0.03, lambda: chance.gauss(0, 0.003))[0] for _ in range(500)} == {"regression"}


def test_two_samples_that_agree_do_not_settle_a_program_that_uses_randomness():
    flips = iter([0, 0.05, 0, 0.05, 0.05, 0, *[0] * 20])
    assert judge(0, lambda: next(flips), uses_randomness=True)[0] == "noisy"


def test_one_outlier_does_not_hide_a_steady_rise():
    noise = iter([0, 0, 0, 0.3, *[0] * 20])
    assert judge(0.025, lambda: next(noise)) == ("regression", 5)


def test_a_coin_that_falls_the_same_way_four_times_is_still_a_coin():
    noise = iter([0, 0.05] * 4 + [0, 0] * 5)
    assert judge(0, lambda: next(noise), uses_randomness=True)[0] == "noisy"
