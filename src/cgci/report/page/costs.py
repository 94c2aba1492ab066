"""Put costs in the shape that the page's scripts read."""

from collections.abc import Iterable, Sequence
from operator import itemgetter

# It is indexed by event, then by side, then by row. Like numbers stay together, which compresses well.
CostsByEvent = dict[str, list[list[int | None]]]


def by_event(events: Sequence[str], sides: Iterable[Iterable[list[int] | None]]) -> CostsByEvent:
    """Regroup costs that are indexed by side, row and event. A row that is None is None for every event."""
    unknown = [None] * len(events)
    tables = [[costs or unknown for costs in side] for side in sides]
    return {
        event: [list(map(itemgetter(event_index), table)) for table in tables]
        for event_index, event in enumerate(events)
    }


def change_or_cost(sides: Sequence[list[int] | None], event_index: int) -> int:
    """Return the figure that a row is ranked by: its change, or its cost if there is only one profile."""
    amounts = [costs[event_index] if costs else 0 for costs in sides]
    if len(amounts) == 1:
        return amounts[0]
    base, head = amounts
    return head - base
