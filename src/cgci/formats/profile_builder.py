"""Gathers costs in any order, whole or fractional, and makes a profile of exact integers from them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import pairwise
from math import lcm

from cgci.formats import limits
from cgci.formats.malformed import Malformed
from cgci.model.profile import Function, Profile, ProfileRow, Site, accumulate

ExactCost = int | Fraction
Stack = tuple[Function, ...]  # root first


def parse_decimal(text: str) -> ExactCost:
    """Return the exact value of a plain number, such as `12` or `0.25`."""
    return int(text) if text.isdigit() else Fraction(text)


class ProfileBuilder:
    """Adds up costs by event and by function or, with `keep_stacks`, by whole stack."""

    def __init__(self, events: Iterable[str] = (), *, keep_stacks: bool = False) -> None:
        self._keep_stacks = keep_stacks
        self._costs_by_event: dict[str, dict[Stack, ExactCost]] = {}
        for event in events:
            self._add_event(event)

    def add(self, stack: Stack, event: str, cost: ExactCost) -> None:
        """Add to the self cost of the stack's last function. The event may be a new one."""
        if len(stack) > limits.MAX_STACK_DEPTH:
            raise Malformed(f"a stack is deeper than the limit of {limits.MAX_STACK_DEPTH} frames")
        if event not in self._costs_by_event:
            self._add_event(event)
        self._costs_by_event[event][stack if self._keep_stacks else stack[-1:]] += cost

    def build(self, unlisted: Mapping[str, ExactCost] | None = None) -> Profile:
        """Return the profile. `unlisted` has, by event, the cost of any functions that were left out.

        Each event is scaled to whole numbers: 0.5 and 1.25 become 50 and 125, with 2 in `decimals`.
        """
        profile = Profile(list(self._costs_by_event), unlisted=None if unlisted is None else [])
        stacks: dict[Stack, list[int]] = defaultdict(lambda: [0] * len(profile.events))
        for event_index, (event, costs) in enumerate(self._costs_by_event.items()):
            unlisted_cost = unlisted[event] if unlisted else 0
            places = _decimal_places([unlisted_cost, *costs.values()])
            if places:
                profile.decimals[event] = places
            for stack, cost in costs.items():
                stacks[stack][event_index] = int(cost * 10**places)
            if profile.unlisted is not None:
                profile.unlisted.append(int(unlisted_cost * 10**places))
        for stack, stack_costs in stacks.items():
            accumulate(profile.self_costs, stack[-1], stack_costs)
        if self._keep_stacks:
            profile.stacks = dict(stacks)
            _add_calls(profile)
        return profile

    def _add_event(self, event: str) -> None:
        self._costs_by_event[event] = defaultdict(int)
        limits.check_events(len(self._costs_by_event))


def _decimal_places(costs: list[ExactCost]) -> int:
    """Return the fewest decimal places that can hold each of the costs exactly."""
    denominator = lcm(*{cost.denominator for cost in costs})
    places = 0
    while 10**places % denominator:
        places += 1
    return places


def _add_calls(profile: Profile) -> None:
    """Add a row for each caller and callee in the stacks. Sampling gives no count of calls."""
    edges: dict[tuple[Function, Function], list[int]] = {}
    for stack, costs in profile.stacks.items():
        # Recursion repeats an edge within a stack, but the stack's cost arose only once.
        for edge in dict.fromkeys(pairwise(stack)):
            accumulate(edges, edge, costs)
    profile.add_entries(
        [
            ProfileRow(Site(caller, caller.file, line=0, address=0), costs, callee)
            for (caller, callee), costs in edges.items()
        ]
    )
