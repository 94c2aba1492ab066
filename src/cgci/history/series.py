"""Turn records into a series for each benchmark. docs/history.md gives the reasoning.

Counts from different machines or benchmark definitions cannot be compared, and the step between two such
counts is a *break*. So a series is a chain of changes, each between two counts that can be compared.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from statistics import median, median_low

from cgci.history.model import EVENT, Commit, CountChange, Record, Trend, TrendKey, TrendPoint
from cgci.model.result import BenchmarkResult

NOISE_FLOOR_PERCENT = 0.05  # A difference up to this size is neither a rise nor a break.
# A difference of up to this many median repeat errors, or about four standard deviations, passes for noise.
_TOLERANCE_IN_MEDIAN_ERRORS = 6
# A median repeat error beyond this many times the median change is not noise.
_MAX_NOISE_IN_MEDIAN_CHANGES = 4
_MIN_REPEATS = 2  # A single repeat error may as well be a new definition.
# Forged counts must not overflow a float.
_MIN_RELATIVE_COST, _MAX_RELATIVE_COST = 1e-30, 1e30
_MAX_LOG_GROWTH = 100


def build_trends(commits: Sequence[Commit], records: Iterable[Record]) -> dict[TrendKey, Trend]:
    """Return a series for each suite and benchmark in `records`.

    `commits` are first parents, oldest first, and alone decide the order. Other commits' records are ignored.
    """
    positions = {commit.id: position for position, commit in enumerate(commits)}
    candidates: dict[TrendKey, dict[int, list[TrendPoint]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        position = positions.get(record.head.commit)
        if position is None:
            continue
        for name, benchmark in record.benchmarks.items():
            if benchmark.count:
                point = TrendPoint(commits[position], record, benchmark)
                candidates[TrendKey(record.suite, name)][position].append(point)
    return {key: _chain(candidates[key], positions) for key in sorted(candidates)}


def restrict_to(trends: Mapping[TrendKey, Trend], commit_ids: Collection[str]) -> dict[TrendKey, Trend]:
    """Return only these commits' points, with each series scaled to start at a relative cost of 1 again."""
    restricted = {}
    for key, trend in trends.items():
        if points := [point for point in trend.points if point.commit.id in commit_ids]:
            start = points[0].relative_cost
            restricted[key] = Trend(
                [replace(point, relative_cost=point.relative_cost / start) for point in points]
            )
    return restricted


def count_change(benchmark: BenchmarkResult) -> CountChange | None:
    """Return a compared benchmark's change in instructions, or None if either side has no count."""
    before = (benchmark.base or {}).get(EVENT)
    after = (benchmark.head or {}).get(EVENT)
    if not before or not after:
        return None
    return CountChange(before, after, verdict=benchmark.counted, spread=benchmark.spread or 0)


def growth(changes: Iterable[CountChange | None]) -> float:
    """Return the factor by which the changes together multiply a cost. An unknown change counts as none."""
    log_growth = sum(math.log(change.after / change.before) for change in changes if change)
    return math.exp(min(_MAX_LOG_GROWTH, log_growth))


def repeat_noise(points: Sequence[TrendPoint]) -> float:
    """Return the typical difference between two measurements of one commit, in percent, or 0 if unknown.

    It is a median, because the large difference that a new definition makes is not noise.
    """
    errors = [abs(point.repeat_error) for point in points if point.repeat_error is not None]
    if len(errors) < _MIN_REPEATS:
        return 0
    noise = median_low(errors)
    median_change = median(abs(point.change.percent) for point in points if point.change)
    # Noise shows between a comparison's two sides too. A difference that shows only between comparisons
    # comes from the machine, such as a shard's unrecorded CPU.
    return noise if noise <= _MAX_NOISE_IN_MEDIAN_CHANGES * median_change else 0


def _chain(candidates: Mapping[int, list[TrendPoint]], positions: Mapping[str, int]) -> Trend:
    """Return the series that takes one of the `candidates` at each position: a commit may have several."""
    points: list[TrendPoint] = []
    predecessors: list[TrendPoint] = []
    for position in sorted(candidates):
        linked = [_link(point, predecessors, positions) for point in candidates[position]]
        linked.sort(key=_preference, reverse=True)
        points.append(linked[0])
        predecessors = linked
    return Trend(_with_relative_costs(points))


def _preference(point: TrendPoint) -> tuple[bool, bool, datetime]:
    """Rank a commit's points: best is one whose change is known, then a comparison, then the newest."""
    return bool(point.change), bool(point.benchmark.base), point.record.recorded


