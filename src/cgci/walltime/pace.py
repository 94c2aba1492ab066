"""Say whether native times moved, and whether the counts tell the same story. This module is pure."""

from collections.abc import Sequence

from cgci.model.result import MOVED, BenchmarkResult
from cgci.model.timing import Interval, Pace
from cgci.walltime import intervals

# In percent. Two copies of one program can differ a little for good, by where they lie in memory.
NOTICEABLE = 5.0
# The default check of a verdict, in percent. docs/wall-time.md gives the measurements behind these.
CONTRARY = 10.0  # Time that moves this far against the counts takes away their verdict.
LARGE = 25.0  # Time that moves this far gives a verdict of its own, if something that ran explains it.
BEYOND_LAYOUT = 150.0  # Time that moves this far needs no explanation.
MOST_BATCHES = 4
_BATCHES_THAT_CONFIRM = 2
# Not all instructions cost the same, so a change in counts or in time may explain this many times its size.
EXPLAINS = 2


def margin(limit: float | None) -> float:
    """Return the percentage that time must move by to count as slower."""
    return NOTICEABLE if limit is None else limit


def of_interval(change: Interval, limit: float | None) -> Pace:
    """Return where a whole confidence interval lies against the margin."""
    rise = margin(limit)
    fall = mirrored(rise)
    if change.low > rise:
        return Pace.SLOWER
    if change.high < fall:
        return Pace.FASTER
    return Pace.STEADY if fall <= change.low and change.high <= rise else Pace.UNCLEAR


def of_batches(base: Sequence[float], head: Sequence[float], size: int, limit: float | None) -> Pace:
    """Return the pace of some batches. Time has moved only if two say so alone, and all of them together."""
    overall = of_interval(intervals.paired_change(base, head), limit)
    batches = [slice(start, start + size) for start in range(0, len(base), size)]
    paces = [of_interval(intervals.paired_change(base[batch], head[batch]), limit) for batch in batches]
    is_confirmed = overall is Pace.STEADY or paces.count(overall) >= _BATCHES_THAT_CONFIRM
    return overall if is_confirmed else Pace.UNCLEAR


def needs_another_batch(base: Sequence[float], head: Sequence[float], size: int, limit: float | None) -> bool:
    """Return whether time looks to have moved, and another batch may confirm that."""
    rise = margin(limit)
    looks_moved = not mirrored(rise) <= intervals.paired_change(base, head).percent <= rise
    is_open = len(base) < MOST_BATCHES * size and of_batches(base, head, size, limit) is Pace.UNCLEAR
    return looks_moved and is_open


def exceeds(change: Interval, margin: float) -> bool:
    """Return whether a whole confidence interval lies past a margin, in either direction."""
    return of_interval(change, margin) in (Pace.SLOWER, Pace.FASTER)


def disagrees(benchmark: BenchmarkResult) -> bool:
    """Return whether time and counts cannot both describe one change. Noisy times disagree with nothing."""
    time, base, head, key = benchmark.time, benchmark.base, benchmark.head, benchmark.event
    if not time or time.covers_more or not (base and head and base.get(key)):
        return False
    counted = 100 * (head.get(key, 0) / base[key] - 1)
    slack = min(margin(time.limit), NOTICEABLE)
    if time.pace is Pace.SLOWER:
        return time.change.low > max(EXPLAINS * counted, 0) + slack
    if time.pace is Pace.FASTER:
        return time.change.high < min(EXPLAINS * counted, 0) - slack
    nearest = min(max(counted, time.change.low), time.change.high)
    rules_it_out = time.pace is Pace.STEADY and abs(counted) > EXPLAINS * abs(nearest) + NOTICEABLE
    return benchmark.counted in MOVED and rules_it_out


def mirrored(change: float) -> float:
    """Return the change that undoes another, in percent: +100% is twice the time, and -50% undoes it."""
    return 100 * (100 / (100 + change) - 1)
