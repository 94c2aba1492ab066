"""Who calls whom, and inclusive cost that counts recursion once."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from cgci.analysis import graphs
from cgci.model.profile import Function, Profile, accumulate
from cgci.report.page.catalogue import Numbers
from cgci.report.page.costs import series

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
        self.totals = [list(profile.totals().values()) for profile in profiles]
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
        return is_whole and (all(p.stacks for p in profiles) or all(p.call_costs for p in profiles))

    def leads_back(self, callees: set[int], callers: set[int]) -> bool:
        if len(callers) == 1:  # the usual case, which needs no walk
            return any(self.component[a] == self.component[b] for a in callers for b in callees)
        return not callers.isdisjoint(graphs.reachable(self.callees, callees))

    def _add_up(self, flow: Flow, profile: Profile, numbers: Numbers) -> None:
        outermost = _outermost(numbers)
        flow.inclusive = {function: costs.copy() for function, costs in flow.own.items()}
        of_component: dict[int, list[int]] = {}
        for function, costs in flow.own.items():
            accumulate(of_component, self.component[function], costs)
        of_outermost = {f: profile.self_costs.get(f, [0] * len(self.events)) for f in outermost.values()}
        for (site, called), costs in profile.call_costs.items():
            caller, callee = edge = numbers[site.function], numbers[called]
            leaves = self.component[caller] != self.component[callee]
            if leaves:
                accumulate(of_component, self.component[caller], costs)
            if caller != callee:
                accumulate(flow.inclusive, caller, costs)
                if leaves or outermost.get(callee) == called:
                    accumulate(flow.costs, edge, costs)
            if site.function in of_outermost:
                accumulate(of_outermost, site.function, costs)

        for function in (member for cycle in self.cycles for member in cycle if member in flow.own):
            if function in outermost:
                flow.inclusive[function] = of_outermost[outermost[function]]
            else:
                whole_cycle = of_component[self.component[function]]
                flow.inclusive[function] = list(map(min, flow.inclusive[function], whole_cycle))
                flow.at_most.add(function)
        _keep_within_totals(flow, profile)

    def data(self, functions: int) -> dict[str, object]:
        def by_function(tables: list[dict[int, list[int]]]) -> object:
            return series(self.events, (map(table.get, range(functions)) for table in tables))

        zeros = [0] * len(self.events)
        costs = ([f.costs.get(e) if e in f.edges else zeros for e in self.edges] for f in self.flows)
        return {
            "self": by_function([flow.own for flow in self.flows]),
            "inclusive": by_function([flow.inclusive for flow in self.flows]),
            "atMost": sorted({function for flow in self.flows for function in flow.at_most}),
            "cycles": self.cycles,
            "callers": [caller for caller, _ in self.edges],
            "callees": [callee for _, callee in self.edges],
            "costs": series(self.events, costs),
            "counts": None if self.is_sampled else [[f.counts[e] for e in self.edges] for f in self.flows],
        }


def _with_self_costs(profile: Profile, numbers: Numbers) -> Flow:
    flow, zeros = Flow(), [0] * len(profile.events)
    for function, number in numbers.items():
        accumulate(flow.own, number, profile.self_costs.get(function, zeros))
    return flow


def _counted(profile: Profile, numbers: Numbers) -> Flow:
    flow = _with_self_costs(profile, numbers)
    for call in profile.call_costs:
        caller, callee = edge = numbers[call.site.function], numbers[call.callee]
        # Entering a part that the compiler split off is no call.
        if caller != callee or call.callee == call.site.function or _NESTED.search(call.callee.name):
            flow.edges.add(edge)
            flow.counts[edge] += profile.call_counts.get(call, 0)
    return flow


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
