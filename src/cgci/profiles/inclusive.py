"""Works out who calls whom, and inclusive costs that count recursion once.

Functions are numbers here, which the caller chooses. Several of a profile's spellings may share a number.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import add
from typing import Any

import numpy as np

from cgci.model.arrays import Array, Groups, Numbering, iter_rows
from cgci.model.profile import Function, Profile, accumulate
from cgci.model.rows import Rows
from cgci.profiles import graphs

Numbers = dict[Function, int]  # the function's number for each spelling in one profile
Edge = tuple[int, int]  # a caller and a callee

_UNNUMBERED = -1
# Callgrind spells a function `f'2` while an outer call to it is still running.
_NESTED = re.compile(r"'\d+(?='|$)")


@dataclass
class GraphCosts:
    """Holds one profile's costs for the functions and edges of a call graph."""

    own: dict[int, list[int]] = field(default_factory=dict)  # self costs
    inclusive: dict[int, list[int]] = field(default_factory=dict)
    # Recursion leaves only an upper bound on the inclusive cost of these functions.
    at_most: set[int] = field(default_factory=set)
    # These leave out calls made inside another call to the same callee. An edge with only those has no entry.
    costs: dict[Edge, list[int]] = field(default_factory=dict)
    counts: Counter[Edge] = field(default_factory=Counter)  # the number of calls
    edges: set[Edge] = field(default_factory=set)


class CallGraph:
    """Joins the calls of several profiles into one graph. `flows` has each profile's costs in it."""

    def __init__(self, profiles: Sequence[Profile], numbers: Sequence[Numbers]) -> None:
        self.events = profiles[0].events
        self.is_sampled = all(profile.stacks for profile in profiles)
        read_costs = _costs_from_stacks if self.is_sampled else _costs_from_calls
        self.costs_by_profile = [read_costs(*numbered) for numbered in zip(profiles, numbers, strict=True)]
        self.edges = sorted({edge for flow in self.costs_by_profile for edge in flow.edges})
        self.callees: dict[int, list[int]] = {
            function: [] for flow in self.costs_by_profile for function in flow.own
        }
        for caller, callee in self.edges:
            self.callees[caller].append(callee)
        # Cycles are found over all the profiles together, so that their flame graphs have one shape.
        components = graphs.components_callees_first(self.callees)
        self.cycles = [members for members in components if len(members) > 1]
        # A component is known by its first member.
        self.component = {function: members[0] for members in components for function in members}
        if not self.is_sampled:
            for flow, profile, profile_numbers in zip(self.costs_by_profile, profiles, numbers, strict=True):
                self._add_inclusive_costs(flow, profile, profile_numbers)

    @staticmethod
    def is_available(profiles: Sequence[Profile]) -> bool:
        """Return whether the profiles hold a whole call graph. A report with a cut-off has only a part."""
        if any(profile.unlisted is not None for profile in profiles):
            return False
        return all(profile.stacks for profile in profiles) or all(profile.has_calls for profile in profiles)

    def leads_back(self, callees: set[int], callers: set[int]) -> bool:
        """Return whether a chain of calls leads from any of the callees back to any of their callers."""
        if len(callers) == 1:  # This is the usual case, and it needs no walk.
            (caller,) = callers
            return any(self.component[caller] == self.component[callee] for callee in callees)
        return not callers.isdisjoint(graphs.reachable(self.callees.__getitem__, callees))

    def _add_inclusive_costs(self, flow: GraphCosts, profile: Profile, numbers: Numbers) -> None:
        """Fill in the inclusive costs of functions and edges, from the costs of a profile's calls.

        A function costs its self cost plus its calls to others, but in a cycle that counts work twice.
        Say that f calls g, which calls f again, and each of the three does 10 of work:

            f's self cost is 20 and its call to g costs 20, which would make 40, in a run that cost 30.
            If the inner call is spelt f'2, the outer f alone gives the exact cost: 10 + 20.
            Otherwise the cost of the whole cycle, 30, is an upper bound.
        """
        outermost = _outermost_spellings(numbers)
        calls, caller, callee = _numbered_calls(profile, numbers)
        spelling_indices = Numbering(profile.functions)
        enters_outermost = np.isin(calls.callee, spelling_indices.column(outermost.values()))
        function_numbers = (numbers.get(spelling, _UNNUMBERED) for spelling in profile.functions)
        components = np.array([self.component.get(number, _UNNUMBERED) for number in function_numbers])
        leaves_component = components[calls.function] != components[calls.callee]
        calls_another = caller != callee

        calls_by_function = _sums_by_keys(calls.costs, caller, where=calls_another)
        calls_by_component = _sums_by_keys(calls.costs, components[calls.function], where=leaves_component)
        calls_by_spelling = _sums_by_keys(calls.costs, calls.function, where=calls.is_call)
        flow.costs = _sums_by_keys(
            calls.costs, caller, callee, where=calls_another & (leaves_component | enters_outermost)
        )
        zeros = [0] * len(self.events)

        def with_calls(self_costs: Iterable[int], call_sums: dict[Any, list[int]], key: int) -> list[int]:
            return list(map(add, self_costs, call_sums.get((key,), zeros)))

        for function, self_costs in flow.own.items():
            flow.inclusive[function] = with_calls(self_costs, calls_by_function, function)
        for cycle in self.cycles:
            members = [function for function in cycle if function in flow.own]
            cycle_self_costs = profile.summed(flow.own[function] for function in members).values()
            whole_cycle = with_calls(cycle_self_costs, calls_by_component, self.component[cycle[0]])
            for function in members:
                if outer := outermost.get(function):
                    outer_costs = profile.self_costs.get(outer, zeros)
                    flow.inclusive[function] = with_calls(
                        outer_costs, calls_by_spelling, spelling_indices[outer]
                    )
                else:
                    flow.inclusive[function] = list(map(min, flow.inclusive[function], whole_cycle))
                    flow.at_most.add(function)
        _cap_at_totals(flow, profile)


