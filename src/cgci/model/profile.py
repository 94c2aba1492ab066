"""One run's costs. Every list of costs has an entry for each of the profile's events, in their order."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import add, itemgetter
from typing import NamedTuple, TypeVar

import numpy as np

from cgci.model.arrays import Array, Groups, Numbering, exact, iter_rows
from cgci.model.events import CYCLE_WEIGHTS, CYCLES
from cgci.model.rows import NO_CALLEE, NO_ROWS, Rows

Key = TypeVar("Key")

UNLABELLED = "cost"  # The event of a table that does not say what it counts.


class Function(NamedTuple):
    """Identifies a function as the profiler spelt it. An unknown part is empty."""

    object: str
    file: str
    name: str


class Site(NamedTuple):
    """Identifies an instruction or a line. An unknown number is 0.

    Inlining can put a site outside its function's file.
    """

    function: Function
    file: str
    line: int
    address: int


class Call(NamedTuple):
    """Identifies the calls that one site makes to one function."""

    site: Site
    callee: Function


class ProfileRow(NamedTuple):
    """Holds one of a profile's rows, with names in place of indices. A self cost has no callee."""

    site: Site
    costs: list[int]
    callee: Function | None = None
    calls: int = 0


@dataclass(slots=True)
class Profile:
    """Holds each function's self cost and, if the reader was asked for detail, sites, calls and stacks."""

    events: list[str]
    self_costs: dict[Function, list[int]] = field(default_factory=dict)
    rows: Rows = field(default_factory=lambda: NO_ROWS)
    # The rows refer to functions and files by their indices in these lists.
    functions: list[Function] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    # Only a sampling profiler gives stacks. Each has its root first.
    stacks: dict[tuple[Function, ...], list[int]] = field(default_factory=dict)
    # A report with a cut-off leaves functions out. Then this is their cost, and a missing one is unknown.
    unlisted: list[int] | None = None
    decimals: dict[str, int] = field(default_factory=dict)  # 2 means that an event's costs are in hundredths

    def __post_init__(self) -> None:
        self._fit_empty_rows()

    def _fit_empty_rows(self) -> None:
        """Give empty rows a column for each event, so that they can be indexed like any others."""
        if not self.rows:
            self.rows = Rows.empty(len(self.events))

    @property
    def has_sites(self) -> bool:
        """Return whether any self cost is known by line or by instruction."""
        return bool(self.rows.is_self_cost.any())

    @property
    def has_calls(self) -> bool:
        """Return whether the cost of any call is known."""
        return bool(self.rows.is_call.any())

    @property
    def site_costs(self) -> dict[Site, list[int]]:
        """Return each site's self cost. The dictionary is built again at each use."""
        return {row.site: row.costs for row in self.entries(self.rows.is_self_cost)}

    @property
    def call_costs(self) -> dict[Call, list[int]]:
        """Return each call's inclusive cost. The dictionary is built again at each use."""
        calls = self.entries(self.rows.is_call)
        return {Call(row.site, row.callee): row.costs for row in calls if row.callee}

    def entries(self, chosen: Array) -> Iterator[ProfileRow]:
        """Yield the rows that the mask `chosen` selects, with names in place of indices."""
        for function, file, address, line, callee, count, costs in iter_rows(*self.rows[chosen].columns):
            site = Site(self.functions[function], self.files[file], line, address)
            yield ProfileRow(site, costs, None if callee == NO_CALLEE else self.functions[callee], count)

    def places(self) -> tuple[list[tuple[Function, str]], Groups]:
        """Group the rows by function and file. Return each group's function and file, and the groups."""
        groups = Groups(self.rows.function, self.rows.file)
        indices = iter_rows(self.rows.function[groups.firsts], self.rows.file[groups.firsts])
        return [(self.functions[function], self.files[file]) for function, file in indices], groups

    def add_entries(self, entries: Sequence[ProfileRow]) -> None:
        """Add rows that are given with names. `self_costs` is left as it is."""
        functions, files = Numbering[Function](), Numbering[str]()
        rows = Rows(
            function=functions.column(row.site.function for row in entries),
            file=files.column(row.site.file for row in entries),
            address=np.array([row.site.address for row in entries], np.uint64),
            line=np.array([row.site.line for row in entries], np.uint64),
            callee=np.array(
                [functions[row.callee] if row.callee else NO_CALLEE for row in entries], np.int32
            ),
            count=exact([row.calls for row in entries]),
            costs=exact([row.costs for row in entries]),
        )
        self.add_rows(rows, functions.things, files.things)

    def add_rows(self, rows: Rows, functions: Iterable[Function], files: Iterable[str]) -> None:
        """Add rows whose indices refer to `functions` and `files`.

        Nothing that a shallow copy of the profile shares is changed.
        """
        if not rows:
            return
        all_functions, all_files = Numbering(self.functions), Numbering(self.files)
        rows = rows.renumbered(all_functions.column(functions), all_files.column(files))
        self.rows = (self.rows + rows).merged()
        self.functions, self.files = all_functions.things, all_files.things

    def named(self, costs: Iterable[int]) -> dict[str, int]:
        """Return a list of costs as a dictionary by event."""
        return dict(zip(self.events, costs, strict=True))

    def summed(self, rows: Iterable[list[int]]) -> dict[str, int]:
        """Add up lists of costs, and return the sum for each event."""
        cost_lists = list(rows)
        if not cost_lists:
            return dict.fromkeys(self.events, 0)
        if len(cost_lists) == 1:  # This is the usual case, and worth a short cut.
            return self.named(cost_lists[0])
        return self.named(map(sum, zip(*cost_lists, strict=True)))

    def totals(self) -> dict[str, int]:
        """Return the whole run's cost for each event, including that of unlisted functions."""
        cost_lists = list(self.self_costs.values())
        if self.unlisted:
            cost_lists.append(self.unlisted)
        return self.summed(cost_lists)

    def total(self, event: str) -> int:
        """Return the whole run's cost for one event, including that of unlisted functions."""
        event_index = self.events.index(event)
        unlisted = self.unlisted[event_index] if self.unlisted else 0
        return sum(map(itemgetter(event_index), self.self_costs.values())) + unlisted

    def absorb(self, other: "Profile") -> None:
        """Add another part or process of the same run, matching events by name."""
        for event in other.events:
            if event not in self.events:
                self.derive(event, {})
        indices = [other.events.index(event) if event in other.events else None for event in self.events]

        def reorder(costs: list[int]) -> list[int]:
            return [0 if index is None else costs[index] for index in indices]

        for function, costs in other.self_costs.items():
            accumulate(self.self_costs, function, reorder(costs))
        for stack, costs in other.stacks.items():
            accumulate(self.stacks, stack, reorder(costs))
        self.add_rows(other.rows.with_converted_costs(reorder), other.functions, other.files)

    def derive(self, event: str, weights: Mapping[str, int]) -> None:
        """Add an event that is a weighted sum of others."""
        terms = [(self.events.index(name), weight) for name, weight in weights.items()]

        def append_derived(costs: list[int]) -> list[int]:
            costs.append(sum([costs[index] * weight for index, weight in terms]))
            return costs

        self.rows = self.rows.with_converted_costs(append_derived)
        self.events.append(event)
        self._fit_empty_rows()
        for costs in chain(self.self_costs.values(), self.stacks.values()):
            append_derived(costs)
        if self.unlisted:
            append_derived(self.unlisted)

    def add_zero_cost_functions(self) -> None:
        """Give a self cost of zero to the functions that only appear in calls or stacks."""
        calls = self.rows[self.rows.is_call]
        in_calls = map(self.functions.__getitem__, np.union1d(calls.function, calls.callee).tolist())
        for function in chain(in_calls, *self.stacks):
            if function not in self.self_costs:
                self.self_costs[function] = [0] * len(self.events)

    def estimate_cycles(self) -> None:
        """Add estimated cycles, if the caches were simulated."""
        if CYCLES not in self.events and set(CYCLE_WEIGHTS) <= set(self.events):
            self.derive(CYCLES, CYCLE_WEIGHTS)


@dataclass(slots=True)
class Column:
    """Names a run in a table. One without a profile is a gap, such as a commit that did not build."""

    name: str
    profile: Profile | None


def accumulate(table: dict[Key, list[int]], key: Key, costs: list[int]) -> None:
    """Add `costs` to those under `key`. The table never shares a list with the caller."""
    previous = table.get(key)
    table[key] = list(map(add, previous, costs)) if previous else costs.copy()
