"""Decide from repeated draws whether a benchmark moved. docs/accuracy.md gives the reasoning."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from cgci.config import Limit
from cgci.model.events import CYCLES, FETCH_CYCLES, weighted
from cgci.model.result import Verdict

MOST_DRAWS = 9
_DRAWS_WHEN_CHANCY = 5
# A few draws understate the spread, so a change must be this many times larger to stand.
_MARGINS = {2: 20, 3: 6, 4: 3, 5: 2, 6: 1.5, 7: 1.25}
# Cachegrind and callgrind disagree by a little, and start-up code feels the stack's position.
_STEADY_SHARE, _STEADY_COUNT = 1e-5, 2000
_CLIFF = 20
_WEIGHT = [Verdict.REGRESSION, Verdict.IMPROVEMENT, Verdict.NOISY, Verdict.UNCHANGED]


@dataclass(frozen=True)
class Draw:
    """Both sides' totals under one seed and one memory layout."""

    base: Mapping[str, int]
    head: Mapping[str, int]
    tool: str = ""

    def delta(self, event: str) -> int:
        return self.head[event] - self.base[event]

    def judged_delta(self, event: str) -> int:
        """Instruction fetches miss or hit by where the linker put the code, so they never make the case."""
        delta = self.delta(event)
        if event != CYCLES:
            return delta
        fetching = weighted(self.head, FETCH_CYCLES) - weighted(self.base, FETCH_CYCLES)
        return int(median([0, delta, delta - fetching]))


@dataclass(frozen=True)
class Finding:
    """What the draws say about one event. No verdict means that they do not say yet."""

    event: str
    verdict: Verdict | None
    base: float
    change: float
    allowance: float
    spread: float | None


def examine(draws: Sequence[Draw], limits: Mapping[str, Limit], *, chancy: bool) -> list[Finding]:
    """`chancy` says that the program has a source of variation, whatever these draws show."""
    steady = spread_of(draws, "Ir") <= _STEADY_SHARE * draws[0].base["Ir"] + _STEADY_COUNT
    fewest = 2 if steady and not chancy else _DRAWS_WHEN_CHANCY
    return [
        _examine([draw for draw in draws if event in draw.base], event, limit, fewest)
        for event, limit in limits.items()
        if event in draws[0].base
    ]


def doubts(findings: Sequence[Finding]) -> list[Finding]:
    """The open findings that could still change the verdict."""
    verdicts = {finding.verdict for finding in findings}
    if Verdict.REGRESSION in verdicts:
        return []
    pending = [finding for finding in findings if finding.verdict is None]
    return (
        [finding for finding in pending if finding.change > 0] if Verdict.IMPROVEMENT in verdicts else pending
    )


def decisive(findings: Sequence[Finding]) -> Finding:
    settled = (finding for verdict in _WEIGHT for finding in findings if finding.verdict == verdict)
    return next(settled)


def _examine(draws: Sequence[Draw], event: str, limit: Limit, fewest: int) -> Finding:
    base = median(draw.base[event] for draw in draws)
    deltas = [draw.judged_delta(event) for draw in draws]
    change, allowance, spread = median(deltas), limit.allowance(base), spread_of(draws, event)
    count, size = len(draws), abs(change)
    # If neither side ever reaches the other's level, a lone wild draw is no reason to doubt the rest.
    gap = min(abs(one.head[event] - other.base[event]) for one in draws for other in draws)
    scatter = spread_of(draws, event, _range_without_a_cliff) if gap > size / 2 else spread
    margin = _MARGINS.get(count, 1) * scatter
    ever_past = any(abs(draw.delta(event)) > allowance for draw in draws)
    unconfirmed = Verdict.NOISY if ever_past else Verdict.UNCHANGED

    verdict: Verdict | None = None
    if count == 1:
        verdict = unconfirmed if size <= allowance / 2 else None
    elif size > max(allowance, margin) and count >= fewest:
        verdict = Verdict.REGRESSION if change > 0 else Verdict.IMPROVEMENT
    elif (
        size + margin <= allowance
        or count >= MOST_DRAWS
        or (count >= _DRAWS_WHEN_CHANCY and size <= scatter / 2)
    ):
        verdict = unconfirmed
    return Finding(event, verdict, base, change, allowance, spread if count > 1 else None)


def _range(values: Sequence[int]) -> float:
    return max(values) - min(values)


def _range_without_a_cliff(values: Sequence[int]) -> float:
    """One draw far from others that agree, as when a buffer meets a page's end, is not their noise."""
    if len(values) < _DRAWS_WHEN_CHANCY:
        return _range(values)
    ordered = sorted(values)
    return min(_range(ordered), _CLIFF * _range(ordered[1:]), _CLIFF * _range(ordered[:-1]))


def spread_of(draws: Sequence[Draw], event: str, width: Callable[[Sequence[int]], float] = _range) -> float:
    """How far either side strays from itself. The tools agree on instructions, but not on memory accesses."""
    groups: dict[str, list[Draw]] = {}
    for draw in draws:
        groups.setdefault("" if event == "Ir" else draw.tool, []).append(draw)
    series = [
        [side[event] for side in sides]
        for group in groups.values()
        for sides in zip(*((d.base, d.head) for d in group), strict=True)
    ]
    deltas = [draw.delta(event) for draw in draws]
    return max(width(deltas) / 2, *map(width, series))
