"""Charge every cost to the nearest suspect on the call stack."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from cgci.attribution.traces import Route, Routine, Trace
from cgci.model.arrays import Array, across, exact, sums_by
from cgci.model.profile import Function
from cgci.model.rows import OWN
from cgci.profiles import graphs, names

OWN_CODE = ""


class Charge(NamedTuple):
    line: int  # of the suspect
    part: str  # what it calls there, inlined or not, or OWN_CODE
    costs: dict[int, int]  # by column
    calls: int | None  # those to an inlined part cannot be counted


class Ledger:
    """Cost with no suspect above it, such as start-up, is left out.

    A symbol with code that is no suspect's is a debtor. It shares out what it owes among its callers by their
    calls' inclusive cost. That is exact unless a suspect lies below it too, as with a callback. A cycle owes
    as one, so nothing is counted twice."""

    def __init__(self, trace: Trace, suspects: Collection[Routine], columns: Iterable[int]) -> None:
        self._trace, rows = trace, trace.rows
        self._payers = [_nearest(route, suspects) for route in trace.routes]
        self._is_charged = np.array([payer is not None for payer in self._payers], bool)[trace.route]
        self._is_debtor = np.zeros(len(trace.symbols), bool)
        self._is_debtor[rows.function[~self._is_charged]] = True
        calls = np.flatnonzero(rows.is_call & self._is_debtor[rows.callee])
        cycle = self._cycles(calls[~self._is_charged[calls]])
        calls = calls[self._is_charged[calls] | (cycle[rows.function[calls]] != cycle[rows.callee[calls]])]
        calls = calls[np.argsort(cycle[rows.callee[calls]], kind="stable")]
        self._amounts = {column: self._settle(rows.costs[:, column], cycle, calls) for column in columns}

    def totals(self, column: int) -> Counter[Routine]:
        return self._trace.totals(self._amounts[column], self._payers)

    def charges(self, suspect: Routine) -> Iterator[Charge]:
        trace = self._trace
        for route, at in trace.passing(suspect):
            if not len(at) or self._payers[trace.route[at[0]]] != suspect:
                continue
            columns = trace.rows.line[at], trace.rows.callee[at], trace.rows.count[at]
            for line, callee, calls, *costs in across(
                *columns, *(each[at] for each in self._amounts.values())
            ):
                line, part = _place(route, line, suspect)
                if callee == OWN:
                    calls = None if part else 0
                elif not self._is_debtor[callee]:
                    continue
                elif part or (called := trace.routines[callee]) == suspect:
                    calls = 0
                else:
                    part = called.name if called else _library_name(trace.symbols[callee])
                yield Charge(line, part, dict(zip(self._amounts, costs, strict=True)), calls)

    def _cycles(self, passing_up: Array) -> Array:
        """A number for each symbol, which a cycle shares. Along these calls, callees come first."""
        rows, size = self._trace.rows, len(self._trace.symbols)
        callees = defaultdict(list)
        for caller, callee in across(rows.function[passing_up], rows.callee[passing_up]):
            callees[caller].append(callee)
        cycles, numbers = graphs.cycles_callees_first(callees), np.arange(size)
        numbers[[symbol for cycle in cycles for symbol in cycle]] = [
            size + at for at, cycle in enumerate(cycles) for _ in cycle
        ]
        return numbers

    def _settle(self, costs: Array, cycle: Array, calls: Array) -> Array:
        """What each row is charged."""
        rows, size = self._trace.rows, 2 * len(cycle)
        owed = rows.is_own & ~self._is_charged
        debts = sums_by(cycle[rows.function[owed]], costs[owed], size).tolist()
        debtors, weights, is_charged = cycle[rows.callee[calls]], costs[calls], self._is_charged[calls]
        left, shares = sums_by(debtors, weights, size).tolist(), []
        for debtor, payer, weight, is_final in across(
            debtors, cycle[rows.function[calls]], weights, is_charged
        ):
            share = debts[debtor] * weight // left[debtor] if left[debtor] else 0
            debts[debtor] -= share
            left[debtor] -= weight
            if is_final:
                shares.append(share)
            else:
                debts[payer] += share
        paid = exact(shares)
        amounts: Array = (costs * (rows.is_own & self._is_charged)).astype(
            np.result_type(costs, paid), copy=False
        )
        amounts[calls[is_charged]] = paid
        return amounts


def _nearest(route: Route, suspects: Collection[Routine]) -> Routine | None:
    if route.routine in suspects:
        return route.routine
    return next((step.routine for step in reversed(route.outer) if step.routine in suspects), None)


def _place(route: Route, line: int, suspect: Routine) -> tuple[int, str]:
    """The suspect's line on this route, and what is inlined there."""
    part = names.as_called(names.shorten(names.fold(route.library))) if route.library else OWN_CODE
    for step in reversed(route.steps(line)):
        if step.routine == suspect:
            break
        part = step.routine.name
    return step.line, part


def _library_name(function: Function) -> str:
    name = names.shorten(names.fold(function.name))
    return names.object_name(function.object) or name if name == names.UNNAMED else names.as_called(name)
