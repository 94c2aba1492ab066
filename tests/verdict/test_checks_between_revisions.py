"""Which revisions of a series are measured again, and which are refused."""

import pytest
from verdict.tables import limits

from cgci.measure.measurement import Measurement
from cgci.measure.plan import ClockUse, Method, RunPlan
from cgci.measure.valgrind.command import Tool
from cgci.verdict.measuring import methods_to_repeat
from cgci.verdict.refusal import CLOCK_DRIVEN
from cgci.verdict.validity import check_revisions


def measured(instructions=1000, failures=0, iterations=None, **method):
    plan, totals = RunPlan(Method(**method)), {"Ir": instructions}
    return Measurement(
        plan=plan, totals=totals, iterations=iterations, failed_processes=failures, events=[], self_costs=[]
    )


@pytest.mark.parametrize("given_limits", [limits(Ir=1), limits(Ir=99), limits(cycles=5)])
@pytest.mark.parametrize(
    ("series", "refused"),
    [
        ([(1000, 0), (50, 2)], [1]),
        ([(50, 2), (1000, 0)], [0]),
        ([(1000, 0), (50, 2), (60, 2), (1000, 0)], [1, 2]),
        ([(1000, 1), (500, 1)], []),
        # A process that fails by design comes in, and later work is saved for real.
        ([(1000, 0), (1000, 1), (500, 1)], []),
        ([(50, 2)], []),
    ],
)
def test_less_work_with_more_failed_processes(series, refused, given_limits):
    checked = check_revisions([measured(*revision) for revision in series], given_limits)
    assert [index for index, outcome in enumerate(checked) if not isinstance(outcome, Measurement)] == refused


def test_a_gap_does_not_separate_neighbours_and_the_latest_iterations_count():
    assert check_revisions([measured(), CLOCK_DRIVEN, measured(50, 1)], {})[2].code == "process-failed"
    old, new = check_revisions([measured(iterations=7), measured(iterations=9)], {})
    assert (old.code, new.iterations) == ("iterations-differ", 9)


@pytest.mark.parametrize(
    ("series", "repeats"),
    [
        ([measured(), CLOCK_DRIVEN, measured()], {}),
        ([measured(), measured(tool=Tool.CALLGRIND)], {0: Method(Tool.CALLGRIND)}),
        (
            [measured(clock_use=ClockUse.POLLS), measured(clock_use=ClockUse.FREQUENT)],
            {1: Method(clock_use=ClockUse.POLLS)},
        ),
        (
            [
                measured(iterations=1000, target_iterations=1000),
                measured(iterations=10, target_iterations=10),
            ],
            {0: Method(target_iterations=10)},
        ),
        (
            [measured(iterations=10, target_iterations=10), measured(iterations=20, target_iterations=10)],
            dict.fromkeys((0, 1), Method(target_iterations=1)),
        ),
        ([measured(iterations=1, target_iterations=1), measured(iterations=2, target_iterations=1)], {}),
    ],
)
def test_revisions_come_to_one_method(series, repeats):
    assert methods_to_repeat(series) == repeats
