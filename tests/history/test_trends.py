"""Test order, breaks and drift, and what the comment makes of them."""

import random

import pytest
from history.made_up import AMD, INTEL, benchmark, result

from cgci.history import records
from cgci.history.breakdowns import function_changes
from cgci.history.model import Commit, RecordedBenchmark, SelfCostChange
from cgci.history.series import build_trends
from cgci.history.trends import find_drift
from cgci.model.result import Revision
from cgci.report.comparison.comment import render_comment
from cgci.report.document import Links

COMMITS = [Commit(f"{n:07x}".ljust(40, "0")) for n in range(201)]
M = 10_000_000


def compared(index, before, after, environment=INTEL, base=None, **more):
    """Return the record of comparing a commit with its parent, or with the commit at index `base`."""
    base = COMMITS[index - 1 if base is None else base].id
    made = result(
        base, COMMITS[index].id, benchmark(round(before), round(after), **more), environment=environment
    )
    return records.from_result(made, made.head, "")[0]


def alone(index, count, environment=INTEL, definition="one"):
    """Return the record of a commit that was measured without a base."""
    measured = {
        "parse": (
            RecordedBenchmark(totals={"Ir": round(count)}, definition=definition),
            records.breakdown([]),
        )
    }
    return records.from_commit(Revision(commit=COMMITS[index].id), environment, measured)[0]


def trend(recorded):
    return build_trends(COMMITS, recorded)["", "parse"]


def pushes(percents):
    """Return the records of consecutive commits that change the count by these percentages."""
    recorded, count = [], M
    for index, percent in enumerate(percents, 1):
        before, count = count, round(count * (1 + percent / 100))
        verdict = "unchanged"
        if abs(percent) > 1:
            verdict = "regression" if percent > 0 else "improvement"
        recorded.append(compared(index, before, count, verdict=verdict))
    return recorded


def comment(recorded, *benchmarks):
    past = {benchmarks[0].name: trend(recorded)}
    return render_comment(
        result(COMMITS[-2].id, COMMITS[-1].id, *benchmarks), Links("https://host/o/r"), past
    )


@pytest.mark.parametrize(
    ("percents", "expected"),
    [
        ([0.5] * 10, 5.1),
        ([0.5, 0, 0] * 10, 5.1),
        ([0.5] * 5 + [20] + [0.5] * 5, 5.1),
        ([-5] * 6 + [0.5] * 10, 5.1),
        ([0.5] * 10 + [-5], None),
        ([0.5] * 10 + [0] * 30, None),
        ([0.5, -0.5] * 15, None),
        ([0.01] * 30, None),
        ([0, 0, 30, 0, 0], None),
    ],
)
def test_drift_is_a_recent_rise_made_of_changes_that_passed(percents, expected):
    drift = find_drift(trend(pushes(percents)))
    assert (drift and round(drift.percent, 1)) == expected


def test_order_comes_from_the_commits_and_other_branches_are_left_out():
    recorded = [alone(index, M * 1.005**index) for index in range(11)]
    random.Random(0).shuffle(recorded)
    unrelated = recorded[0].model_copy(update={"head": Revision(commit="f" * 40)})
    series = trend([unrelated, *recorded])
    assert [point.commit for point in series.points] == COMMITS[:11]
    assert (find_drift(series).rises, find_drift(series).since) == (10, COMMITS[1])


@pytest.mark.parametrize("rate", [1, 1.005])
def test_a_comparisons_change_holds_while_runners_alternate(rate):
    machines = [(INTEL, M), (AMD, 1.3 * M)] * 6
    series = trend(
        compared(index, n * rate ** (index - 1), n * rate**index, cpu)
        for index, (cpu, n) in enumerate(machines, 1)
    )
    assert series.points[1].break_reason == "cpu: Intel Xeon → AMD EPYC"
    assert series.points[-1].relative_cost == pytest.approx(rate**11)
    assert bool(find_drift(series)) == (rate > 1)


