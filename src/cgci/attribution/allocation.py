"""Charge every cost to the nearest suspect on the call stack."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from cgci.attribution.source_profile import InlinePath, SourceFunction, SourceProfile
from cgci.model.arrays import Array, exact, iter_rows, sums_by
from cgci.model.profile import Function
from cgci.model.rows import NO_CALLEE
from cgci.model.sides import Sides
from cgci.profiles import graphs, names

OWN_CODE = ""  # in place of a part's name


class Charge(NamedTuple):
    """Holds a cost that is charged to one line of a suspect."""

    line: int
    part: str  # what the suspect calls there, inlined or not, or OWN_CODE
    costs: dict[int, int]  # by column
    calls: int | None  # None for an inlined part, whose calls cannot be counted


class CostAllocation:
    """Divides one side's cost among the suspects. Cost with none above it, such as start-up, is left out.

    The owner of some code is the innermost suspect on its inline path. A symbol that has code with no owner
    is a pass-through function: it shares that code's cost among its callers, by their calls' inclusive cost.
    That is exact unless a suspect lies below it too, as with a callback. A cycle passes its cost up as one,
    so nothing is counted twice."""

    def __init__(
        self, profile: SourceProfile, suspects: Collection[SourceFunction], columns: Iterable[int]
    ) -> None:
        self._profile, rows = profile, profile.rows
        self._path_owners = [_innermost_suspect(path, suspects) for path in profile.paths]
        self._has_owner = np.array([owner is not None for owner in self._path_owners], bool)[
            profile.row_paths
        ]
        self._is_pass_through = np.zeros(len(profile.symbols), bool)
        self._is_pass_through[rows.function[~self._has_owner]] = True

        calls = np.flatnonzero(rows.is_call & self._is_pass_through[rows.callee])
        cycles = self._number_cycles(calls[~self._has_owner[calls]])
        leaves_cycle = cycles[rows.function[calls]] != cycles[rows.callee[calls]]
        calls = calls[self._has_owner[calls] | leaves_cycle]
        calls = calls[np.argsort(cycles[rows.callee[calls]], kind="stable")]
        self._row_charges = {
            column: self._allocate(rows.costs[:, column], cycles, calls) for column in columns
        }

    def totals(self, column: int) -> Counter[SourceFunction]:
        """Return the cost that is charged to each suspect."""
        return self._profile.totals_by_owner(self._row_charges[column], self._path_owners)

    def charges(self, suspect: SourceFunction) -> Iterator[Charge]:
        """Yield what is charged to a suspect, row by row."""
        profile = self._profile
        for path, rows in profile.paths_through(suspect):
            if not len(rows) or self._path_owners[profile.row_paths[rows[0]]] != suspect:
                continue
            for row_line, callee, count, *costs in iter_rows(
                profile.rows.line[rows],
                profile.rows.callee[rows],
                profile.rows.count[rows],
                *(charges[rows] for charges in self._row_charges.values()),
            ):
                if callee != NO_CALLEE and not self._is_pass_through[callee]:
                    continue
                line, part = _line_and_inlined_part(path, row_line, suspect)
                if callee == NO_CALLEE:
                    calls = None if part else 0
                elif part or profile.symbol_functions[callee] == suspect:
                    calls = 0  # The call is an inlined part's, or is recursive.
                else:
                    part, calls = self._callee_name(callee), count
                yield Charge(line, part, dict(zip(self._row_charges, costs, strict=True)), calls)

    def _callee_name(self, symbol: int) -> str:
        function = self._profile.symbol_functions[symbol]
        return function.name if function else _library_name(self._profile.symbols[symbol])

    def _number_cycles(self, calls: Array) -> Array:
        """Return a number for each symbol, which the members of a cycle of these calls share.

        Along the calls, callees have the lower numbers. All are below twice the number of symbols."""
        rows, symbol_count = self._profile.rows, len(self._profile.symbols)
        callees = defaultdict(list)
        for caller, callee in iter_rows(rows.function[calls], rows.callee[calls]):
            callees[caller].append(callee)
        members, member_numbers = [], []
        for number, cycle in enumerate(graphs.components_callees_first(callees), start=symbol_count):
            for symbol in cycle:
                members.append(symbol)
                member_numbers.append(number)
        numbers = np.arange(symbol_count)
        numbers[members] = member_numbers
        return numbers

    def _allocate(self, costs: Array, cycles: Array, calls: Array) -> Array:
        """Return each row's charge to its owner: its self cost, or for a call its share of the callee's.

        `calls` are the rows that call pass-through functions, deepest callee first. So a function has all
        of its callees' cost before it shares out its own. With the suspects `parse` and `emit`:

            malloc has 90 to pass up      calls: from parse, costing 30; from strdup, costing 60
              parse is charged 30, and strdup's own 20 becomes 80
            strdup has 80 to pass up      calls: from parse, costing 20; from emit, costing 60
              parse is charged 20 more, and emit 60

        Each share is taken from what is left, so that rounding loses nothing."""
        rows, cycle_count = self._profile.rows, 2 * len(cycles)
        is_unowned_cost = rows.is_self_cost & ~self._has_owner
        to_pass_up = sums_by(
            cycles[rows.function[is_unowned_cost]], costs[is_unowned_cost], cycle_count
        ).tolist()
        callers, callees = cycles[rows.function[calls]], cycles[rows.callee[calls]]
        weights, call_has_owner = costs[calls], self._has_owner[calls]
        weight_left = sums_by(callees, weights, cycle_count).tolist()
        owned_shares = []
        for caller, callee, weight, has_owner in iter_rows(callers, callees, weights, call_has_owner):
            share = to_pass_up[callee] * weight // weight_left[callee] if weight_left[callee] else 0
            to_pass_up[callee] -= share
            weight_left[callee] -= weight
            if has_owner:
                owned_shares.append(share)
            else:
                to_pass_up[caller] += share
        call_charges = exact(owned_shares)
        self_charges = np.where(rows.is_self_cost & self._has_owner, costs, 0)
        charges: Array = self_charges.astype(np.result_type(costs, call_charges), copy=False)
        charges[calls[call_has_owner]] = call_charges
        return charges


def deltas(allocations: Sides[CostAllocation], column: int) -> Counter[SourceFunction]:
    """Return how much more is charged to each suspect on head than on base."""
    changes = allocations.head.totals(column)
    changes.subtract(allocations.base.totals(column))
    return changes


def _innermost_suspect(path: InlinePath, suspects: Collection[SourceFunction]) -> SourceFunction | None:
    if path.function in suspects:
        return path.function
    return next((frame.function for frame in reversed(path.outer) if frame.function in suspects), None)


def _line_and_inlined_part(path: InlinePath, line: int, suspect: SourceFunction) -> tuple[int, str]:
    """Return the suspect's line on a path that ends at `line`, and the name of what is inlined there."""
    part = names.as_called(names.shorten(names.fold(path.library))) if path.library else OWN_CODE
    for frame in reversed(path.frames(line)):
        if frame.function == suspect:
            break
        part = frame.function.name
    return frame.line, part


def _library_name(symbol: Function) -> str:
    """Return the name by which source calls a library's symbol, or for an unnamed one its binary's name."""
    name = names.shorten(names.fold(symbol.name))
    if name == names.UNNAMED:
        return names.object_name(symbol.object) or name
    return names.as_called(name)
