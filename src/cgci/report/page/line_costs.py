"""Work out what each source line costs: itself, and in the calls that it makes."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from operator import add
from typing import Generic, TypeVar

from cgci.model.profile import Profile, Site, accumulate
from cgci.model.source import Frames
from cgci.profiles.inclusive import CallGraph, Numbers

# This identifies the lines that are listed together: those of a file, or of one function in a file.
ListingKey = TypeVar("ListingKey", bound=Hashable)


@dataclass(slots=True)
class _LineCalls:
    """Adds up the calls that are made from one line, inlined or not."""

    costs: list[int]
    callers: set[int] = field(default_factory=set)  # the functions that the line was compiled into
    callees: set[int] = field(default_factory=set)


class LineCosts(Generic[ListingKey]):
    """Holds one side's costs, by listing and line number.

    Suppose that line 2 of main.c is `v.push_back(f());`, and that `push_back` is inlined:

        the profile has                                   it counts as
        3 at main.c:2                                     self cost of main.c:2
        70 at vector:900, inlined through main.c:2        self cost of vector:900, and calls of main.c:2
        5 in the call to f from main.c:2                  calls of main.c:2, which come to 75
    """

    def __init__(
        self,
        profile: Profile,
        numbers: Numbers,
        *,
        frames: Frames,
        graph: CallGraph | None,
        key_of: Callable[[int, str], ListingKey],  # given a function's number and a file
    ) -> None:
        self.own: dict[ListingKey, dict[int, list[int]]] = defaultdict(dict)  # self cost
        self._calls: dict[ListingKey, dict[int, _LineCalls]] = defaultdict(dict)
        self._graph = graph
        self._zeros = [0] * len(profile.events)

        def lines_leading_to(site: Site) -> list[tuple[ListingKey, int]]:
            """Return each line whose call was inlined on the way to an instruction, and then its own."""
            function = numbers[site.function]
            outer_frames = frames.get((site.function.object, site.address), ())[:-1]
            outer_lines = [(key_of(function, frame.file), frame.line) for frame in outer_frames]
            return [*outer_lines, (key_of(function, site.file), site.line)]

        for site, costs in profile.site_costs.items():
            *outer_lines, innermost = lines_leading_to(site)
            key, line = innermost
            if line:
                accumulate(self.own[key], line, costs)
            for key, line in set(outer_lines) - {innermost}:
                self._add_call(key, line, costs, caller=numbers[site.function], callee=None)
        # The graph leaves out jumps into a part of the same function that the compiler split off.
        real_calls = set(graph.edges) if graph else set()
        for (site, called), costs in profile.call_costs.items():
            caller, callee = numbers[site.function], numbers[called]
            if (caller, callee) in real_calls:
                for key, line in set(lines_leading_to(site)):
                    self._add_call(key, line, costs, caller=caller, callee=callee)

    def _add_call(
        self, key: ListingKey, line: int, costs: list[int], *, caller: int, callee: int | None
    ) -> None:
        """Add `costs` to the calls of a line, unless its number is unknown. Inlined code has no `callee`."""
        if not line:
            return
        calls = self._calls[key].setdefault(line, _LineCalls(self._zeros))
        calls.costs = list(map(add, calls.costs, costs))
        calls.callers.add(caller)
        if callee is not None:
            calls.callees.add(callee)

    def executed_lines(self, key: ListingKey) -> set[int]:
        """Return the numbers of a listing's lines that have a self cost or make calls."""
        return {*self.own.get(key, ()), *self._calls.get(key, ())}

    def total_self_cost(self, key: ListingKey) -> list[int]:
        """Return the sum of the self costs of a listing's lines."""
        return list(map(sum, zip(self._zeros, *self.own.get(key, {}).values(), strict=True)))

    def self_cost(self, key: ListingKey, line: int | None) -> list[int]:
        """Return the cost of a line's own instructions. `line` is None for one that this side lacks."""
        return self.own.get(key, {}).get(line or 0, self._zeros)

    def call_cost(self, key: ListingKey, line: int | None) -> list[int] | None:
        """Return the cost of a line's calls.

        Return None if the line may be reached again during its own call, and so be counted twice.
        """
        calls = self._calls.get(key, {}).get(line or 0) or _LineCalls(self._zeros)
        if self._graph and self._graph.leads_back(calls.callees, calls.callers):
            return None
        return calls.costs