def test_a_change_of_machine_that_no_record_names_is_a_break_too():
    sizes = enumerate([M, 1.3 * M] * 6, 1)
    series = trend(compared(index, n * 1.005 ** (index - 1), n * 1.005**index) for index, n in sizes)
    assert all(point.break_reason for point in series.points[1:])
    assert find_drift(series).percent == pytest.approx(6.17, abs=0.01)


@pytest.mark.parametrize(
    "record",
    [
        lambda index, count: alone(index, count, INTEL | {"valgrind": str(index)}),
        lambda index, count: alone(index, count, definition=str(index)),
        lambda index, count: compared(index, count, count),  # a new definition applies to both sides
        lambda index, count: compared(index, count, count) if index % 2 else alone(index, count),
    ],
)
def test_a_new_toolchain_or_definition_is_a_break_and_never_drift(record):
    series = trend(record(index, M * 1.005**index) for index in range(1, 13))
    assert all(point.break_reason and point.relative_cost == pytest.approx(1) for point in series.points[1:])
    assert find_drift(series) is None


def test_a_change_is_counted_once_however_records_overlap():
    twice = trend([compared(1, M, M), compared(2, M, 2 * M), compared(2, 3 * M, 6 * M, AMD), alone(2, 2 * M)])
    assert [point.relative_cost for point in twice.points] == pytest.approx([1, 2])
    spanning = trend([alone(0, M), alone(1, 2 * M), compared(2, M, 2 * M, base=0)])
    assert [point.relative_cost for point in spanning.points] == pytest.approx([1, 2, 2])
    gap = trend([compared(1, M, M), compared(5, 2 * M, 2 * M)]).points[-1]
    assert (gap.relative_cost, gap.break_reason) == (1, "commits before it have no record")


@pytest.mark.parametrize("sigma", [0.003, 0.01, 0.05])
def test_scatter_is_not_drift(sigma):
    generator = random.Random(0)

    def noisy(index, environment):
        before, after = (generator.gauss(M, M * sigma) for _ in "ab")
        verdict = "noisy" if abs(after / before - 1) > 0.01 else "unchanged"
        return compared(index, before, after, environment, verdict=verdict)

    for _ in range(30):
        assert not find_drift(trend(alone(index, generator.gauss(M, M * sigma)) for index in range(30)))
        assert not find_drift(trend(noisy(index, generator.choice([INTEL, AMD])) for index in range(1, 31)))
    points = trend(noisy(index, INTEL) for index in range(1, 201)).points
    assert max(abs(point.relative_cost - 1) for point in points) < 8 * sigma


def test_a_function_under_the_cutoff_moves_by_at_least_what_is_known():
    many = [(f"f{n}", 100) for n in range(60)]
    before, after = records.breakdown([*many, ("old", 500)]), records.breakdown([*many, ("new", 900)])
    assert function_changes(before=before, after=after) == [
        SelfCostChange("new", 800, False),
        SelfCostChange("old", -400, False),
    ]


def test_a_quiet_comment_stays_one_line_unless_there_is_drift():
    assert comment(pushes([0, 0.5, 0]), benchmark(M, M)).count("\n") == 1
    text = comment(pushes([0.5] * 10), benchmark(M, M), benchmark(M, M, "other"))
    assert "Slow drift: **`parse`** runs 5.1% more instructions after 10 changes" in text
    assert f"(https://host/o/r/commit/{COMMITS[1].id})" in text and "`▁▂▃▃▄▅▆▆▇██`" in text


def test_this_change_can_complete_drift_or_undo_it():
    assert "after 4 changes" in comment(pushes([0.6] * 3), benchmark(M, 10_060_000))
    assert "drift" not in comment(pushes([0.5] * 10), benchmark(M, 9_500_000, verdict="improvement"))


def test_forged_counts_and_names_still_make_a_comment():
    recorded = [compared(index, 1001, 2**79) for index in range(1, 31)]
    text = comment(recorded, benchmark(1001, 2**79, "@all <b>|", verdict="regression"))
    assert "`@all <b>\\|`" in text and "█" in text
