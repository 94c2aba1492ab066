"""What each line costs: itself, and in the calls that it makes."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from operator import add
from typing import Generic, NamedTuple, TypeVar

from cgci.model.profile import Profile, Site, accumulate
from cgci.model.source import Frames
from cgci.profiles.inclusive import CallGraph, Numbers
from cgci.report.page.costs import series

Place = TypeVar("Place", bound=Hashable)


class Line(NamedTuple):
    numbers: tuple[int | None, ...]  # on each side that has it
    text: str | None = None
    is_cause: bool = False


@dataclass(slots=True)
class _Calls:
    """Those made from one line, inlined or not."""

    costs: list[int]
    hosts: set[int] = field(default_factory=set)  # the functions that the line was compiled into
    callees: set[int] = field(default_factory=set)


class LineCosts(Generic[Place]):
    """One side's, by line and by whatever `place` says that a line belongs to."""

    def __init__(
        self,
        profile: Profile,
        numbers: Numbers,
        frames: Frames,
        graph: CallGraph | None,
        place: Callable[[int, str], Place],  # given a function and a file
    ) -> None:
        self.own: dict[Place, dict[int, list[int]]] = defaultdict(dict)
        self._calls: dict[Place, dict[int, _Calls]] = defaultdict(dict)
        self._graph = graph
        self._zeros = [0] * len(profile.events)

        def lines_to(site: Site) -> list[tuple[Place, int]]:
            """Each line whose call was inlined on the way to an instruction, then its own."""
            outer = frames.get((site.function.object, site.address), ())[:-1]
            steps = [*((frame.file, frame.line) for frame in outer), (site.file, site.line)]
            return [(place(numbers[site.function], file), line) for file, line in steps]

        for site, costs in profile.site_costs.items():
            *outer, (at, line) = lines_to(site)
            if line:
                accumulate(self.own[at], line, costs)
            for spot in set(outer) - {(at, line)}:
                self._charge(*spot, costs, numbers[site.function])
        real_calls = set(graph.edges if graph else ())
        for (site, callee), costs in profile.call_costs.items():
            if (edge := (numbers[site.function], numbers[callee])) in real_calls:
                for spot in set(lines_to(site)):
                    self._charge(*spot, costs, *edge)

    def _charge(self, place: Place, line: int, costs: list[int], host: int, *callees: int) -> None:
        if line:
            calls = self._calls[place].setdefault(line, _Calls(self._zeros))
            calls.costs = list(map(add, calls.costs, costs))
            calls.hosts.add(host)
            calls.callees.update(callees)

    def lines(self, place: Place) -> set[int]:
        return {*self.own.get(place, ()), *self._calls.get(place, ())}

    def total(self, place: Place) -> list[int]:
        return list(map(sum, zip(self._zeros, *self.own.get(place, {}).values(), strict=True)))

    def of(self, place: Place, line: int | None) -> list[int]:
        return self.own.get(place, {}).get(line or 0, self._zeros)

    def in_calls(self, place: Place, line: int | None) -> list[int] | None:
        """None if the line may be reached again during its own call, and so be counted twice."""
        calls = self._calls.get(place, {}).get(line or 0) or _Calls(self._zeros)
        if self._graph and self._graph.leads_back(calls.callees, calls.hosts):
            return None
        return calls.costs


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
