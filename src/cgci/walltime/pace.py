"""What native times mean for a verdict, and whether the counts tell the same story."""

from collections.abc import Sequence

from cgci.model.result import MOVED, BenchmarkResult, Verdict
from cgci.model.timing import Interval, Pace, Timing
from cgci.walltime import intervals

# Percent. Two copies of one program can differ a little for good, by where they lie in memory.
NOTICEABLE = 5.0
MOST_BATCHES = 4


def margin(limit: float | None) -> float:
    return NOTICEABLE if limit is None else limit


def of_interval(change: Interval, limit: float | None) -> Pace:
    most = margin(limit)
    if change.low > most:
        return Pace.SLOWER
    if change.high < _undoing(most):
        return Pace.FASTER
    return Pace.STEADY if _undoing(most) <= change.low and change.high <= most else Pace.UNCLEAR


def of_batches(base: Sequence[float], head: Sequence[float], size: int, limit: float | None) -> Pace:
    """Time has moved only if two batches say so, each by itself, and all of them together."""
    overall = of_interval(intervals.paired(base, head), limit)
    batches = [slice(at, at + size) for at in range(0, len(base), size)]
    paces = [of_interval(intervals.paired(base[batch], head[batch]), limit) for batch in batches]
    return overall if overall == Pace.STEADY or paces.count(overall) >= 2 else Pace.UNCLEAR


def needs_another_batch(base: Sequence[float], head: Sequence[float], size: int, limit: float | None) -> bool:
    """While time looks to have moved, and that is not confirmed."""
    most = margin(limit)
    looks_moved = not _undoing(most) <= intervals.paired(base, head).percent <= most
    is_open = len(base) < MOST_BATCHES * size and of_batches(base, head, size, limit) == Pace.UNCLEAR
    return looks_moved and is_open


def judge(benchmark: BenchmarkResult, time: Timing) -> None:
    """Time changes a verdict only where it has a limit, and never excuses a rise in the counts."""
    benchmark.time = time
    if time.is_over_limit:
        benchmark.overrule(Verdict.REGRESSION)
        # The least that it rose by, so that chance does not break an accepted ceiling.
        benchmark.excess = max(benchmark.excess or 0, time.change.low)
    elif time.limit is not None and time.pace == Pace.FASTER and benchmark.verdict != Verdict.REGRESSION:
        benchmark.overrule(Verdict.IMPROVEMENT)
    elif time.is_in_doubt and benchmark.verdict == Verdict.UNCHANGED:
        benchmark.overrule(Verdict.NOISY)


def disagrees(benchmark: BenchmarkResult) -> bool:
    """Times that are merely noisy disagree with nothing."""
    time, event = benchmark.time, benchmark.event
    if not time or time.covers_more or not (benchmark.base and benchmark.head and benchmark.base.get(event)):
        return False
    counted = 100 * (benchmark.head.get(event, 0) / benchmark.base[event] - 1)
    if time.has_moved:
        sign, least = (1, time.change.low) if time.pace == Pace.SLOWER else (-1, -time.change.high)
        # Not all instructions cost the same, so the counts may explain twice their own size.
        return least > max(2 * sign * counted, 0) + min(margin(time.limit), NOTICEABLE)
    nearest = min(max(counted, time.change.low), time.change.high)
    is_moved = benchmark.counted in MOVED
    return is_moved and time.pace == Pace.STEADY and abs(counted) > 2 * abs(nearest) + NOTICEABLE


def _undoing(rise: float) -> float:
    """The fall that mirrors a rise: a limit of 100% is twice the time, or half."""
    return 100 * (100 / (100 + rise) - 1)
