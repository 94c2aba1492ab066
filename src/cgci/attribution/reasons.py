"""Say why a cost moved, in one sentence made of measured numbers. Its subject is the function."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cgci.languages.registry import combined_pattern
from cgci.model.events import CYCLE_WEIGHTS, CYCLES, INSTRUCTIONS, describe
from cgci.model.profile import Profile
from cgci.model.result import Cause, Part
from cgci.model.sides import Sides
from cgci.profiles import names

Costs = Mapping[str, int]  # by event


class Reason(NamedTuple):
    """Holds the rest of a sentence that starts with a function's name, and any advice."""

    text: str
    remedy: str | None = None


class MissKind(NamedTuple):
    """Describes a kind of cache miss or misprediction."""

    phrase: str
    events: tuple[str, ...]  # that count the misses
    out_of: tuple[str, ...]  # the events that count the attempts
    high_rate: float
    remedy: str

    def rate(self, costs: Costs) -> float:
        """Return the share of attempts that missed."""
        return self._misses(costs) / max(1, sum(costs[event] for event in self.out_of))

    def increase(self, costs: Sides[Costs]) -> int:
        """Return how many more misses head has than base."""
        return self._misses(costs.head) - self._misses(costs.base)

    def _misses(self, costs: Costs) -> int:
        return sum(costs[event] for event in self.events)


VECTORISATION_REMEDY = (
    "To see why, build with GCC's `-fopt-info-vec-missed` or Clang's `-Rpass-analysis=loop-vectorize`."
)
_ALLOCATION_REMEDY = "Reuse a buffer, or reserve space ahead."
_LOCALITY_REMEDY = "Walk memory in order, or make the data smaller."
_BRANCH_REMEDY = "Group the data, or avoid the branch."
_CACHE_MISSES = [
    MissKind(
        "last-level cache misses", ("DLmr", "DLmw"), ("Dr", "Dw"), high_rate=0.01, remedy=_LOCALITY_REMEDY
    ),
    MissKind("L1 cache misses", ("D1mr", "D1mw"), ("Dr", "Dw"), high_rate=0.05, remedy=_LOCALITY_REMEDY),
]
_MISPREDICTIONS = MissKind(
    "mispredicted branches", ("Bcm", "Bim"), ("Bc", "Bi"), high_rate=0.05, remedy=_BRANCH_REMEDY
)
_ALLOCATOR = combined_pattern(lambda language: language.allocator_patterns)

_COST_OF_AN_ALLOCATION = 130  # instructions, with its release, on glibc's fastest path
_COST_OF_A_MISPREDICTION = 15  # cycles
_MAJORITY = 0.5  # of a change; what accounts for this much is given as its reason
_NOTABLE_ALLOCATION_SHARE = 0.25  # of a change; allocations that would cost more are mentioned
_LEAST_CHANGE_IN_CALLS = 0.01  # of base's calls; a smaller change is not "more often"
_LEAST_ROUNDED_CHANGE = 5  # in the cost per call; a smaller one needs a decimal place to show
_MOST_CALLEES_NAMED = 3


def direct_reason(cause: Cause, event: str, costs: Sides[Costs], extra_heap_allocations: int) -> Reason:
    """Return why a cause's cost moved, given what each side charges to it."""
    if miss := _miss_behind(event, costs):
        return _miss_reason(miss, costs)
    text = _describe_work(cause, event, costs.map(lambda side: side[event]))
    has_callees = any(part.name for part in cause.parts)
    allocation_share = _COST_OF_AN_ALLOCATION * extra_heap_allocations / (cause.delta or 1)
    if has_callees and event == INSTRUCTIONS and allocation_share > _NOTABLE_ALLOCATION_SHARE:
        text += f", and the program makes {_more_or_fewer(extra_heap_allocations, 'allocations')}"
        return Reason(text, _ALLOCATION_REMEDY if extra_heap_allocations > 0 else None)
    return Reason(text)


