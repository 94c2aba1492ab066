"""A profile retold in terms of the project's own source functions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, groupby, pairwise
from typing import NamedTuple, Self

import numpy as np

from cgci.model.arrays import Array, Groups, Numbering, across, sums_by
from cgci.model.profile import Function
from cgci.model.rows import Rows


class Routine(NamedTuple):
    """A function as its author wrote it: all its instantiations, clones, closures and inlined copies."""

    file: str
    name: str


class Step(NamedTuple):
    routine: Routine
    line: int


class Route(NamedTuple):
    """How some code is reached from the start of its symbol. Its own line is in each row."""

    routine: Routine | None  # whose code it is; None in a library
    outer: tuple[Step, ...] = ()  # the inlined calls that lead there, outermost first
    library: str = ""  # the library function inlined below it, if any

    @classmethod
    def through(cls, steps: Sequence[Step], library: str) -> Self:
        # A closure or a clone inside its own function is one step, at the inner line.
        *outer, last = (list(run)[-1] for _, run in groupby(steps, lambda step: step.routine))
        return cls(last.routine, tuple(outer), library)

    def steps(self, line: int) -> tuple[Step, ...]:
        return (*self.outer, Step(self.routine, line)) if self.routine else ()

    @property
    def path(self) -> list[Routine]:
        return [step.routine for step in self.steps(0)]


@dataclass
class Trace:
    events: dict[str, int]  # those that matter, with their columns
    symbols: list[Function]  # which the rows refer to by number
    routines: list[Routine | None]  # of each symbol, if it is the project's
    rows: Rows  # a row's line is in its route's routine, or else 0
    routes: list[Route]
    route: Array  # of each row
    spellings: dict[Routine, str]  # whole names

    @cached_property
    def ran(self) -> set[Routine]:
        inner = {route.routine for route in compress(self.routes, self._has_run) if route.routine}
        return inner | {step.routine for route in self.nested for step in route.outer}

    @cached_property
    def nested(self) -> list[Route]:
        """The routes to inlined copies that ran."""
        return [route for route in compress(self.routes, self._has_run) if route.outer]

    def lines(self, routine: Routine) -> set[int]:
        """Those that ran."""
        lines: set[int] = set()
        for route, rows in self.passing(routine):
            if len(own := rows[self.rows.callee[rows] < 0]):
                lines.update(step.line for step in route.outer if step.routine == routine)
                lines.update(self.rows.line[own].tolist() if route.routine == routine else ())
        return lines - {0}

    def callees(self, routine: Routine) -> set[Routine]:
        """Inlined or not."""
        callees: set[Routine] = set()
        for route, rows in self.passing(routine):
            called = set(self.rows.callee[rows].tolist())
            if min(called, default=0) < 0:
                callees.update(inner for outer, inner in pairwise(route.path) if outer == routine)
            if route.routine == routine:
                callees.update(filter(None, (self.routines[symbol] for symbol in called if symbol >= 0)))
        return callees - {routine}

    def callers(self, routines: Collection[Routine]) -> dict[Routine, set[tuple[Routine | None, int]]]:
        """For each of these, every call's routine and count, line by line. An inlined call counts 0."""
        is_wanted = np.array([routine in routines for routine in self.routines], bool)
        chosen = self.rows.is_call & is_wanted[self.rows.callee]
        calls, route = self.rows[chosen], self.route[chosen]
        sites = Groups(calls.function, route, calls.line, calls.callee)
        found: dict[Routine, set[tuple[Routine | None, int]]] = {routine: set() for routine in routines}
        for way, symbol, count in across(
            route[sites.firsts], calls.callee[sites.firsts], sites.sums(calls.count)
        ):
            if (callee := self.routines[symbol]) and callee != (caller := self.routes[way].routine):
                found[callee].add((caller, count))
        for outer, inner in (call for nested in self.nested for call in pairwise(nested.path)):
            if inner in found:
                found[inner].add((outer, 0))
        return found

    def hosts(self, routine: Routine) -> list[Function]:
        """The symbols that hold its code."""
        own = (rows[self.rows.callee[rows] < 0] for _, rows in self.passing(routine))
        return [self.symbols[at] for rows in own for at in set(self.rows.function[rows].tolist())]

    def own_costs(self, column: int) -> Counter[Routine]:
        owners = [route.routine for route in self.routes]
        return self.totals(self.rows.costs[:, column] * self.rows.is_own, owners)

    def totals(self, amounts: Array, owners: Iterable[Routine | None]) -> Counter[Routine]:
        """Given an amount for each row, and an owner for each route."""
        totals: dict[Routine, int] = defaultdict(int)
        for owner, amount in zip(
            owners, sums_by(self.route, amounts, len(self.routes)).tolist(), strict=True
        ):
            if owner:
                totals[owner] += amount
        return Counter(totals)

    @cached_property
    def entries(self) -> dict[Routine, int]:
        """How often each routine was entered, recursion aside. That is unknown once a copy is inlined."""
        numbers, rows = Numbering[Routine | None](), self.rows
        of_symbol = numbers.column(self.routines)
        of_row = numbers.column(route.routine for route in self.routes)[self.route]
        enters = np.flatnonzero(rows.is_call & (of_symbol[rows.callee] != of_row))
        counts = sums_by(of_symbol[rows.callee[enters]], rows.count[enters], len(numbers))
        counts[of_row[rows.is_own & (of_symbol[rows.function] != of_row)]] = 0
        is_nested = np.array([bool(route.outer) for route in self.routes], bool)[self.route] & rows.is_own
        for route, symbol in set(across(self.route[is_nested], rows.function[is_nested])):
            inlined = {step.routine for step in self.routes[route].outer} - {self.routines[symbol]}
            counts[[numbers[routine] for routine in inlined if routine in numbers]] = 0
        return {r: count for r, count in zip(numbers.things, counts.tolist(), strict=True) if r and count}

    def passing(self, routine: Routine) -> Iterator[tuple[Route, Array]]:
        """Each route that leads to or through it, with the numbers of its rows."""
        order, bounds = self._rows_by_route
        for at in self._routes_by_routine.get(routine, ()):
            yield self.routes[at], order[bounds[at] : bounds[at + 1]]

    def renamed(self, renames: Mapping[Routine, Routine]) -> "Trace":
        return self.rewritten(renames, lambda step: renames[step.routine])

    def rewritten(self, routines: Collection[Routine], rewrite: Callable[[Step], Routine]) -> "Trace":
        """With each step in one of `routines` given to another routine."""
        affected = [rows for routine in routines for _, rows in self.passing(routine)]
        if not affected:
            return self
        rows, routes = np.unique(np.concatenate(affected)), Numbering(self.routes)
        keys = self.rows.function[rows], self.route[rows], self.rows.line[rows], self.rows.is_own[rows]
        sites, moved = Groups(*keys), []
        trace = replace(
            self, routines=[*self.routines], route=self.route.copy(), spellings={**self.spellings}
        )
        for symbol, route, line, is_own in across(*(key[sites.firsts] for key in keys)):
            steps = self.routes[route].steps(line)
            new = [Step(rewrite(step), step.line) if step.routine in routines else step for step in steps]
            moved.append(Route.through(new, self.routes[route].library))
            for before, after in zip(steps, new, strict=True) if is_own else ():
                trace.spellings.setdefault(after.routine, self.spellings[before.routine])
                if before.routine == self.routines[symbol]:
                    trace.routines[symbol] = after.routine
        trace.route[rows], trace.routes = sites.spread(routes.column(moved)), routes.things
        return trace

    @cached_property
    def _has_run(self) -> list[int]:
        has_run: list[int] = np.bincount(self.route[self.rows.is_own], minlength=len(self.routes)).tolist()
        return has_run

    @cached_property
    def _rows_by_route(self) -> tuple[Array, Array]:
        sizes = np.bincount(self.route, minlength=len(self.routes))
        return np.argsort(self.route, kind="stable").astype(np.int32), np.append(0, np.cumsum(sizes))

    @cached_property
    def _routes_by_routine(self) -> dict[Routine | None, list[int]]:
        found = defaultdict(list)
        for at, route in enumerate(self.routes):
            for routine in set(route.path) if route.outer else [route.routine]:
                found[routine].append(at)
        return found
