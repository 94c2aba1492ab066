"""Turn records into series, and find slow drift. docs/history.md gives the reasoning.

Counts from different machines or definitions cannot be compared, so a series is a chain of changes, each
between two counts that can.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median, median_low

from cgci.config import default_limit
from cgci.history.model import EVENT, Breakdown, Commit, CountChange, Move, Record, Trend, TrendPoint
from cgci.model.metrics import INSTRUCTIONS
from cgci.model.result import BenchmarkResult, Verdict

RECENT = 30  # steps in a sparkline, and in the search for drift
DUST = 0.05  # percent
_LIMIT = default_limit(INSTRUCTIONS).percent
_LEAST_DRIFT, _FEWEST_RISES = 2 * _LIMIT, 4
_MARGIN = 4  # times what scatter alone would add up to
_WIDEST_ECHO = 6  # times the median one: four standard deviations
_REMEASURED = "its base counts differently now, from a new definition or from noise"


@dataclass(frozen=True)
class Drift:
    percent: float
    rises: int
    since: Commit  # the first of them


def series(line: Sequence[Commit], records: Iterable[Record]) -> dict[tuple[str, str], Trend]:
    """By suite and benchmark. `line` holds first parents, oldest first, and alone decides the order."""
    places = {commit.id: place for place, commit in enumerate(line)}
    found: dict[tuple[str, str], dict[int, list[TrendPoint]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        if (place := places.get(record.head.commit)) is not None:
            for name, entry in record.benchmarks.items():
                if entry.count:
                    found[record.suite, name][place].append(TrendPoint(line[place], record, entry))
    return {key: _chain(found[key], places) for key in sorted(found)}


def among(found: Mapping[tuple[str, str], Trend], commits: Collection[str]) -> dict[tuple[str, str], Trend]:
    """Only these commits' steps, with each series starting at 1 again."""
    kept = {key: [step for step in trend.steps if step.commit.id in commits] for key, trend in found.items()}
    return {
        key: Trend([replace(step, level=step.level / steps[0].level) for step in steps])
        for key, steps in kept.items()
        if steps
    }


def _chain(measured: Mapping[int, list[TrendPoint]], places: Mapping[str, int]) -> Trend:
    """A commit may have several records. The one that says most about its change is taken."""
    steps: list[TrendPoint] = []
    earlier: list[TrendPoint] = []
    for place in sorted(measured):
        linked = [_link(step, earlier, places) for step in measured[place]]
        earlier = sorted(
            linked, key=lambda s: (bool(s.change), bool(s.entry.base), s.record.recorded), reverse=True
        )
        steps.append(earlier[0])
    return Trend(list(_levelled(steps)))


def _levelled(steps: list[TrendPoint]) -> Iterator[TrendPoint]:
    """Chained noise would wander. So where a count agrees with the chain to within noise, it is followed."""
    echoes = [step.echo for step in steps if step.echo]
    # Noise goes both ways. A definition that keeps growing does not.
    tolerance = _WIDEST_ECHO * _noise(steps) if echoes and min(echoes) < 0 < max(echoes) else 0
    level, worth = 1.0, dict[str, float]()  # of one instruction, in each environment
    for step in steps:
        level *= growth([step.change]) if worth else 1
        environment = str(sorted(step.record.environment.items()))
        counted = step.entry.count * worth.get(environment, math.inf)
        if abs(counted - level) <= level * tolerance / 100:
            level = counted
        level = min(max(level, 1e-30), 1e30)  # forged counts must not overflow
        worth[environment] = level / step.entry.count
        is_noise = step.echo is not None and abs(step.echo) <= tolerance
        yield replace(step, level=level, broken_by="" if is_noise else step.broken_by)


def _noise(steps: Sequence[TrendPoint]) -> float:
    """In percent, from commits that were measured twice. A median, since a new definition is not noise."""
    echoes = [abs(step.echo) for step in steps if step.echo is not None]
    if len(echoes) < 2:
        return 0
    noise, usual = median_low(echoes), median(abs(step.change.percent) for step in steps if step.change)
    # Noise shows within a comparison too. What does not is the machine, such as a shard's unrecorded CPU.
    return noise if noise <= _MARGIN * usual else 0