def indirect_reason(untouched: str, delta: int, event: str) -> Reason:
    """Return the reason for an edit that moved the cost of an untouched function by `delta`."""
    amount = _more_or_fewer(delta, describe(event))
    return Reason(f"changed little itself, but the untouched `{untouched}` takes {amount}")


def outweighed_clause(other: str, delta: int, event: str) -> str:
    """Return the clause that says another function moved the opposite way, by `delta`."""
    return f", but `{other}` takes {_more_or_fewer(delta, describe(event))}"


def unvectorised_clause(file: str, line: int, *, is_partial: bool) -> str:
    """Return the clause that says a loop, or only one copy of it, is no longer vectorised."""
    subject = "a copy of the loop" if is_partial else "the loop"
    return f"{subject} at `{file}:{line}` is no longer vectorised"


def with_mispredictions(reason: Reason, delta: int, costs: Sides[Costs]) -> Reason:
    """Add a clause on mispredicted branches, if their rate is high and their rise rivals `delta`.

    They are in neither instructions nor estimated cycles. No remedy is added, since valgrind's predictor is
    far simpler than a CPU's."""
    miss = _MISPREDICTIONS
    if miss.rate(costs.head) < miss.high_rate or _COST_OF_A_MISPREDICTION * miss.increase(costs) < delta:
        return reason
    return reason._replace(text=f"{reason.text}, and {_miss_reason(miss, costs).text}")


def is_explained_by_calls(*, costs: Sides[int], calls: Sides[int | None]) -> bool:
    """Tell whether the number of calls explains more of a change than the cost per call does."""
    if not calls.base or not calls.head:
        return False
    from_calls = costs.base * (calls.head / calls.base - 1)
    return abs(from_calls) > abs(costs.head - costs.base - from_calls)


def count_heap_allocations(profile: Profile) -> int:
    """Return the number of calls to allocators, other than those from one allocator to another."""
    is_allocator = np.array(
        [bool(_ALLOCATOR.fullmatch(names.fold(symbol.name))) for symbol in profile.functions], bool
    )
    calls = profile.rows[profile.rows.is_call]
    return int(calls.count[is_allocator[calls.callee] & ~is_allocator[calls.function]].sum())


def _miss_behind(event: str, costs: Sides[Costs]) -> MissKind | None:
    """Return the kind of miss that an event counts, or for cycles the kind that most moved them, if any."""
    # Another profiler may count real cycles, with no cache events beside them.
    if event == CYCLES and CYCLE_WEIGHTS.keys() <= costs.head.keys():
        delta = costs.head[event] - costs.base[event]
        shares = {
            miss: miss.increase(costs) * CYCLE_WEIGHTS[miss.events[0]] / (delta or 1)
            for miss in _CACHE_MISSES
        }
        return max(shares, key=shares.__getitem__) if sum(shares.values()) > _MAJORITY else None
    for miss in (*_CACHE_MISSES, _MISPREDICTIONS):
        if event in miss.events and {*miss.events, *miss.out_of} <= costs.head.keys():
            return miss
    return None


def _miss_reason(miss: MissKind, costs: Sides[Costs]) -> Reason:
    increase, rates = miss.increase(costs), costs.map(miss.rate)
    text = f"has {_more_or_fewer(increase, miss.phrase)} (a rate of {rates.base:.1%} → {rates.head:.1%}"
    if increase > 0 and rates.head > miss.high_rate:
        return Reason(f"{text}, which is high)", miss.remedy)
    return Reason(f"{text})")


def _describe_work(cause: Cause, event: str, costs: Sides[int]) -> str:
    """Say that a cause is new, makes other calls, is called differently or does other work, in that order."""
    if not costs.base and cause.edited:
        return f"is new, and takes {costs.head:,} {describe(event)}{_in_calls(cause)}{_leading_part(cause)}"
    if parts := _parts_called_differently(cause):
        return _describe_calls(parts, _more_or_less(cause)) + _replaced_call(cause, parts)
    if is_explained_by_calls(costs=costs, calls=Sides(cause.base_calls, cause.head_calls)):
        return f"is called {_more_or_less(cause)} often ({cause.base_calls:,} → {cause.head_calls:,})"
    return _describe_amount(cause, event, costs) + _leading_part(cause)


