"""Say why a cost moved, in one sentence made of measured numbers. Its subject is the function."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cgci.model.events import CYCLE_WEIGHTS, CYCLES, describe
from cgci.model.profile import Profile
from cgci.model.result import Cause, Part
from cgci.profiles import names

Costs = Mapping[str, int]


class Reason(NamedTuple):
    text: str
    remedy: str | None = None


class Miss(NamedTuple):
    phrase: str
    events: tuple[str, ...]
    out_of: tuple[str, ...]
    high_rate: float
    remedy: str

    def count(self, costs: Costs) -> int:
        return sum(costs[event] for event in self.events)

    def rate(self, costs: Costs) -> float:
        return self.count(costs) / max(1, sum(costs[event] for event in self.out_of))


ASK_THE_VECTORISER = (
    "To see why, build with GCC's `-fopt-info-vec-missed` or Clang's `-Rpass-analysis=loop-vectorize`."
)
_LOCALITY = "Walk memory in order, or make the data smaller."
_CACHE_MISSES = [
    Miss("last-level cache misses", ("DLmr", "DLmw"), ("Dr", "Dw"), 0.01, _LOCALITY),
    Miss("L1 cache misses", ("D1mr", "D1mw"), ("Dr", "Dw"), 0.05, _LOCALITY),
]
_MISPREDICTIONS = Miss(
    "mispredicted branches", ("Bcm", "Bim"), ("Bc", "Bi"), 0.05, "Group the data, or avoid the branch."
)
_ALLOCATOR = re.compile(r"(__libc_|je_|_rjem_|mi_|tc_)?([mc]alloc|realloc|aligned_alloc|(posix_)?memalign)")
_COST_OF_AN_ALLOCATION = 130  # instructions, with its release, on glibc's fastest path
_COST_OF_A_MISPREDICTION = 15  # cycles


def why(cause: Cause, event: str, base: Costs, head: Costs, new_allocations: int) -> Reason:
    """`base` and `head` are the costs charged to the cause."""
    if miss := _miss_behind(event, base, head):
        return _missed(miss, base, head)
    more = "more" if cause.delta > 0 else "less"
    if not base[event] and cause.edited:
        calls = f" in {cause.head_calls:,} call{'s' * (cause.head_calls > 1)}" if cause.head_calls else ""
        text = f"is new, and takes {head[event]:,} {describe(event)}{calls}{_mostly(cause)}"
    elif called := _called_differently(cause):
        text = _calls(called, more) + _instead(cause, called)
    elif by_calls_alone(base[event], head[event], cause.base_calls, cause.head_calls):
        text = f"is called {more} often ({cause.base_calls:,} → {cause.head_calls:,})"
    else:
        text = _work(cause, event, base[event], head[event], more)
    calls_out = any(part.name for part in cause.parts)
    if calls_out and event == "Ir" and _COST_OF_AN_ALLOCATION * new_allocations / (cause.delta or 1) > 0.25:
        text += f", and the program makes {_more(new_allocations, 'allocations')}"
        return Reason(text, "Reuse a buffer, or reserve space ahead." if new_allocations > 0 else None)
    return Reason(text)


def indirect(landing: str, delta: int, event: str) -> Reason:
    return Reason(
        f"changed little itself, but the untouched `{landing}` takes {_more(delta, describe(event))}"
    )


def outweighed(landing: str, delta: int, event: str) -> str:
    return f", but `{landing}` takes {_more(delta, describe(event))}"


def with_mispredictions(reason: Reason, delta: int, base: Costs, head: Costs) -> Reason:
    """They are in neither instructions nor estimated cycles, so a rise that rivals `delta` is worth a clause.
    Valgrind's predictor is far simpler than a CPU's, which is too little to advise on."""
    miss = _MISPREDICTIONS
    if (
        miss.rate(head) < miss.high_rate
        or _COST_OF_A_MISPREDICTION * (miss.count(head) - miss.count(base)) < delta
    ):
        return reason
    return reason._replace(text=f"{reason.text}, and {_missed(miss, base, head).text}")


def unvectorised(file: str, line: int, *, is_partial: bool) -> str:
    return f"{'a copy of ' * is_partial}the loop at `{file}:{line}` is no longer vectorised"


def by_calls_alone(base: int, head: int, base_calls: int | None, head_calls: int | None) -> bool:
    """Whether the number of calls explains more of a change than the cost per call does."""
    if not base_calls or not head_calls:
        return False
    by_calls = base * (head_calls / base_calls - 1)
    return abs(by_calls) > abs(head - base - by_calls)


def allocations(profile: Profile) -> int:
    allocates = np.array([bool(_ALLOCATOR.fullmatch(names.fold(f.name))) for f in profile.functions], bool)
    calls = profile.rows[profile.rows.is_call]
    return int(calls.count[allocates[calls.callee] & ~allocates[calls.function]].sum())


def _miss_behind(event: str, base: Costs, head: Costs) -> Miss | None:
    if event != CYCLES:
        kinds = (*_CACHE_MISSES, _MISPREDICTIONS)
        return next((m for m in kinds if event in m.events and {*m.events, *m.out_of} <= head.keys()), None)
    shares = {
        miss: (miss.count(head) - miss.count(base))
        * CYCLE_WEIGHTS[miss.events[0]]
        / (head[event] - base[event] or 1)
        for miss in _CACHE_MISSES
    }
    return max(shares, key=shares.__getitem__) if sum(shares.values()) > 0.5 else None


def _missed(miss: Miss, base: Costs, head: Costs) -> Reason:
    extra = miss.count(head) - miss.count(base)
    is_high = extra > 0 and miss.rate(head) > miss.high_rate
    rates = f"a rate of {miss.rate(base):.1%} → {miss.rate(head):.1%}" + ", which is high" * is_high
    return Reason(f"has {_more(extra, miss.phrase)} ({rates})", miss.remedy if is_high else None)


def _called_differently(cause: Cause) -> list[Part]:
    """The parts whose changed number of calls accounts for most of the change."""
    parts = [
        part
        for part in cause.parts
        if part.base_calls is not None
        and part.head_calls is not None
        and (part.head_calls - part.base_calls) * cause.delta > 0
        and part.delta * cause.delta > 0
        and abs(part.head_calls - part.base_calls) > 0.01 * part.base_calls
    ]
    return parts[:3] if 2 * abs(sum(part.delta for part in parts)) >= abs(cause.delta) else []


def _calls(parts: list[Part], more: str) -> str:
    callees = [f"`{part.name}`" for part in parts]
    counts = [f"{part.base_calls:,} → {part.head_calls:,}" for part in parts]
    if len(set(counts)) == 1:
        return f"calls {_listed(callees)} {more} often ({counts[0]}{' each' * (len(parts) > 1)})"
    each = [f"{callee} ({count})" for callee, count in zip(callees, counts, strict=True)]
    return f"calls {_listed(each)} {more} often"


def _work(cause: Cause, event: str, base: int, head: int, more: str) -> str:
    where = _mostly(cause)
    if cause.base_calls and cause.head_calls and cause.head_calls > 1:
        before, after = base / cause.base_calls, head / cause.head_calls
        digits = 0 if abs(after - before) >= 5 else 1
        if (after - before) * cause.delta > 0:
            figures = f"{before:,.{digits}f} → {after:,.{digits}f} {describe(event)}"
            return f"does {more} work per call ({figures}){where}"
    if base <= 0:
        return f"takes {_more(head - base, describe(event))}{where}"
    return f"does {abs(head - base) / base:,.1%} {more} work{where}"


def _mostly(cause: Cause) -> str:
    leading = next(
        (part for part in cause.parts if part.name and part.delta / (cause.delta or 1) > 0.5), None
    )
    if leading is None:
        return ""
    is_dropped = leading.head_calls == 0 and leading.line is None
    return f", and no longer calls `{leading.name}`" if is_dropped else f", mostly in `{leading.name}`"


def _instead(cause: Cause, called: list[Part]) -> str:
    """A call that took the place of others, or gave up its own."""
    for part in cause.parts:
        if part not in called and abs(part.delta) > abs(cause.delta) / 2:
            if cause.delta > 0 and part.base_calls and part.head_calls == 0:
                return f", in place of `{part.name}`"
            if cause.delta < 0 and part.head_calls and part.base_calls == 0:
                return f", and `{part.name}` instead"
    return ""


def _more(change: int, noun: str) -> str:
    return f"{abs(change):,} {'more' if change > 0 else 'fewer'} {noun}"


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