def _link(step: TrendPoint, earlier: list[TrendPoint], places: Mapping[str, int]) -> TrendPoint:
    """`earlier` has each record of the previous recorded commit, the chosen one first."""
    entry, base = step.entry, step.record.base
    own = CountChange(entry.base, entry.count, entry.verdict, entry.spread or 0) if entry.base else None
    if not earlier:
        return replace(step, change=own)
    previous = earlier[0]
    broken_by = _differences(previous.record.environment, step.record.environment)
    # A base from before the previous step would count that step's change twice.
    if own and base and places.get(base.commit, -1) >= places[previous.commit.id]:
        gap = CountChange(previous.entry.count, own.before).percent
        follows = base.commit == previous.commit.id
        echo = gap if follows and not broken_by else None
        if not broken_by and abs(gap) > max(DUST, own.spread):
            broken_by = _REMEASURED if follows else "commits before it have no record"
        return replace(step, change=own, broken_by=broken_by, echo=echo)
    for other in earlier:
        alike = entry.definition and entry.definition == other.entry.definition
        if other.record.environment == step.record.environment and (
            alike or other.entry.count == entry.count
        ):
            return replace(step, change=CountChange(other.entry.count, entry.count), against=other.record)
    if entry.definition and previous.entry.definition:
        return replace(step, broken_by=broken_by or "the benchmark's definition or build tools changed")
    return replace(step, broken_by=broken_by or "it was measured apart from the commit before")


def _differences(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    return "; ".join(
        f"{fact}: {old.get(fact, 'unknown')} → {new.get(fact, 'unknown')}"
        for fact in sorted({*old, *new})
        if old.get(fact) != new.get(fact)
    )


def change_in(benchmark: BenchmarkResult) -> CountChange | None:
    before, after = ((side or {}).get(EVENT) for side in (benchmark.base, benchmark.head))
    return CountChange(before, after, benchmark.counted, benchmark.spread or 0) if before and after else None


def growth(changes: Iterable[CountChange | None]) -> float:
    """The factor that they come to. An unknown change counts as none."""
    return math.exp(min(100, sum(math.log(change.after / change.before) for change in changes if change)))


def drift(trend: Trend, latest: CountChange | None = None) -> Drift | None:
    """The largest recent rise that is made of changes which each passed. `latest` is not recorded yet."""
    steps = trend.steps[-RECENT:]
    known = [step for step in steps if step.change]
    changes = [change for change in (*(step.change for step in known), latest) if change]
    now = steps[-1].level * growth([latest])
    scatter = max(_noise(steps), _scatter(changes))
    drifts = []
    for start, step in enumerate(known):
        first = changes[start]
        passed = [change for change in changes[start:] if _passed(change)]
        rises = sum(change.percent > DUST for change in passed)
        if rises < _FEWEST_RISES or not _passed(first) or first.percent <= DUST:
            continue
        # A regression that was reported is no drift, but an improvement pays drift back.
        percent = 100 * (min(growth(passed), now / step.level * growth([first])) - 1)
        if percent >= max(_LEAST_DRIFT, _MARGIN * scatter * math.sqrt(len(passed))):
            drifts.append(Drift(percent, rises, step.commit))
    return max(drifts, key=lambda found: found.percent, default=None)


def _passed(change: CountChange) -> bool:
    return change.verdict == Verdict.UNCHANGED if change.verdict else abs(change.percent) <= _LIMIT


def _scatter(changes: list[CountChange]) -> float:
    """In percent. Noise falls about as often as it rises, and a comparison may have seen it directly."""
    falls = [-c.percent for c in changes if c.percent < 0 and c.verdict != Verdict.IMPROVEMENT]
    spreads = [change.spread for change in changes if change.spread]
    return max((median(sign) for sign in (falls, spreads) if 4 * len(sign) > len(changes)), default=0)


def moves(after: Breakdown, before: Breakdown | None) -> list[Move]:
    """Largest first. Without `before`, those that the record's own comparison found."""
    found = [Move(*moved) for moved in after.moved.items()] if before is None else _between(before, after)
    return sorted((move for move in found if move.delta), key=lambda m: (-abs(m.delta), m.function))


def _between(before: Breakdown, after: Breakdown) -> Iterable[Move]:
    for name in {*before.costs, *after.costs}:
        if name not in before.costs:
            yield Move(name, max(0, after.costs[name] - before.cutoff), not before.cutoff)
        elif name not in after.costs:
            yield Move(name, min(0, after.cutoff - before.costs[name]), not after.cutoff)
        else:
            yield Move(name, after.costs[name] - before.costs[name])