def _in_calls(cause: Cause) -> str:
    if not cause.head_calls:
        return ""
    return f" in {cause.head_calls:,} {'calls' if cause.head_calls > 1 else 'call'}"


def _parts_called_differently(cause: Cause) -> list[Part]:
    """Return the parts whose changed number of calls accounts for most of the change, if some do."""
    parts = [part for part in cause.parts if _calls_moved_with(part, cause.delta)]
    if abs(sum(part.delta for part in parts)) < _MAJORITY * abs(cause.delta):
        return []
    return parts[:_MOST_CALLEES_NAMED]


def _calls_moved_with(part: Part, delta: int) -> bool:
    """Tell whether a part's number of calls and its cost both moved in the direction of `delta`."""
    if part.base_calls is None or part.head_calls is None:
        return False
    extra_calls = part.head_calls - part.base_calls
    is_notable = abs(extra_calls) > _LEAST_CHANGE_IN_CALLS * part.base_calls
    return is_notable and extra_calls * delta > 0 and part.delta * delta > 0


def _describe_calls(parts: list[Part], more_or_less: str) -> str:
    callees = [f"`{part.name}`" for part in parts]
    counts = [f"{part.base_calls:,} → {part.head_calls:,}" for part in parts]
    if len(set(counts)) == 1:
        each = " each" if len(parts) > 1 else ""
        return f"calls {_join_with_and(callees)} {more_or_less} often ({counts[0]}{each})"
    with_counts = [f"{callee} ({count})" for callee, count in zip(callees, counts, strict=True)]
    return f"calls {_join_with_and(with_counts)} {more_or_less} often"


def _describe_amount(cause: Cause, event: str, costs: Sides[int]) -> str:
    """Say how the work moved: per call if that can be told, or else as a share, or else as a count."""
    if cause.base_calls and cause.head_calls and cause.head_calls > 1:
        before, after = costs.base / cause.base_calls, costs.head / cause.head_calls
        if (after - before) * cause.delta > 0:
            digits = 0 if abs(after - before) >= _LEAST_ROUNDED_CHANGE else 1
            figures = f"{before:,.{digits}f} → {after:,.{digits}f} {describe(event)}"
            return f"does {_more_or_less(cause)} work per call ({figures})"
    if costs.base <= 0:
        return f"takes {_more_or_fewer(costs.head - costs.base, describe(event))}"
    return f"does {abs(costs.head - costs.base) / costs.base:,.1%} {_more_or_less(cause)} work"


def _leading_part(cause: Cause) -> str:
    """Return a clause on the callee that accounts for most of the change, if one does."""
    for part in cause.parts:
        if part.name and part.delta / (cause.delta or 1) > _MAJORITY:
            is_dropped = part.head_calls == 0 and part.line is None
            return f", and no longer calls `{part.name}`" if is_dropped else f", mostly in `{part.name}`"
    return ""


def _replaced_call(cause: Cause, named: list[Part]) -> str:
    """Return a clause on a call that the named ones replaced, or that replaced them, if there is one."""
    for part in cause.parts:
        if part not in named and abs(part.delta) > _MAJORITY * abs(cause.delta):
            if cause.delta > 0 and part.base_calls and part.head_calls == 0:
                return f", in place of `{part.name}`"
            if cause.delta < 0 and part.head_calls and part.base_calls == 0:
                return f", and `{part.name}` instead"
    return ""


def _more_or_less(cause: Cause) -> str:
    return "more" if cause.delta > 0 else "less"


def _more_or_fewer(change: int, noun: str) -> str:
    return f"{abs(change):,} {'more' if change > 0 else 'fewer'} {noun}"


def _join_with_and(items: list[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last
