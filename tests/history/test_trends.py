"""Order, breaks and drift, and what the comment makes of them."""

import random

import pytest
from history.pasts import AMD, INTEL, benchmark, result

from cgci.history import records, trends
from cgci.history.model import Commit, Move, RecordedBenchmark
from cgci.model.result import Revision
from cgci.report.comparison.comment import render_comment
from cgci.report.document import Links

LINE = [Commit(f"{n:07x}".ljust(40, "0")) for n in range(201)]
M = 10_000_000


def compared(at, before, after, environment=INTEL, base=None, **more):
    base = LINE[at - 1 if base is None else base].id
    made = result(base, LINE[at].id, benchmark(round(before), round(after), **more), environment=environment)
    return records.of_result(made, made.head, "")[0]


def alone(at, count, environment=INTEL, definition="one"):
    measured = {
        "parse": (
            RecordedBenchmark(totals={"Ir": round(count)}, definition=definition),
            records.breakdown([]),
        )
    }
    return records.of_commit(Revision(commit=LINE[at].id), environment, measured)[0]


def trend(found):
    return trends.series(LINE, found)["", "parse"]


def pushes(percents):
    found, count = [], M
    for at, percent in enumerate(percents, 1):
        before, count = count, round(count * (1 + percent / 100))
        verdict = "regression" if percent > 1 else "improvement" if percent < -1 else "unchanged"
        found.append(compared(at, before, count, verdict=verdict))
    return found


def comment(found, *benchmarks):
    past = {benchmarks[0].name: trend(found)}
    return render_comment(result(LINE[-2].id, LINE[-1].id, *benchmarks), Links("https://host/o/r"), past)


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
    drift = trends.drift(trend(pushes(percents)))
    assert (drift and round(drift.percent, 1)) == expected


def test_order_comes_from_the_commits_and_strangers_are_left_out():
    found = [alone(at, M * 1.005**at) for at in range(11)]
    random.Random(0).shuffle(found)
    stranger = found[0].model_copy(update={"head": Revision(commit="f" * 40)})
    series = trend([stranger, *found])
    assert [step.commit for step in series.steps] == LINE[:11]
    assert (trends.drift(series).rises, trends.drift(series).since) == (10, LINE[1])


@pytest.mark.parametrize("rate", [1, 1.005])
def test_a_comparisons_change_holds_while_runners_alternate(rate):
    machines = [(INTEL, M), (AMD, 1.3 * M)] * 6
    series = trend(
        compared(at, n * rate ** (at - 1), n * rate**at, cpu) for at, (cpu, n) in enumerate(machines, 1)
    )
    assert series.steps[1].broken_by == "cpu: Intel Xeon → AMD EPYC"
    assert series.steps[-1].level == pytest.approx(rate**11)
    assert bool(trends.drift(series)) == (rate > 1)


def test_a_change_of_machine_that_no_record_names_is_a_break_too():
    sizes = enumerate([M, 1.3 * M] * 6, 1)
    series = trend(compared(at, n * 1.005 ** (at - 1), n * 1.005**at) for at, n in sizes)
    assert all(step.broken_by for step in series.steps[1:])
    assert trends.drift(series).percent == pytest.approx(6.17, abs=0.01)


@pytest.mark.parametrize(
    "record",
    [
        lambda at, count: alone(at, count, INTEL | {"valgrind": str(at)}),
        lambda at, count: alone(at, count, definition=str(at)),
        lambda at, count: compared(at, count, count),  # a new definition applies to both sides
        lambda at, count: compared(at, count, count) if at % 2 else alone(at, count),
    ],
)
def test_a_new_toolchain_or_definition_is_a_break_and_never_drift(record):
    series = trend(record(at, M * 1.005**at) for at in range(1, 13))
    assert all(step.broken_by and step.level == pytest.approx(1) for step in series.steps[1:])
    assert trends.drift(series) is None


def test_a_change_is_counted_once_however_records_overlap():
    twice = trend([compared(1, M, M), compared(2, M, 2 * M), compared(2, 3 * M, 6 * M, AMD), alone(2, 2 * M)])
    assert [step.level for step in twice.steps] == pytest.approx([1, 2])
    spanning = trend([alone(0, M), alone(1, 2 * M), compared(2, M, 2 * M, base=0)])
    assert [step.level for step in spanning.steps] == pytest.approx([1, 2, 2])
    gap = trend([compared(1, M, M), compared(5, 2 * M, 2 * M)]).steps[-1]
    assert (gap.level, gap.broken_by) == (1, "commits before it have no record")


@pytest.mark.parametrize("sigma", [0.003, 0.01, 0.05])
def test_scatter_is_not_drift(sigma):
    chance = random.Random(0)

    def noisy(at, environment):
        before, after = (chance.gauss(M, M * sigma) for _ in "ab")
        verdict = "noisy" if abs(after / before - 1) > 0.01 else "unchanged"
        return compared(at, before, after, environment, verdict=verdict)

    for _ in range(30):
        assert not trends.drift(trend(alone(at, chance.gauss(M, M * sigma)) for at in range(30)))
        assert not trends.drift(trend(noisy(at, chance.choice([INTEL, AMD])) for at in range(1, 31)))
    steps = trend(noisy(at, INTEL) for at in range(1, 201)).steps
    assert max(abs(step.level - 1) for step in steps) < 8 * sigma


def test_a_function_under_the_cutoff_moves_by_at_least_what_is_known():
    many = [(f"f{n}", 100) for n in range(60)]
    before, after = records.breakdown([*many, ("old", 500)]), records.breakdown([*many, ("new", 900)])
    assert trends.moves(after, before) == [Move("new", 800, False), Move("old", -400, False)]


def test_a_quiet_comment_stays_one_line_unless_there_is_drift():
    assert comment(pushes([0, 0.5, 0]), benchmark(M, M)).count("\n") == 1
    text = comment(pushes([0.5] * 10), benchmark(M, M), benchmark(M, M, "other"))
    assert "Slow drift: **`parse`** runs 5.1% more instructions after 10 changes" in text
    assert f"(https://host/o/r/commit/{LINE[1].id})" in text and "`▁▂▃▃▄▅▆▆▇██`" in text


def test_this_change_can_complete_drift_or_undo_it():
    assert "after 4 changes" in comment(pushes([0.6] * 3), benchmark(M, 10_060_000))
    assert "drift" not in comment(pushes([0.5] * 10), benchmark(M, 9_500_000, verdict="improvement"))


def test_forged_counts_and_names_still_make_a_comment():
    found = [compared(at, 1001, 2**79) for at in range(1, 31)]
    text = comment(found, benchmark(1001, 2**79, "@all <b>|", verdict="regression"))
    assert "`@all <b>\\|`" in text and "█" in text
