"""One run's costs. Every list of costs has an entry for each of the profile's events, in their order."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import add, itemgetter
from typing import NamedTuple, TypeVar

import numpy as np

from cgci.model.arrays import Array, Groups, Numbering, across, exact
from cgci.model.events import CYCLE_WEIGHTS, CYCLES
from cgci.model.rows import NO_ROWS, OWN, Rows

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


class ProfileRow(NamedTuple):
    """One of a profile's rows, spelt out."""

    site: Site
    costs: list[int]
    callee: Function | None = None
    calls: int = 0


@dataclass(slots=True)
class Profile:
    events: list[str]
    self_costs: dict[Function, list[int]] = field(default_factory=dict)
    # The rest is read only on request.
    rows: Rows = field(default_factory=lambda: NO_ROWS)
    functions: list[Function] = field(default_factory=list)  # which the rows refer to by number
    files: list[str] = field(default_factory=list)
    stacks: dict[tuple[Function, ...], list[int]] = field(default_factory=dict)  # root first, if sampled
    # A report with a cut-off leaves functions out. Then this is their cost, and a missing one is unknown.
    unlisted: list[int] | None = None
    decimals: dict[str, int] = field(default_factory=dict)  # 2 means that an event's costs are in hundredths

    @property
    def has_sites(self) -> bool:
        return bool(self.rows.is_own.any())

    @property
    def has_calls(self) -> bool:
        return bool(self.rows.is_call.any())

    @property
    def site_costs(self) -> dict[Site, list[int]]:
        """Spelt out at each use, as is `call_costs`."""
        return {entry.site: entry.costs for entry in self.entries(self.rows.is_own)}

    @property
    def call_costs(self) -> dict[Call, list[int]]:
        return {Call(e.site, e.callee): e.costs for e in self.entries(self.rows.is_call) if e.callee}

    def entries(self, chosen: Array) -> Iterator[ProfileRow]:
        for function, file, address, line, callee, count, costs in across(*self.rows[chosen].columns):
            site = Site(self.functions[function], self.files[file], line, address)
            yield ProfileRow(site, costs, None if callee == OWN else self.functions[callee], count)

    def places(self) -> tuple[list[tuple[Function, str]], Groups]:
        """The rows by function and file."""
        groups = Groups(self.rows.function, self.rows.file)
        firsts = across(self.rows.function[groups.firsts], self.rows.file[groups.firsts])
        return [(self.functions[function], self.files[file]) for function, file in firsts], groups

    def add_entries(self, entries: Sequence[ProfileRow]) -> None:
        functions, files = Numbering[Function](), Numbering[str]()
        rows = Rows(
            function=functions.column(entry.site.function for entry in entries),
            file=files.column(entry.site.file for entry in entries),
            address=np.array([entry.site.address for entry in entries], np.uint64),
            line=np.array([entry.site.line for entry in entries], np.uint64),
            callee=np.array([functions[e.callee] if e.callee else OWN for e in entries], np.int32),
            count=exact([entry.calls for entry in entries]),
            costs=exact([entry.costs for entry in entries]),
        )
        self.add_rows(rows, functions.things, files.things)

    def add_rows(self, rows: Rows, functions: Iterable[Function], files: Iterable[str]) -> None:
        """`rows` refer to these functions and files. Nothing that a copy of the profile shares is changed."""
        if rows:
            our_functions, our_files = Numbering(self.functions), Numbering(self.files)
            rows = rows.renumbered(our_functions.column(functions), our_files.column(files))
            self.rows = (self.rows + rows).merged()
            self.functions, self.files = our_functions.things, our_files.things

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
        self.add_rows(other.rows.restated(reordered), other.functions, other.files)

    def derive(self, event: str, weights: Mapping[str, int]) -> None:
        """Add an event that is a weighted sum of others."""
        terms = [(self.events.index(name), weight) for name, weight in weights.items()]

        def extended(costs: list[int]) -> list[int]:
            costs.append(sum([costs[column] * weight for column, weight in terms]))
            return costs

        self.rows = self.rows.restated(extended)
        self.events.append(event)
        for costs in (*self.self_costs.values(), *self.stacks.values(), *filter(None, [self.unlisted])):
            extended(costs)

    def list_callers(self) -> None:
        """Give a self cost of zero to the functions that only appear in calls or stacks."""
        calls = self.rows[self.rows.is_call]
        called = map(self.functions.__getitem__, np.union1d(calls.function, calls.callee).tolist())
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
