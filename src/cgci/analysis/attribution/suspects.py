"""Choose the routines that can be blamed. All other cost is charged to the suspects above it."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from cgci.analysis import graphs
from cgci.analysis.attribution import ledger
from cgci.analysis.attribution.edits import Edit, Edits
from cgci.analysis.attribution.reasons import by_calls_alone
from cgci.analysis.attribution.traces import Routine, Trace
from cgci.model.lanes import lane


@dataclass
class Suspects:
    routines: set[Routine]
    edited: dict[Routine, Edit]
    look_edited: set[Routine]  # a guess, where there is no diff
    callees: dict[Routine, set[Routine]]


def choose(base: Trace, head: Trace, column: int, edits: Edits | None) -> Suspects:
    """Only a routine that ran on both sides has a cost to compare. Of those, one is cleared if it is just
    called more or less often, or if it is untouched and works for one that was edited."""
    base_lines, head_lines = base.lines, head.lines
    on_both = base_lines.keys() & head_lines.keys()
    callees: dict[Routine, set[Routine]] = defaultdict(set)
    for trace in (base, head):
        for caller, callee in trace.calls:
            if caller:
                callees[caller].add(callee)
    if not any(piece.calls for piece in base.pieces):  # there is nobody to pass a cost to
        return Suspects({*base_lines, *head_lines}, {}, set(), callees)

    edited, look_edited = {}, set()
    for routine in on_both:
        if not edits:
            look_edited.update(
                [routine] if _has_other_lines(base_lines[routine], head_lines[routine]) else []
            )
        elif edit := edits.to(routine.file, base_lines[routine], head_lines[routine]):
            edited[routine] = edit
    helpers = graphs.reachable(callees, (routine for routine, edit in edited.items() if edit.ran))
    helpers.update(*(callees[routine] for routine in edited))
    busier = _merely_busier(base, head, column, on_both)
    # Being edited too does not make a function answer for how often another edited one calls it.
    driven = {
        callee
        for caller, edit in edited.items()
        if edit.ran and caller not in busier
        for callee in callees[caller]
    }
    suspects = Suspects(
        (on_both - helpers - busier) | (edited.keys() - (busier & driven)), edited, look_edited, callees
    )
    if edits:
        _add_newcomers(suspects, base, head, column, edits)
    return suspects


def _add_newcomers(suspects: Suspects, base: Trace, head: Trace, column: int, edits: Edits) -> None:
    """A new function is the cause if it costs about what its caller gained. If it costs far more, it took
    over work from elsewhere, and only the caller shows the balance."""
    new = {
        r: edit for r in head.lines.keys() - base.lines.keys() if (edit := edits.adds(r.file, head.lines[r]))
    }
    while new:
        before, after = (ledger.charge(trace, suspects.routines, [column]) for trace in (base, head))
        gains, parts = after.totals(column), Counter[tuple[Routine, str]]()
        gains.subtract(before.totals(column))
        for (suspect, _, part), costs in after.costs.items():
            parts[suspect, part] += lane(costs, column)
        found = {
            callee
            for caller in suspects.routines
            for callee in suspects.callees[caller] & new.keys()
            if 0 < 0.8 * gains[caller] <= parts[caller, callee.name] <= 1.25 * gains[caller]
        }
        if not found:
            return
        suspects.routines |= found
        suspects.edited |= {routine: new.pop(routine) for routine in found}


def _merely_busier(base: Trace, head: Trace, column: int, routines: set[Routine]) -> set[Routine]:
    calls = {r: (base.entries.get(r), head.entries.get(r)) for r in routines}
    if not (recounted := [r for r, (old, new) in calls.items() if old and new and old != new]):
        return set()
    before, after = (ledger.charge(trace, routines, [column]).totals(column) for trace in (base, head))
    busier = {r for r in recounted if by_calls_alone(before[r], after[r], *calls[r])}
    # An inlined copy has no count of its own. Its caller's tells.
    hosts: dict[Routine, set[Routine | None]] = defaultdict(set)
    for trace in (base, head):
        for host, *inlined in trace.nested:
            for step in inlined:
                hosts[step.routine].add(host.routine)
    return busier | {routine for routine, found in hosts.items() if found <= busier}


def _has_other_lines(before: set[int], after: set[int]) -> bool:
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
