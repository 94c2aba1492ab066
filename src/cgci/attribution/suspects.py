"""Choose the functions that can be blamed. All other cost is charged to the suspects above it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache

from cgci.attribution import allocation
from cgci.attribution.allocation import CostAllocation
from cgci.attribution.edits import Edit, Edits
from cgci.attribution.reasons import is_explained_by_calls
from cgci.attribution.source_profile import SourceFunction, SourceProfile
from cgci.model.sides import Sides
from cgci.profiles import graphs

# A new function explains its caller's gain if its cost is between these multiples of the gain.
_LEAST_COST_PER_GAIN, _MOST_COST_PER_GAIN = 0.8, 1.25
# Comparing every line with every other is quadratic, so about this many of a function's lines are used.
_LINES_SAMPLED = 40
_COMMON_SHIFTS_TRIED = 5


@dataclass
class Suspects:
    """Holds the functions that can be blamed, and what was learnt in choosing them."""

    functions: set[SourceFunction]
    edited: dict[SourceFunction, Edit]  # which may include functions that are no suspects
    callees: Callable[[SourceFunction], set[SourceFunction]]  # on either side


def choose(profiles: Sides[SourceProfile], column: int, edits: Edits | None) -> Suspects:
    """Return the suspects for the change in one column of costs.

    Only a function that ran on both sides has a cost to compare. Of those, one is cleared if it is just
    called more or less often, or if it is untouched and works for one that was edited."""
    base, head = profiles
    callees = cache(lambda function: base.callees(function) | head.callees(function))
    if not base.rows.is_call.any():  # There is no caller to pass a cost to.
        return Suspects(base.ran | head.ran, {}, callees)

    on_both = base.ran & head.ran
    edited = _find_edited(profiles, on_both, edits) if edits else {}
    ran_an_edit = {function for function, edit in edited.items() if edit.ran}
    working_for_edited = graphs.reachable(callees, ran_an_edit)
    for function in edited:
        working_for_edited |= callees(function)
    called_differently = _only_called_differently(profiles, column, on_both)
    # Being edited too does not make a function answer for how often another edited one calls it.
    called_by_edited = {callee for caller in ran_an_edit - called_differently for callee in callees(caller)}

    untouched_suspects = on_both - working_for_edited - called_differently
    edited_suspects = edited.keys() - (called_differently & called_by_edited)
    suspects = Suspects(untouched_suspects | edited_suspects, edited, callees)
    if edits:
        _add_new_functions(suspects, profiles, column, edits)
    return suspects


def ran_different_lines(base_lines: set[int], head_lines: set[int]) -> bool:
    """Guess from the lines that ran whether a function was edited.

    An untouched function keeps its shape wherever it moves, though more or less of it may run. So lines
    {10, 11, 14} and {20, 21, 24, 25} are one function moved by 10, but {20, 22, 25} are an edited one."""
    if not base_lines or not head_lines or _is_either_a_subset(base_lines, head_lines):
        return False
    base_sample, head_sample = _sample_lines(base_lines), _sample_lines(head_lines)
    shift_counts = Counter(new - old for old in base_sample for new in head_sample)
    likely_shifts = {
        min(head_lines) - min(base_lines),
        max(head_lines) - max(base_lines),
        *(shift for shift, _ in shift_counts.most_common(_COMMON_SHIFTS_TRIED)),
    }
    shifted = ({line + shift for line in base_lines} for shift in likely_shifts)
    return not any(_is_either_a_subset(lines, head_lines) for lines in shifted)


def _is_either_a_subset(first: set[int], second: set[int]) -> bool:
    return first <= second or second <= first


def _sample_lines(lines: set[int]) -> list[int]:
    return sorted(lines)[:: max(1, len(lines) // _LINES_SAMPLED)]


def _find_edited(
    profiles: Sides[SourceProfile], functions: set[SourceFunction], edits: Edits
) -> dict[SourceFunction, Edit]:
    edited = {}
    for function in functions:
        base_lines, head_lines = profiles.base.lines(function), profiles.head.lines(function)
        if edit := edits.find_edit(function, base_lines=base_lines, head_lines=head_lines):
            edited[function] = edit
    return edited


def _add_new_functions(suspects: Suspects, profiles: Sides[SourceProfile], column: int, edits: Edits) -> None:
    """Make a suspect of each new function that costs about what its caller gained, and then of its callees.

    If it costs far more, it took over work from elsewhere, and only the caller shows the balance."""
    additions = {}
    for function in profiles.head.ran - profiles.base.ran:
        if edit := edits.find_addition(function, profiles.head.lines(function)):
            additions[function] = edit
    while additions:
        explaining = _explaining_a_gain(additions, suspects, profiles, column)
        if not explaining:
            return
        for function in explaining:
            suspects.functions.add(function)
            suspects.edited[function] = additions.pop(function)


def _explaining_a_gain(
    candidates: Collection[SourceFunction], suspects: Suspects, profiles: Sides[SourceProfile], column: int
) -> set[SourceFunction]:
    """Return the candidates that cost about as much as a suspect that calls them gained."""
    allocations = profiles.map(lambda profile: CostAllocation(profile, suspects.functions, [column]))
    gains = allocation.deltas(allocations, column)
    explaining = set()
    for caller in suspects.functions:
        gain = gains[caller]
        for callee in suspects.callees(caller):
            if gain > 0 and callee in candidates:
                charges = allocations.head.charges(caller)
                cost = sum(charge.costs[column] for charge in charges if charge.part == callee.name)
                if _LEAST_COST_PER_GAIN * gain <= cost <= _MOST_COST_PER_GAIN * gain:
                    explaining.add(callee)
    return explaining


def _only_called_differently(
    profiles: Sides[SourceProfile], column: int, functions: set[SourceFunction]
) -> set[SourceFunction]:
    """Return those of the functions whose cost moved mostly because their number of calls did."""
    base_calls, head_calls = profiles.base.call_counts, profiles.head.call_counts
    recounted = [
        function
        for function, calls in base_calls.items()
        if head_calls.get(function, calls) != calls and function in functions
    ]
    if not recounted:
        return set()
    costs = profiles.map(lambda profile: CostAllocation(profile, functions, [column]).totals(column))
    called_differently = {
        function
        for function in recounted
        if is_explained_by_calls(
            costs=Sides(costs.base[function], costs.head[function]),
            calls=Sides(base_calls[function], head_calls[function]),
        )
    }
    # An inlined copy has no count of its own, so it goes by the functions that it is inlined into.
    hosts = defaultdict(set)
    for path in (*profiles.base.inlined_paths, *profiles.head.inlined_paths):
        host, *inlined = path.functions
        for function in inlined:
            hosts[function].add(host)
    return called_differently | {function for function in hosts if hosts[function] <= called_differently}
