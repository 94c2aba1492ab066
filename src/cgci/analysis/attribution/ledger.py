"""Charge every cost to the nearest suspect on the call stack."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cache

from cgci.analysis import graphs, names
from cgci.analysis.attribution.traces import Piece, Routine, Trace
from cgci.model.lanes import LANE, LANE_MASK, lane
from cgci.model.profile import Function

OWN_CODE = ""


# A suspect, its line, and the part: what it calls there, inlined or not, or OWN_CODE.
Entry = tuple[Routine, int, str]
_Payers = list[tuple[Entry | None, Function, int]]  # each call's entry if it has one, symbol and packed costs


@dataclass
class Ledger:
    """Costs are packed, and are whole only in the columns that were charged."""

    costs: dict[Entry, int] = field(default_factory=lambda: defaultdict(int))
    # More of the suspects' own code, by position. Few are ever looked at so closely as to need entries.
    lines: list[tuple[Routine, dict[int, int]]] = field(default_factory=list)
    calls: dict[Entry, int] = field(default_factory=lambda: defaultdict(int))
    inlined: set[Entry] = field(default_factory=set)  # their calls cannot be counted

    def totals(self, column: int) -> Counter[Routine]:
        totals: dict[Routine, int] = defaultdict(int)
        for (suspect, _, _), costs in self.costs.items():
            totals[suspect] += costs
        for suspect, lines in self.lines:
            totals[suspect] += sum(lines.values())
        return Counter({suspect: lane(costs, column) for suspect, costs in totals.items()})

    def entries(self, routine: Routine) -> dict[Entry, int]:
        found = {entry: costs for entry, costs in self.costs.items() if entry[0] == routine}
        for suspect, lines in self.lines:
            if suspect == routine:
                for position, costs in lines.items():
                    entry = routine, position & LANE_MASK, OWN_CODE
                    found[entry] = found.get(entry, 0) + costs
        return found


def charge(trace: Trace, suspects: Collection[Routine], columns: Iterable[int]) -> Ledger:
    """Cost with no suspect above it, such as start-up, is left out.

    A function shares out what it owes among its callers by their calls' inclusive cost. That is exact unless
    a suspect lies below it too, as with a callback. A cycle owes as one, so nothing is counted twice."""
    ledger = Ledger()
    if not suspects:
        return ledger
    owed: dict[Function, int] = defaultdict(int)
    passes_up: dict[Function, list[Function]] = defaultdict(list)
    calling: list[tuple[Piece, Entry | None]] = []
    for piece in trace.pieces:
        entry = _entry(piece, suspects) if piece.steps else None
        if piece.calls:
            calling.append((piece, entry))
        if not entry:
            passes_up[piece.symbol] += [callee for _, callee in piece.calls]
            if piece.own:
                owed[piece.symbol] += sum(piece.own.values())
        elif piece.own and piece.by_line:
            ledger.lines.append((entry[0], piece.own))
        elif piece.own:
            ledger.costs[entry] += sum(piece.own.values())
            if entry[2]:
                ledger.inlined.add(entry)

    callers = _callers(trace, calling, passes_up.keys(), ledger)
    cycles = [
        (cycle, _payers(cycle, callers))
        for cycle in graphs.cycles_callees_first(passes_up)
        if cycle[0] in callers or len(cycle) > 1
    ]
    for column in columns:
        _settle(cycles, {symbol: lane(costs, column) for symbol, costs in owed.items()}, column, ledger)
    return ledger


def _callers(
    trace: Trace, calling: list[tuple[Piece, Entry | None]], debtors: Collection[Function], ledger: Ledger
) -> dict[Function, _Payers]:
    """The calls to each debtor. Those that suspects make are counted in the ledger."""
    callers: dict[Function, _Payers] = defaultdict(list)
    for piece, entry in calling:
        for (position, callee), packed in piece.calls.items():
            if callee not in debtors:
                continue
            payer = entry
            if entry and not entry[2]:
                suspect, called = entry[0], trace.routines.get(callee)
                line = position & LANE_MASK if piece.by_line else entry[1]
                if called == suspect:
                    payer = suspect, line, OWN_CODE
                else:
                    payer = suspect, line, called.name if called else _library_name(callee)
                    ledger.calls[payer] += packed & LANE_MASK
            callers[callee].append((payer, piece.symbol, packed))
    return callers


def _payers(cycle: list[Function], callers: dict[Function, _Payers]) -> _Payers:
    members = set(cycle)
    return [call for symbol in cycle for call in callers.get(symbol, ()) if call[0] or call[1] not in members]


def _settle(
    cycles: list[tuple[list[Function], _Payers]], owed: dict[Function, int], column: int, ledger: Ledger
) -> None:
    for cycle, payers in cycles:
        if not (debts := [owed.pop(symbol) for symbol in cycle if symbol in owed]):
            continue
        weights = [lane(packed >> LANE, column) for _, _, packed in payers]
        debt, left = sum(debts), sum(weights)
        for (entry, symbol, _), weight in zip(payers, weights, strict=True):
            share = debt * weight // left if left else 0
            debt -= share
            left -= weight
            if entry:
                ledger.costs[entry] += share << LANE * column
            else:
                owed[symbol] = owed.get(symbol, 0) + share


def _entry(piece: Piece, suspects: Collection[Routine]) -> Entry | None:
    below = names.as_called(names.shorten(names.fold(piece.library))) if piece.library else OWN_CODE
    for routine, line in reversed(piece.steps):
        if routine in suspects:
            return routine, line, below
        below = routine.name
    return None


@cache
def _library_name(function: Function) -> str:
    name = names.shorten(names.fold(function.name))
    return names.object_name(function.object) or name if name == names.UNNAMED else names.as_called(name)
