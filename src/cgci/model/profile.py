"""One run's costs. Every list of costs has an entry for each of the profile's events, in their order."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from operator import add, itemgetter
from typing import NamedTuple, TypeVar

from cgci.model.events import CYCLE_WEIGHTS, CYCLES
from cgci.model.lanes import LANE, LANE_MASK, pack, unpack

Key = TypeVar("Key")

UNLABELLED = "cost"  # the event of a table that does not say what it counts


class Function(NamedTuple):
    """As the profiler spelt it. An unknown part is empty."""

    object: str
    file: str
    name: str


class Site(NamedTuple):
    """An instruction or a line; unknown numbers are 0. Inlining can put it outside its function's file."""

    function: Function
    file: str
    line: int
    address: int


class Call(NamedTuple):
    site: Site
    callee: Function


# One function's code in one file: self costs by position, then inclusive costs by position and callee.
# There can be millions of both, so they are packed in lanes. A position is a line, then an address.
# A call is its count, then its costs.
Code = tuple[dict[int, int], dict[tuple[int, Function], int]]


@dataclass(slots=True)
class Profile:
    events: list[str]
    self_costs: dict[Function, list[int]] = field(default_factory=dict)
    # The rest is read only on request.
    code: dict[tuple[Function, str], Code] = field(default_factory=dict)
    stacks: dict[tuple[Function, ...], list[int]] = field(default_factory=dict)  # root first, if sampled
    # A report with a cut-off leaves functions out. Then this is their cost, and a missing one is unknown.
    unlisted: list[int] | None = None
    decimals: dict[str, int] = field(default_factory=dict)  # 2 means that an event's costs are in hundredths

    @property
    def has_sites(self) -> bool:
        return any(own for own, _ in self.code.values())

    @property
    def has_calls(self) -> bool:
        return any(calls for _, calls in self.code.values())

    @property
    def site_costs(self) -> dict[Site, list[int]]:
        """Unpacked at each use, as are `call_costs` and `call_counts`."""
        return {
            _site_at(*place, position): self.unpacked(costs)
            for place, (own, _) in self.code.items()
            for position, costs in own.items()
        }

    @property
    def call_costs(self) -> dict[Call, list[int]]:
        return {call: self.unpacked(packed >> LANE) for call, packed in self._calls()}

    @property
    def call_counts(self) -> dict[Call, int]:
        return {call: packed & LANE_MASK for call, packed in self._calls()}

    def _calls(self) -> Iterator[tuple[Call, int]]:
        for place, (_, calls) in self.code.items():
            for (position, callee), packed in calls.items():
                yield Call(_site_at(*place, position), callee), packed

    def edges(self) -> Iterator[tuple[Function, Function, int, int]]:
        """For each call site: the caller, the callee, the count and the packed inclusive costs."""
        for (caller, _), (_, calls) in self.code.items():
            for (_, callee), packed in calls.items():
                yield caller, callee, packed & LANE_MASK, packed >> LANE

    def add_site(self, site: Site, costs: Sequence[int]) -> None:
        self.add_code((site.function, site.file), ({_position(site): pack(costs)}, {}))

    def add_call(self, call: Call, count: int, costs: Sequence[int]) -> None:
        calls = {(_position(call.site), call.callee): pack([count, *costs])}
        self.add_code((call.site.function, call.site.file), ({}, calls))

    def add_code(self, place: tuple[Function, str], code: Code) -> None:
        """The profile may keep `code` itself, and change it."""
        if (known := self.code.setdefault(place, code)) is not code:
            _add_up(known[0], code[0])
            _add_up(known[1], code[1])

    def restated_code(self, restate: Callable[[list[int]], list[int]]) -> dict[tuple[Function, str], Code]:
        """A copy, with each list of costs replaced."""

        @cache
        def repacked(costs: int) -> int:
            return pack(restate(self.unpacked(costs)))

        return {
            place: (
                {position: repacked(costs) for position, costs in own.items()},
                {call: (repacked(n >> LANE) << LANE) + (n & LANE_MASK) for call, n in calls.items()},
            )
            for place, (own, calls) in self.code.items()
        }

    def unpacked(self, costs: int) -> list[int]:
        return list(unpack(costs, len(self.events)))

    def named(self, costs: Iterable[int]) -> dict[str, int]:
        return dict(zip(self.events, costs, strict=True))

    def summed(self, rows: Iterable[list[int]]) -> dict[str, int]:
        first, *rest = list(rows) or [[0] * len(self.events)]
        return self.named(map(sum, zip(first, *rest, strict=True)) if rest else first)

    def totals(self) -> dict[str, int]:
        return self.summed([*self.self_costs.values(), *([self.unlisted] if self.unlisted else [])])

    def total(self, event: str) -> int:
        of_event = itemgetter(self.events.index(event))
        return sum(map(of_event, self.self_costs.values()), of_event(self.unlisted) if self.unlisted else 0)

    def absorb(self, other: "Profile") -> None:
        """Add another part or process of the same run, matching events by name."""
        for event in other.events:
            if event not in self.events:
                self.derive(event, {})
        columns = [other.events.index(event) if event in other.events else None for event in self.events]

        def reordered(costs: list[int]) -> list[int]:
            return [0 if column is None else costs[column] for column in columns]

        for function, costs in other.self_costs.items():
            accumulate(self.self_costs, function, reordered(costs))
        for stack, costs in other.stacks.items():
            accumulate(self.stacks, stack, reordered(costs))
        for place, code in other.restated_code(reordered).items():
            self.add_code(place, code)

    def derive(self, event: str, weights: Mapping[str, int]) -> None:
        """Add an event that is a weighted sum of others."""
        terms = [(self.events.index(name), weight) for name, weight in weights.items()]

        def extended(costs: list[int]) -> list[int]:
            costs.append(sum([costs[column] * weight for column, weight in terms]))
            return costs

        self.code = self.restated_code(extended)
        self.events.append(event)
        for costs in (*self.self_costs.values(), *self.stacks.values(), *filter(None, [self.unlisted])):
            extended(costs)

    def list_callers(self) -> None:
        """Give a self cost of zero to the functions that only appear in calls or stacks."""
        called = (function for edge in self.edges() for function in edge[:2])
        for function in chain(called, *self.stacks):
            if function not in self.self_costs:
                self.self_costs[function] = [0] * len(self.events)

    def estimate_cycles(self) -> None:
        """Add estimated cycles, if the caches were simulated."""
        if CYCLES not in self.events and set(CYCLE_WEIGHTS) <= set(self.events):
            self.derive(CYCLES, CYCLE_WEIGHTS)


@dataclass(slots=True)
class Column:
    """A run with a name. One without a profile is a gap, such as a commit that did not build."""

    name: str
    profile: Profile | None


def accumulate(table: dict[Key, list[int]], key: Key, costs: list[int]) -> None:
    known = table.get(key)
    table[key] = list(map(add, known, costs)) if known else costs.copy()


def _add_up(table: dict[Key, int], more: Mapping[Key, int]) -> None:
    for key, packed in more.items():
        table[key] = table.get(key, 0) + packed


def _site_at(function: Function, file: str, position: int) -> Site:
    return Site(function, file, position & LANE_MASK, position >> LANE)


def _position(site: Site) -> int:
    return site.line + (site.address << LANE)
