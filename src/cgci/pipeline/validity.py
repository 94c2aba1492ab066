"""Refuse counts that look like a result, and are not one."""

from cgci.config import Limit
from cgci.errors import CgciError, IncomparableError
from cgci.measure import clocks
from cgci.measure.runner import Runner
from cgci.pipeline.draws import Pair, SideError, each, redraw
from cgci.process.logs import tail
from cgci.verdict import variation, verdicts


def refuse_casualties(runners: list[Runner], first: Pair, limit: Limit) -> None:
    """A script can exit 0 although the program that does its work gave up early."""
    allowance = limit.allowance(first.base.totals["Ir"])
    for runner, run, other in zip(runners, first, reversed(first), strict=True):
        if run.casualties > other.casualties and run.totals["Ir"] < other.totals["Ir"] - allowance:
            problem = "One of its processes failed or was stopped, which does not happen on the other side."
            raise SideError(
                runner,
                CgciError(problem, "Run it by hand, and check each process's status.", tail(runner.log)),
            )


async def refuse_false_noise(runners: list[Runner], pairs: list[Pair], limit: Limit) -> None:
    """Two faults set the first draw apart from all the others, and would pass for chance.
    Pinned chance repeats under the same seed, and they do not."""
    first, *later = pairs
    allowance = limit.allowance(first.base.totals["Ir"])
    is_steady = verdicts.spread_of([pair.draw for pair in later], "Ir") <= allowance
    if not all(run.pinned and variation.repeats(run.profile) for run in first):
        return
    again = await redraw(runners, first, "repeat", 0, simulate=False)
    gains = [fast.totals["Ir"] / slow.totals["Ir"] for fast, slow in zip(again, first, strict=True)]
    if min(gains) > clocks.MORE_WHEN_FASTER:
        raise clocks.ClockDrivenError
    if is_steady and verdicts.spread_of([first.draw, again.draw], "Ir") > allowance:
        raise IncomparableError(
            "Its first run differs from every later one, so it keeps something from run to run.",
            "Remove its caches and output in `setup`, which runs before each.",
        )


async def refuse_real_time(runners: list[Runner], first: Pair) -> None:
    # Real time never gives the same count twice.
    if first.draw.delta("Ir") and clocks.meets_real_time(first.head):
        checks = (clocks.works_until_real_time(*side) for side in zip(runners, first, strict=True))
        if all(await each(runners, checks)):
            raise clocks.ClockDrivenError