def _link(point: TrendPoint, predecessors: list[TrendPoint], positions: Mapping[str, int]) -> TrendPoint:
    """Return `point` with its change since the previous recorded commit, and any break between them.

    `predecessors` has a point for each record of that commit, with the one in the series first.
    """
    benchmark, base = point.benchmark, point.record.base
    own_change = None
    if benchmark.base:
        own_change = CountChange(benchmark.base, benchmark.count, benchmark.verdict, benchmark.spread or 0)
    if not predecessors:
        return replace(point, change=own_change)
    previous = predecessors[0]
    # A base from before the previous point would count that point's change twice.
    if own_change and base and positions.get(base.commit, -1) >= positions[previous.commit.id]:
        return _link_by_own_change(point, own_change, previous, is_adjacent=base.commit == previous.commit.id)
    for predecessor in predecessors:
        if _are_comparable(predecessor, point):
            change = CountChange(predecessor.benchmark.count, benchmark.count)
            return replace(point, change=change, compared_with=predecessor.record)
    if differences := _environment_differences(previous, point):
        reason = differences
    elif _has_a_changed_dependency(previous, point):
        reason = "a header, library or input outside the repository changed"
    elif benchmark.definition and previous.benchmark.definition:
        reason = "the benchmark's definition or build tools changed"
    else:
        reason = "it was measured apart from the commit before"
    return replace(point, break_reason=reason)


def _link_by_own_change(
    point: TrendPoint, change: CountChange, previous: TrendPoint, *, is_adjacent: bool
) -> TrendPoint:
    """Return `point` with the change from its own base, and a break if that base does not match `previous`.

    `is_adjacent` says that the base is the commit of `previous`, which has then been measured twice.
    """
    if differences := _environment_differences(previous, point):
        return replace(point, change=change, break_reason=differences)
    gap = CountChange(previous.benchmark.count, change.before).percent
    if abs(gap) <= max(NOISE_FLOOR_PERCENT, change.spread):
        reason = ""
    elif is_adjacent:
        reason = "its base counts differently now, from a new definition or from noise"
    else:
        reason = "commits before it have no record"
    return replace(point, change=change, break_reason=reason, repeat_error=gap if is_adjacent else None)


def _are_comparable(old: TrendPoint, new: TrendPoint) -> bool:
    """Return whether two points share their environment, and also their definition or else their count."""
    if old.record.environment != new.record.environment:
        return False
    has_same_definition = new.benchmark.definition and new.benchmark.definition == old.benchmark.definition
    if has_same_definition and not _has_a_changed_dependency(old, new):
        return True
    return old.benchmark.count == new.benchmark.count


def _has_a_changed_dependency(old: TrendPoint, new: TrendPoint) -> bool:
    """Return whether a file that both points depend on differs. One more file is a commit's own doing."""
    before, after = old.record.dependencies or {}, new.record.dependencies or {}
    return any(before[file] != after[file] for file in before.keys() & after.keys())


def _environment_differences(old: TrendPoint, new: TrendPoint) -> str:
    """Describe how the environments differ, as in "cpu: Intel → AMD". The text is empty if they do not."""
    before, after = old.record.environment, new.record.environment
    return "; ".join(
        f"{fact}: {before.get(fact, 'unknown')} → {after.get(fact, 'unknown')}"
        for fact in sorted({*before, *after})
        if before.get(fact) != after.get(fact)
    )


def _with_relative_costs(points: list[TrendPoint]) -> list[TrendPoint]:
    """Return the points with their relative costs, and without the breaks that noise explains.

    Multiplying the changes skips the breaks, but adds up their noise, so the product would wander. The cost
    is therefore also scaled from the last count in the same environment, and that figure wins where the two
    agree to within noise. With a tolerance of 0.5%:

        CPU    base → head   multiplied  scaled  relative cost
        Intel   990 → 1000                       1.000   The first point is 1.
        Intel  1002 → 1012   1.010       1.012   1.012   They agree, so the scaled count wins.
        AMD    1300 → 1313   1.022               1.022   This environment has no earlier count.
        AMD    2000 → 2000   1.022       1.557   1.022   They disagree: the definition changed.
    """
    tolerance = _tolerance_percent(points)
    cost = 1.0
    cost_per_instruction: dict[frozenset[tuple[str, str]], float] = {}  # by environment
    finished = []
    for index, point in enumerate(points):
        if index > 0:
            cost *= growth([point.change])
        environment = frozenset(point.record.environment.items())
        if environment in cost_per_instruction:
            scaled = point.benchmark.count * cost_per_instruction[environment]
            if abs(scaled - cost) <= cost * tolerance / 100:
                cost = scaled
        cost = min(max(cost, _MIN_RELATIVE_COST), _MAX_RELATIVE_COST)
        cost_per_instruction[environment] = cost / point.benchmark.count
        is_noise = point.repeat_error is not None and abs(point.repeat_error) <= tolerance
        finished.append(
            replace(point, relative_cost=cost, break_reason="" if is_noise else point.break_reason)
        )
    return finished


def _tolerance_percent(points: Sequence[TrendPoint]) -> float:
    """Return the largest difference between two counts of one commit that passes for noise."""
    errors = [point.repeat_error for point in points if point.repeat_error]
    # Noise goes both ways. A definition that keeps growing does not.
    if errors and min(errors) < 0 < max(errors):
        return _TOLERANCE_IN_MEDIAN_ERRORS * repeat_noise(points)
    return 0
