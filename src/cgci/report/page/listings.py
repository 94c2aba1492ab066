"""Put the source view's lines, with their costs, in the shape that the page's scripts read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple

from cgci.report.page.costs import by_event
from cgci.report.page.line_costs import LineCosts, ListingKey


class ListedLine(NamedTuple):
    """Holds one row of the source view."""

    numbers: tuple[int | None, ...]  # its line number on each side, or None on a side that lacks it
    text: str | None = None
    is_cause: bool = False

    @property
    def head_number(self) -> int | None:
        """Return the line's number in head, or None if the line was removed."""
        return self.numbers[-1]


@dataclass
class SourceListing(Generic[ListingKey]):
    """Holds the lines that are shown of one file or function."""

    title: str
    keys: Sequence[ListingKey]  # one for each side, since a file may have been renamed
    lines: list[ListedLine]
    left_out: int = 0  # the number of lines that there was no room for

    def data(self, events: list[str], sides: Sequence[LineCosts[ListingKey]]) -> dict[str, object]:
        """Return the lines, with their costs on each of the `sides`, for the page's scripts."""
        line_numbers, self_costs, call_costs = [], [], []
        for side_index, (side, key) in enumerate(zip(sides, self.keys, strict=True)):
            numbers = [line.numbers[side_index] for line in self.lines]
            line_numbers.append(numbers)
            self_costs.append([side.self_cost(key, number) for number in numbers])
            call_costs.append([side.call_cost(key, number) for number in numbers])
        return {
            "title": self.title,
            "numbers": line_numbers,
            "texts": [line.text for line in self.lines],
            "causes": [row for row, line in enumerate(self.lines) if line.is_cause],
            "self": by_event(events, self_costs),
            "calls": by_event(events, call_costs),
            "leftOut": self.left_out,
        }
