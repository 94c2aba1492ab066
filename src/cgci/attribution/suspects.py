"""Choose the routines that can be blamed. All other cost is charged to the suspects above it."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from cgci.attribution.edits import Edit, Edits
from cgci.attribution.ledger import Ledger
from cgci.attribution.reasons import by_calls_alone
from cgci.attribution.traces import Routine, Trace
from cgci.profiles import graphs


@dataclass
class Suspects:
    routines: set[Routine]
    edited: dict[Routine, Edit]
    callees: Callable[[Routine], set[Routine]]  # on either side


def choose(base: Trace, head: Trace, column: int, edits: Edits | None) -> Suspects:
    """Only a routine that ran on both sides has a cost to compare. Of those, one is cleared if it is just
    called more or less often, or if it is untouched and works for one that was edited."""
    callees = cache(lambda routine: base.callees(routine) | head.callees(routine))
    if not base.rows.is_call.any():  # there is nobody to pass a cost to
        return Suspects(base.ran | head.ran, {}, callees)

    on_both = base.ran & head.ran
    edited = {r: edit for r in on_both if edits and (edit := edits.to(*r, base.lines(r), head.lines(r)))}
    helpers = graphs.reachable(callees, (routine for routine, edit in edited.items() if edit.ran))
    helpers.update(*(callees(routine) for routine in edited))
    busier = _merely_busier(base, head, column, on_both)
    # Being edited too does not make a function answer for how often another edited one calls it.
    driven = {
        callee
        for caller, edit in edited.items()
        if edit.ran and caller not in busier
        for callee in callees(caller)
    }
    suspects = Suspects((on_both - helpers - busier) | (edited.keys() - (busier & driven)), edited, callees)
    if edits:
        _add_newcomers(suspects, base, head, column, edits)
    return suspects


def _add_newcomers(suspects: Suspects, base: Trace, head: Trace, column: int, edits: Edits) -> None:
    """A new function is the cause if it costs about what its caller gained. If it costs far more, it took
    over work from elsewhere, and only the caller shows the balance."""
    new = {r: edit for r in head.ran - base.ran if (edit := edits.adds(*r, head.lines(r)))}
    while new:
        before, after = (Ledger(trace, suspects.routines, [column]) for trace in (base, head))
        gains = after.totals(column)
        gains.subtract(before.totals(column))
        found = {
            callee
            for caller in suspects.routines
            for callee in suspects.callees(caller) & new.keys()
            for cost in [sum(c.costs[column] for c in after.charges(caller) if c.part == callee.name)]
            if 0 < 0.8 * gains[caller] <= cost <= 1.25 * gains[caller]
        }
        if not found:
            return
        suspects.routines |= found
        suspects.edited |= {routine: new.pop(routine) for routine in found}


def _merely_busier(base: Trace, head: Trace, column: int, routines: set[Routine]) -> set[Routine]:
    old, new = base.entries, head.entries
    if not (recounted := [r for r, calls in old.items() if new.get(r, calls) != calls and r in routines]):
        return set()
    before, after = (Ledger(trace, routines, [column]).totals(column) for trace in (base, head))
    busier = {r for r in recounted if by_calls_alone(before[r], after[r], old[r], new[r])}
    # An inlined copy has no count of its own. Its caller's tells.
    hosts: dict[Routine, set[Routine | None]] = defaultdict(set)
    for trace in (base, head):
        for host, *inlined in (route.path for route in trace.nested):
            for routine in inlined:
                hosts[routine].add(host)
    return busier | {routine for routine, found in hosts.items() if found <= busier}


def has_other_lines(before: set[int], after: set[int]) -> bool:
    """An untouched function keeps its shape wherever it moves, though more or less of it may run."""
    if not before or not after or before <= after or after <= before:
        return False
    ends = [sorted(lines)[:: max(1, len(lines) // 40)] for lines in (before, after)]
    shifts = Counter(new - old for old in ends[0] for new in ends[1])
    likely = {
        min(after) - min(before),
        max(after) - max(before),
        *(shift for shift, _ in shifts.most_common(5)),
    }
    return not any(
        moved <= after or after <= moved for moved in ({line + shift for line in before} for shift in likely)
    )
