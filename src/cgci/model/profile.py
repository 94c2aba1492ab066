"""One run's costs. Every list of costs has an entry for each of the profile's events, in their order."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from operator import add
from typing import NamedTuple, TypeVar

from cgci.model.events import CYCLE_WEIGHTS, CYCLES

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


@dataclass(slots=True)
class Profile:
    events: list[str]
    self_costs: dict[Function, list[int]] = field(default_factory=dict)
    # The rest is read only on request.
    site_costs: dict[Site, list[int]] = field(default_factory=dict)
    call_costs: dict[Call, list[int]] = field(default_factory=dict)  # inclusive
    call_counts: dict[Call, int] = field(default_factory=dict)
    stacks: dict[tuple[Function, ...], list[int]] = field(default_factory=dict)  # root first, if sampled
    # A report with a cut-off leaves functions out. Then this is their cost, and a missing one is unknown.
    unlisted: list[int] | None = None
    decimals: dict[str, int] = field(default_factory=dict)  # 2 means that an event's costs are in hundredths

    def named(self, costs: Iterable[int]) -> dict[str, int]:
        return dict(zip(self.events, costs, strict=True))

    def summed(self, rows: Iterable[list[int]]) -> dict[str, int]:
        return self.named(map(sum, zip([0] * len(self.events), *rows, strict=True)))

    def totals(self) -> dict[str, int]:
        return self.summed([*self.self_costs.values(), *([self.unlisted] if self.unlisted else [])])

    def absorb(self, other: "Profile") -> None:
        """Add another part or process of the same run, matching events by name."""
        for event in other.events:
            if event not in self.events:
                self.derive(event, {})
        columns = [other.events.index(event) if event in other.events else None for event in self.events]
        _absorb(self.self_costs, other.self_costs, columns)
        _absorb(self.site_costs, other.site_costs, columns)
        _absorb(self.call_costs, other.call_costs, columns)
        _absorb(self.stacks, other.stacks, columns)
        for call, count in other.call_counts.items():
            self.call_counts[call] = self.call_counts.get(call, 0) + count

    def derive(self, event: str, weights: Mapping[str, int]) -> None:
        """Add an event that is a weighted sum of others."""
        terms = [(self.events.index(name), weight) for name, weight in weights.items()]
        self.events.append(event)
        tables = (self.self_costs, self.site_costs, self.call_costs, self.stacks)
        for rows in (*(table.values() for table in tables), [self.unlisted] if self.unlisted else []):
            for costs in rows:
                costs.append(sum([costs[column] * weight for column, weight in terms]))

    def list_callers(self) -> None:
        """Give a self cost of zero to the functions that only appear in calls or stacks."""
        called = (function for call in self.call_costs for function in (call.site.function, call.callee))
        for function in {*called, *(function for stack in self.stacks for function in stack)}:
            self.self_costs.setdefault(function, [0] * len(self.events))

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


def _absorb(mine: dict[Key, list[int]], theirs: dict[Key, list[int]], columns: list[int | None]) -> None:
    for key, costs in theirs.items():
        accumulate(mine, key, [0 if column is None else costs[column] for column in columns])
