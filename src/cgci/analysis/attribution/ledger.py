"""Charge every cost to the nearest suspect on the call stack."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from cgci.analysis import graphs, names
from cgci.analysis.attribution.traces import Place, Routine, Trace
from cgci.model.profile import Function, accumulate

OWN_CODE = ""


class Entry(NamedTuple):
    suspect: Routine
    line: int
    part: str  # what the suspect calls there, inlined or not; or OWN_CODE


@dataclass
class Ledger:
    costs: dict[Entry, list[int]] = field(default_factory=dict)
    calls: Counter[Entry] = field(default_factory=Counter)
    inlined: set[Entry] = field(default_factory=set)  # their calls cannot be counted

    def totals(self, column: int) -> Counter[Routine]:
        totals: Counter[Routine] = Counter()
        for entry, costs in self.costs.items():
            totals[entry.suspect] += costs[column]
        return totals


def charge(trace: Trace, suspects: Collection[Routine]) -> Ledger:
    """Cost with no suspect above it, such as start-up, is left out.

    A function shares out what it owes among its callers by their calls' inclusive cost. That is exact unless
    a suspect lies below it too, as with a callback. A cycle owes as one, so nothing is counted twice."""
    ledger = Ledger()
    owed: dict[Function, list[int]] = {}
    for place, costs in trace.costs.items():
        if entry := _entry(place, suspects):
            accumulate(ledger.costs, entry, costs)
            ledger.inlined.update([entry] if entry.part else [])
        else:
            accumulate(owed, place.symbol, costs)

    callers: dict[Function, list[tuple[Entry | Function, list[int]]]] = defaultdict(list)
    passes_up: dict[Function, list[Function]] = {symbol: [] for symbol in owed}
    for (place, callee), inclusive in trace.call_costs.items():
        entry = _entry(place, suspects)
        if not entry:
            passes_up.setdefault(place.symbol, []).append(callee)
        elif not entry.part and trace.routines.get(callee) != entry.suspect:
            entry = entry._replace(
                part=trace.routines[callee].name if callee in trace.routines else _library_name(callee)
            )
            ledger.calls[entry] += trace.call_counts[place, callee]
        callers[callee].append((entry or place.symbol, inclusive))

    for cycle in graphs.cycles_callees_first(passes_up):
        _settle(cycle, owed, callers, ledger)
    return ledger


def _settle(
    cycle: list[Function],
    owed: dict[Function, list[int]],
    callers: dict[Function, list[tuple[Entry | Function, list[int]]]],
    ledger: Ledger,
) -> None:
    debts = [
        sum(column) for column in zip(*(owed.pop(symbol) for symbol in cycle if symbol in owed), strict=True)
    ]
    members = set(cycle)
    payers = [
        (payer, weights) for symbol in cycle for payer, weights in callers[symbol] if payer not in members
    ]
    remaining = [sum(column) for column in zip(*(weights for _, weights in payers), strict=True)]
    for payer, weights in payers if debts else ():
        share = [
            debt * weight // left if left else 0
            for debt, weight, left in zip(debts, weights, remaining, strict=True)
        ]
        debts = [debt - paid for debt, paid in zip(debts, share, strict=True)]
        remaining = [left - weight for left, weight in zip(remaining, weights, strict=True)]
        if isinstance(payer, Entry):
            accumulate(ledger.costs, payer, share)
        else:
            accumulate(owed, payer, share)


def _entry(place: Place, suspects: Collection[Routine]) -> Entry | None:
    below = names.as_called(names.shorten(names.fold(place.library))) if place.library else OWN_CODE
    for routine, line in reversed(place.steps):
        if routine in suspects:
            return Entry(routine, line, below)
        below = routine.name
    return None


def _library_name(function: Function) -> str:
    name = names.shorten(names.fold(function.name))
    return names.object_name(function.object) or name if name == names.UNNAMED else names.as_called(name)
