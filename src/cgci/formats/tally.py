"""Gather costs in any order, whole or fractional, and make a Profile of exact integers from them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import pairwise
from math import lcm

from cgci.formats import limits
from cgci.formats.malformed import Malformed
from cgci.model.profile import Function, Profile, ProfileRow, Site, accumulate

Amount = int | Fraction
Stack = tuple[Function, ...]  # root first

DECIMAL = r"[0-9]{1,24}(?:\.[0-9]{1,24})?"


def amount(decimal: str) -> Amount:
    return int(decimal) if decimal.isdigit() else Fraction(decimal)


class Tally:
    def __init__(self, events: Iterable[str] = (), *, keep_stacks: bool = False) -> None:
        self.keep_stacks = keep_stacks
        self.events: dict[str, dict[Stack, Amount]] = {}
        for event in events:
            self._costs(event)

    def add(self, stack: Stack, event: str, cost: Amount) -> None:
        """The cost is the last function's own."""
        if len(stack) > limits.STACK_DEPTH:
            raise Malformed(f"a stack is deeper than the limit of {limits.STACK_DEPTH} frames")
        self._costs(event)[stack if self.keep_stacks else stack[-1:]] += cost

    def total(self, event: str) -> Amount:
        return sum(self.events[event].values())

    def profile(self, unlisted: Mapping[str, Amount] | None = None) -> Profile:
        profile = Profile(list(self.events), unlisted=None if unlisted is None else [])
        rows: dict[Stack, list[int]] = defaultdict(lambda: [0] * len(self.events))
        for column, (event, costs) in enumerate(self.events.items()):
            rest = unlisted[event] if unlisted else 0
            if places := _places([rest, *costs.values()]):
                profile.decimals[event] = places
            for stack, cost in costs.items():
                rows[stack][column] = int(cost * 10**places)
            if profile.unlisted is not None:
                profile.unlisted.append(int(rest * 10**places))
        for stack, row in rows.items():
            accumulate(profile.self_costs, stack[-1], row)
        if self.keep_stacks:
            profile.stacks = dict(rows)
            _add_calls(profile)
        return profile

    def _costs(self, event: str) -> dict[Stack, Amount]:
        if event not in self.events:
            limits.check_events(len(self.events) + 1)
            self.events[event] = defaultdict(int)
        return self.events[event]


def _places(costs: list[Amount]) -> int:
    denominator = lcm(*{cost.denominator for cost in costs})
    places = 0
    while 10**places % denominator:
        places += 1
    return places


def _add_calls(profile: Profile) -> None:
    edges: dict[tuple[Function, Function], list[int]] = {}
    for stack, costs in profile.stacks.items():
        # Recursion repeats an edge, but the sample was taken once.
        for edge in dict.fromkeys(pairwise(stack)):
            accumulate(edges, edge, costs)
    # Samples count no calls.
    profile.add_entries(
        [ProfileRow(Site(f, f.file, 0, 0), costs, callee) for (f, callee), costs in edges.items()]
    )