def _self_costs_only(profile: Profile, numbers: Numbers) -> GraphCosts:
    flow = GraphCosts()
    zeros = [0] * len(profile.events)
    for spelling, function in numbers.items():
        accumulate(flow.own, function, profile.self_costs.get(spelling, zeros))
    return flow


def _costs_from_calls(profile: Profile, numbers: Numbers) -> GraphCosts:
    """Return the self costs, edges and counts of calls. Inclusive costs must wait until cycles are known."""
    flow = _self_costs_only(profile, numbers)
    calls, caller, callee = _numbered_calls(profile, numbers)
    is_nested = np.array([bool(_NESTED.search(spelling.name)) for spelling in profile.functions], bool)
    # Entering a part that the compiler split off from the same function is no call.
    is_real_call = (caller != callee) | (calls.function == calls.callee) | is_nested[calls.callee]
    flow.counts.update(_sums_by_keys(calls.count, caller, callee, where=is_real_call))
    flow.edges.update(flow.counts)
    return flow


def _costs_from_stacks(profile: Profile, numbers: Numbers) -> GraphCosts:
    """Return the costs of a sampled profile, in which a stack counts once for each function on it."""
    flow = _self_costs_only(profile, numbers)
    for stack, costs in profile.stacks.items():
        path = [numbers[spelling] for spelling in stack]
        for function in set(path):
            accumulate(flow.inclusive, function, costs)
        entered = {path[0]}
        for caller, callee in pairwise(path):
            flow.edges.add((caller, callee))
            if callee not in entered:
                entered.add(callee)
                accumulate(flow.costs, (caller, callee), costs)
    return flow


def _numbered_calls(profile: Profile, numbers: Numbers) -> tuple[Rows, Array, Array]:
    """Return the profile's rows of calls, the number of each one's caller, and that of its callee."""
    calls = profile.rows[profile.rows.is_call]
    number = np.array([numbers.get(spelling, _UNNUMBERED) for spelling in profile.functions], np.int32)
    return calls, number[calls.function], number[calls.callee]


def _sums_by_keys(values: Array, *keys: Array, where: Array) -> dict[Any, Any]:
    """Add up the values in the rows that the mask `where` selects, by the tuple of each row's keys."""
    keys = tuple(key[where] for key in keys)
    groups = Groups(*keys)
    group_keys = iter_rows(*(key[groups.firsts] for key in keys))
    return dict(zip(group_keys, groups.sums(values[where]).tolist(), strict=True))


def _outermost_spellings(numbers: Numbers) -> dict[int, Function]:
    """Return, for each function that has exactly one, the spelling that never runs inside itself.

    The result is empty for a profiler that does not mark nested calls.
    """
    unmarked: dict[int, list[Function]] = defaultdict(list)
    for spelling, function in numbers.items():
        if not _NESTED.search(spelling.name):
            unmarked[function].append(spelling)
    if sum(map(len, unmarked.values())) == len(numbers):
        return {}
    return {function: spellings[0] for function, spellings in unmarked.items() if len(spellings) == 1}


def _cap_at_totals(flow: GraphCosts, profile: Profile) -> None:
    """Lower any inclusive cost that exceeds the run's total.

    Callgrind charges the last few instructions to the calls in progress, and to no function.
    """
    for event_index, total in enumerate(profile.totals().values()):
        # Memory can be given back, and then a part may well exceed the whole.
        if any(costs[event_index] < 0 for costs in flow.own.values()):
            continue
        for costs in (*flow.inclusive.values(), *flow.costs.values()):
            if costs[event_index] > total:
                costs[event_index] = total
