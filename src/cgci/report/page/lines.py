"""What each line costs: itself, and in the calls that it makes."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from cgci.analysis import graphs
from cgci.model.profile import Profile, Site, accumulate
from cgci.report.page.calls import CallGraph, Edge
from cgci.report.page.catalogue import Numbers
from cgci.report.page.costs import series

Place = TypeVar("Place", bound=Hashable)


class Line(NamedTuple):
    numbers: tuple[int | None, ...]  # on each side that has it
    text: str | None = None
    is_cause: bool = False


class LineCosts(Generic[Place]):
    """One side's, by line and by whatever `place` says that a line belongs to."""

    def __init__(
        self, profile: Profile, numbers: Numbers, graph: CallGraph | None, place: Callable[[Site], Place]
    ) -> None:
        self.own: dict[Place, dict[int, list[int]]] = defaultdict(dict)
        self._in_calls: dict[tuple[Place, int], list[int]] = {}
        self._edges: dict[tuple[Place, int], set[Edge]] = defaultdict(set)
        self._graph = graph
        self._zeros = [0] * len(profile.events)
        for site, costs in profile.site_costs.items():
            if site.line:
                accumulate(self.own[place(site)], site.line, costs)
        for (site, callee), costs in profile.call_costs.items() if graph else ():
            accumulate(self._in_calls, (place(site), site.line), costs)
            self._edges[place(site), site.line].add((numbers[site.function], numbers[callee]))

    def total(self, place: Place) -> list[int]:
        return list(map(sum, zip(self._zeros, *self.own.get(place, {}).values(), strict=True)))

    def of(self, place: Place, line: int | None) -> list[int]:
        return self.own.get(place, {}).get(line or 0, self._zeros)

    def in_calls(self, place: Place, line: int | None) -> list[int] | None:
        """None if the line may be reached again during its own call, and so be counted twice."""
        if not line or not self._graph or not (edges := self._edges.get((place, line))):
            return self._zeros
        callers, callees = map(set, zip(*edges, strict=True))
        if len(callers) > 1:  # it was inlined into several functions
            recurs = not callers.isdisjoint(graphs.reachable(self._graph.callees, callees))
        else:
            recurs = any(self._graph.component[a] == self._graph.component[b] for a, b in edges)
        return None if recurs else self._in_calls[place, line]


@dataclass
class Listing(Generic[Place]):
    title: str
    places: Sequence[Place]  # on each side
    lines: list[Line]
    left_out: int = 0  # lines that there was no room for

    def data(self, events: list[str], sides: Sequence[LineCosts[Place]]) -> dict[str, object]:
        numbers = [[line.numbers[side] for line in self.lines] for side in range(len(sides))]
        each = list(zip(sides, self.places, numbers, strict=True))
        return {
            "title": self.title,
            "numbers": numbers,
            "texts": [line.text for line in self.lines],
            "causes": [row for row, line in enumerate(self.lines) if line.is_cause],
            "self": series(events, ([side.of(place, n) for n in lines] for side, place, lines in each)),
            "calls": series(
                events, ([side.in_calls(place, n) for n in lines] for side, place, lines in each)
            ),
            "leftOut": self.left_out,
        }
