from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from cgci.model import rows
from cgci.model.arrays import exact, iter_rows, narrow
from cgci.model.profile import Profile


def block(entries):
    function, line, callee, cost = map(list, zip(*entries, strict=True))
    nothing, once = narrow(exact([0] * len(line))), exact([1] * len(line))
    costs = exact([[one] for one in cost])
    return rows.Rows(
        exact(function), nothing, nothing, narrow(exact(line)), exact(callee), once, costs
    ).merged()


@pytest.mark.parametrize("seed", range(20))
def test_an_accumulator_has_one_row_a_site_whatever_the_order_and_size(seed, monkeypatch):
    monkeypatch.setattr(rows, "_WORTH_MERGING", 16)
    random, accumulator, expected = Random(seed), rows.RowAccumulator(), Counter()
    for _ in range(30):
        lines, most = (
            random.choice([[1, 2], [1, 300], [70_000, 2**40]]),
            2 ** random.choice([8, 8, 40 + seed * 2]),
        )
        entries = [
            (
                random.randrange(40),
                random.choice(lines),
                random.choice([rows.NO_CALLEE, 3]),
                random.randrange(most),
            )
            for _ in range(random.randint(1, 12))
        ]
        accumulator.add(block(entries))
        for *site, cost in entries:
            expected[tuple(site)] += cost
    whole = accumulator.merge()
    actual = list(iter_rows(whole.function, whole.line, whole.callee, whole.costs[:, 0]))
    assert sorted(actual) == sorted((*site, cost) for site, cost in expected.items())


def test_a_profile_without_rows_has_a_column_of_costs_for_each_event():
    profile = Profile(["A", "B"])
    assert profile.rows.costs.shape == (0, 2)
    profile.derive("C", {"A": 2})
    assert profile.rows.costs.shape == (0, 3)
    profile.absorb(Profile(["D", "A"]))
    assert profile.rows.costs.shape == (0, 4)
    assert replace(profile, events=["A"]).rows.costs.shape == (0, 1)
