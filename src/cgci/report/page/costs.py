"""Costs in the shape that the page reads."""

from collections.abc import Iterable, Sequence
from operator import itemgetter

# By event, then by side, then by row. Like numbers stay together, which compresses well.
Series = dict[str, list[list[int | None]]]


def series(events: Sequence[str], sides: Iterable[Iterable[list[int] | None]]) -> Series:
    unknown = [None] * len(events)
    tables = [[costs or unknown for costs in side] for side in sides]
    return {
        event: [list(map(itemgetter(column), table)) for table in tables]
        for column, event in enumerate(events)
    }


def movement(sides: Sequence[list[int] | None], column: int) -> int:
    """What a row is ranked by: its change, or with one profile its cost."""
    *base, head = (costs[column] if costs else 0 for costs in sides)
    return head - sum(base)
