"""Who calls whom, and inclusive cost that counts recursion once."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import add
from typing import Any

import numpy as np

from cgci.model.arrays import Array, Groups, Numbering, across
from cgci.model.profile import Function, Profile, accumulate
from cgci.model.rows import Rows
from cgci.profiles import graphs

Numbers = dict[Function, int]  # of functions, by one profile's spelling
Edge = tuple[int, int]  # caller, callee

# Callgrind spells a function `f'2` while an outer call to it is still running.
_NESTED = re.compile(r"'\d+(?='|$)")


@dataclass
class Flow:
    """One side's costs."""

    own: dict[int, list[int]] = field(default_factory=dict)
    inclusive: dict[int, list[int]] = field(default_factory=dict)
    at_most: set[int] = field(default_factory=set)  # recursion leaves only an upper bound on these
    # Without calls made inside another call to the same callee. An edge with only those has no entry.
    costs: dict[Edge, list[int]] = field(default_factory=dict)
    counts: Counter[Edge] = field(default_factory=Counter)
    edges: set[Edge] = field(default_factory=set)


class CallGraph:
    def __init__(self, profiles: Sequence[Profile], numbers: Sequence[Numbers]) -> None:
        self.events = profiles[0].events
        self.is_sampled = all(profile.stacks for profile in profiles)
        sides = list(zip(profiles, numbers, strict=True))
        self.flows = [(_sampled if self.is_sampled else _counted)(*side) for side in sides]
        self.edges = sorted({edge for flow in self.flows for edge in flow.edges})
        self.callees: dict[int, list[int]] = {function: [] for flow in self.flows for function in flow.own}
        for caller, callee in self.edges:
            self.callees[caller].append(callee)
        # Over both sides, so that their flame graphs have one shape.
        components = graphs.cycles_callees_first(self.callees)
        self.cycles = [members for members in components if len(members) > 1]
        self.component = {function: members[0] for members in components for function in members}
        if not self.is_sampled:
            for flow, side in zip(self.flows, sides, strict=True):
                self._add_up(flow, *side)

    @staticmethod
    def is_in(profiles: Sequence[Profile]) -> bool:
        """A report with a cut-off has only part of one."""
        is_whole = all(profile.unlisted is None for profile in profiles)
        return is_whole and (all(p.stacks for p in profiles) or all(p.has_calls for p in profiles))

    def leads_back(self, callees: set[int], callers: set[int]) -> bool:
        if len(callers) == 1:  # the usual case, which needs no walk
            return any(self.component[a] == self.component[b] for a in callers for b in callees)
        return not callers.isdisjoint(graphs.reachable(self.callees.__getitem__, callees))

    def _add_up(self, flow: Flow, profile: Profile, numbers: Numbers) -> None:
        outermost, component = _outermost(numbers), self.component
        calls, caller, callee = _calls(profile, numbers)
        spellings = Numbering(profile.functions)
        is_outermost = np.isin(calls.callee, spellings.column(outermost.values()))
        cycle_of = np.array([component.get(numbers.get(f, -1), -1) for f in profile.functions])
        leaves, is_other = cycle_of[calls.function] != cycle_of[calls.callee], caller != callee
        # What each pays for its calls.
        of_function = _sums(calls.costs, is_other, caller)
        of_component = _sums(calls.costs, leaves, cycle_of[calls.function])
        of_spelling = _sums(calls.costs, calls.is_call, calls.function)
        flow.costs = _sums(calls.costs, is_other & (leaves | is_outermost), caller, callee)
        zeros = [0] * len(self.events)

        def with_calls(own: Iterable[int], paid: list[int] | None) -> list[int]:
            return list(map(add, own, paid or zeros))

        flow.inclusive = {f: with_calls(own, of_function.get((f,))) for f, own in flow.own.items()}
        for cycle in self.cycles:
            members = [function for function in cycle if function in flow.own]
            own = profile.summed(flow.own[function] for function in members).values()
            whole_cycle = with_calls(own, of_component.get((component[cycle[0]],)))
            for function in members:
                if outer := outermost.get(function):
                    flow.inclusive[function] = with_calls(
                        profile.self_costs.get(outer, zeros), of_spelling.get((spellings[outer],))
                    )
                else:
                    flow.inclusive[function] = list(map(min, flow.inclusive[function], whole_cycle))
                    flow.at_most.add(function)
        _keep_within_totals(flow, profile)


def _with_self_costs(profile: Profile, numbers: Numbers) -> Flow:
    flow, zeros = Flow(), [0] * len(profile.events)
    for function, number in numbers.items():
        accumulate(flow.own, number, profile.self_costs.get(function, zeros))
    return flow


def _counted(profile: Profile, numbers: Numbers) -> Flow:
    flow = _with_self_costs(profile, numbers)
    calls, caller, callee = _calls(profile, numbers)
    is_nested = np.array([bool(_NESTED.search(function.name)) for function in profile.functions], bool)
    # Entering a part that the compiler split off is no call.
    is_real = (caller != callee) | (calls.function == calls.callee) | is_nested[calls.callee]
    flow.counts.update(_sums(calls.count, is_real, caller, callee))
    flow.edges.update(flow.counts)
    return flow


def _calls(profile: Profile, numbers: Numbers) -> tuple[Rows, Array, Array]:
    """With the numbers of their callers and callees."""
    calls = profile.rows[profile.rows.is_call]
    number = np.array([numbers.get(function, -1) for function in profile.functions], np.int32)
    return calls, number[calls.function], number[calls.callee]


def _sums(values: Array, chosen: Array, *keys: Array) -> dict[Any, Any]:
    """Of the chosen rows, by the tuple of their keys."""
    keys = tuple(key[chosen] for key in keys)
    groups = Groups(*keys)
    sums = groups.sums(values[chosen]).tolist()
    return dict(zip(across(*(key[groups.firsts] for key in keys)), sums, strict=True))


def _sampled(profile: Profile, numbers: Numbers) -> Flow:
    flow = _with_self_costs(profile, numbers)
    for stack, costs in profile.stacks.items():
        path = [numbers[function] for function in stack]
        for function in set(path):
            accumulate(flow.inclusive, function, costs)
        entered = set(path[:1])
        for caller, callee in pairwise(path):
            flow.edges.add((caller, callee))
            if callee not in entered:
                entered.add(callee)
                accumulate(flow.costs, (caller, callee), costs)
    return flow


def _outermost(numbers: Numbers) -> dict[int, Function]:
    """The one spelling of a function that never runs inside itself, where the profiler tells them apart."""
    plain: dict[int, list[Function]] = defaultdict(list)
    for function, number in numbers.items():
        if not _NESTED.search(function.name):
            plain[number].append(function)
    if sum(map(len, plain.values())) == len(numbers):
        return {}
    return {number: spellings[0] for number, spellings in plain.items() if len(spellings) == 1}


def _keep_within_totals(flow: Flow, profile: Profile) -> None:
    """Callgrind charges the last few instructions to the calls in progress, and to no function."""
    for column, total in enumerate(profile.totals().values()):
        # Memory can be given back, and then a part may well exceed the whole.
        if all(costs[column] >= 0 for costs in flow.own.values()):
            for costs in (*flow.inclusive.values(), *flow.costs.values()):
                if costs[column] > total:
                    costs[column] = total
