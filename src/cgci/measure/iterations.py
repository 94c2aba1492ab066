"""Choose how many iterations of a framework's case to count, from one run of a single iteration."""

import re
from collections.abc import Iterator

from cgci.measure.frameworks.framework import IterationPlan
from cgci.measure.run import Run
from cgci.verdict.variation import SOURCES_OF_CHANCE

# Enough that the timer's own work does not show. Few and wide bands keep a series' counts comparable.
_ITERATIONS_BY_COST = {100_000: 1024, 100_000_000: 10}
_CHANCE = re.compile(rf"\) ({'|'.join(SOURCES_OF_CHANCE)})\b".encode())


def candidates(surveys: list[Run], wanted: int | None) -> Iterator[list[IterationPlan]]:
    """A plan for each side, the best first. Only running shows whether the sides then agree."""
    sides = [run.laps for run in surveys if run.laps]
    cost = max(run.totals["Ir"] for run in surveys)
    wanted = wanted or next((number for most, number in _ITERATIONS_BY_COST.items() if cost <= most), 1)
    # Each side counts the same parts, even if only one of them cannot do better.
    coarse = len({laps.coarse for laps in sides}) > 1
    if possible := [
        n for n in sides[0].jump_points if n <= wanted and all(n in laps.jump_points for laps in sides)
    ]:
        yield [IterationPlan(max(possible), laps.jump_points[max(possible)], coarse) for laps in sides]
    yield [IterationPlan(coarse=coarse)] * len(sides)


def mentions_chance(run: Run) -> bool:
    """Even in the unparsed dumps from outside the loop: a table that is seeded there varies within it."""
    return any(_CHANCE.search(dump.file.read_bytes()) for image in run.images for dump in image.dumps)
