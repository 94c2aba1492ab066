"""Turn records into series, and find slow drift. docs/history.md gives the reasoning.

Counts from different machines or definitions cannot be compared, so a series is a chain of changes, each
between two counts that can.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from statistics import median

from cgci.config import DEFAULT_LIMITS
from cgci.model.history import EVENT, Breakdown, Change, Commit, Record, Step, Trend
from cgci.model.result import BenchmarkResult, Verdict

RECENT = 30  # steps in a sparkline, and in the search for drift
DUST = 0.05  # percent
_LIMIT = DEFAULT_LIMITS[EVENT].percent
_LEAST_DRIFT, _FEWEST_RISES = 2 * _LIMIT, 4
_MARGIN = 4  # times what scatter alone would add up to


@dataclass(frozen=True)
class Drift:
    percent: float
    rises: int
    since: Commit  # the first of them


@dataclass(frozen=True)
class Move:
    function: str
    delta: int
    is_exact: bool = True  # or else the least it can be: one side is under its record's cutoff


def series(line: Sequence[Commit], records: Iterable[Record]) -> dict[tuple[str, str], Trend]:
    """By suite and benchmark. `line` holds first parents, oldest first, and alone decides the order."""
    places = {commit.id: place for place, commit in enumerate(line)}
    found: dict[tuple[str, str], dict[int, list[Step]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        if (place := places.get(record.head.commit)) is not None:
            for name, entry in record.benchmarks.items():
                if entry.count:
                    found[record.suite, name][place].append(Step(line[place], record, entry))
    return {key: _chain(found[key], places) for key in sorted(found)}


def _chain(measured: Mapping[int, list[Step]], places: Mapping[str, int]) -> Trend:
    """A commit may have several records. The one that says most about its change is taken."""
    steps: list[Step] = []
    earlier: list[Step] = []
    for place in sorted(measured):
        linked = [_link(step, earlier, places) for step in measured[place]]
        earlier = sorted(
            linked, key=lambda s: (bool(s.change), bool(s.entry.base), s.record.recorded), reverse=True
        )
        steps.append(earlier[0])
    return Trend(steps)


def _link(step: Step, earlier: list[Step], places: Mapping[str, int]) -> Step:
    """`earlier` has each record of the previous recorded commit, the chosen one first."""
    entry, base = step.entry, step.record.base
    own = Change(entry.base, entry.count, entry.verdict, entry.spread or 0) if entry.base else None
    if not earlier:
        return replace(step, change=own)
    previous = earlier[0]
    broken_by = _differences(previous.record.environment, step.record.environment)
    # A base from before the previous step would count that step's change twice.
    if own and base and places.get(base.commit, -1) >= places[previous.commit.id]:
        gap = abs(Change(previous.entry.count, own.before).percent)
        follows = base.commit == previous.commit.id
        echo = gap if follows and not broken_by else None
        if not broken_by and gap > max(DUST, own.spread):
            broken_by = "its base counts differently now" if follows else "commits before it have no record"
        return replace(step, change=own, broken_by=broken_by, echo=echo)
    for other in earlier:
        alike = entry.definition and entry.definition == other.entry.definition
        if other.record.environment == step.record.environment and (
            alike or other.entry.count == entry.count
        ):
            return replace(step, change=Change(other.entry.count, entry.count), against=other.record)
    if entry.definition and previous.entry.definition:
        return replace(step, broken_by=broken_by or "the benchmark's definition or build tools changed")
    return replace(step, broken_by=broken_by or "it was measured apart from the commit before")


def _differences(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    return "; ".join(
        f"{fact}: {old.get(fact, 'unknown')} → {new.get(fact, 'unknown')}"
        for fact in sorted({*old, *new})
        if old.get(fact) != new.get(fact)
    )


def change_in(benchmark: BenchmarkResult) -> Change | None:
    before, after = ((side or {}).get(EVENT) for side in (benchmark.base, benchmark.head))
    return Change(before, after, benchmark.verdict, benchmark.spread or 0) if before and after else None


def levels(changes: Iterable[Change | None]) -> list[float]:
    """The cost after each change, where it was 1 before the first. An unknown change counts as none."""
    growth = accumulate(math.log(change.after / change.before) if change else 0 for change in changes)
    return [math.exp(max(-100, min(100, total))) for total in growth]


def drift(trend: Trend, latest: Change | None = None) -> Drift | None:
    """The largest recent rise that is made of changes which each passed. `latest` is not recorded yet."""
    steps = trend.steps[-RECENT:]
    known = [(step.commit, step.change) for step in steps if step.change]
    if known and latest:
        known.append((known[-1][0], latest))
    changes = [change for _, change in known]
    scatter = _scatter(changes, [step.echo for step in steps if step.echo is not None])
    drifts = []
    for start, (commit, first) in enumerate(known):
        passed = [change for change in changes[start:] if _passed(change)]
        rises = sum(change.percent > DUST for change in passed)
        if rises < _FEWEST_RISES or not _passed(first) or first.percent <= DUST:
            continue
        # A regression that was reported is no drift, but an improvement pays drift back.
        percent = 100 * (min(levels(passed)[-1], levels(changes[start:])[-1]) - 1)
        if percent >= max(_LEAST_DRIFT, _MARGIN * scatter * math.sqrt(len(passed))):
            drifts.append(Drift(percent, rises, commit))
    return max(drifts, key=lambda found: found.percent, default=None)


def _passed(change: Change) -> bool:
    return change.verdict == Verdict.UNCHANGED if change.verdict else abs(change.percent) <= _LIMIT


def _scatter(changes: list[Change], echoes: list[float]) -> float:
    """In percent, by the largest of three signs. Medians, since one new definition is not noise."""
    falls = [-change.percent for change in changes if change.percent < 0]
    spreads = [change.spread for change in changes if change.spread]
    common = [sign for sign in (falls, spreads) if 4 * len(sign) >= len(changes)]
    return max((median(sign) for sign in (echoes, *common) if sign), default=0)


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
