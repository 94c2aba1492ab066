"""What a report says about wall time."""

from collections.abc import Iterator, Sequence

from cgci.model import metrics
from cgci.model.result import MOVED, BenchmarkResult, Verdict
from cgci.model.timing import Interval, Pace, TimeReason, Times, Timing
from cgci.report import numbers
from cgci.report.document import Block, Fold, Line, Paragraph, Span, Table, Tone, code, prose
from cgci.walltime import pace, scaling

_UNSEEN = "Counts cannot see false sharing, lock contention, waiting or the kernel's work."
_REASONS = {
    TimeReason.SYSTEM_CALLS: "makes more system calls",
    TimeReason.WAITING: "sleeps or waits for longer",
    TimeReason.KERNEL: "gives the kernel more to do",
    TimeReason.PAGE_FAULTS: "has more page faults",
    TimeReason.ATOMICS: "runs more atomic instructions",
    TimeReason.DIVISIONS: "runs more divisions",
    TimeReason.MISPREDICTIONS: "mispredicts more branches",
    TimeReason.CACHE_MISSES: "misses the caches more often",
    TimeReason.OTHER_INSTRUCTIONS: "runs other instructions, which take the CPU longer",
}
_TOLD_BY_THE_CAUSE = set(TimeReason) - {
    TimeReason.PAGE_FAULTS,
    TimeReason.OTHER_INSTRUCTIONS,
    TimeReason.NATIVE_ONLY,
}
_TWICE_AS_LONG = 100  # In percent. From here, a ratio is easier to take in.
_SCATTERED = 1.25  # A speed-up is shown as a range if its ends are this far apart.
_MOST_COUNTERS, _LONGEST_COUNTER_NAME = 14, 30


def is_notable(benchmark: BenchmarkResult) -> bool:
    """Return whether its time moved, which is worth telling even if it has no limit."""
    return bool(benchmark.time and benchmark.time.has_moved)


def movement(change: Interval) -> str:
    """Return what the benchmark does now, such as "takes 12.0% more time"."""
    if change.percent >= _TWICE_AS_LONG:
        return f"takes {1 + change.percent / 100:,.1f} times as long"
    return f"takes {numbers.percent(abs(change.percent), 1)} {'more' if change.percent > 0 else 'less'} time"


def cell(benchmark: BenchmarkResult) -> Line:
    """Return the main table's cell. A change that chance may explain is never shown as a bare number."""
    if not (time := benchmark.time):
        return []
    if not time.has_moved:
        return [Span(str(time.pace), tone="faint")]
    tone: Tone | None = None
    if time.limit is not None or (time.is_check and benchmark.verdict in MOVED):
        rise: Tone = "warning" if benchmark.verdict == Verdict.ACCEPTED else "bad"
        tone = rise if time.pace == Pace.SLOWER else "good"
    return [Span(_percent(time.change.percent), is_strong=bool(tone), tone=tone)]


def sentences(benchmark: BenchmarkResult) -> Iterator[Line]:
    """Yield what there is to say about a benchmark's time, beside its counts and its limit."""
    time, base, head, event = benchmark.time, benchmark.base, benchmark.head, benchmark.event
    if not time or not base or not head:
        return
    interval = f"(95% interval {_range(time.change)})"
    claim = f"{movement(time.change)} {interval}" if time.has_moved else f"takes about as long {interval}"
    if pace.disagrees(benchmark) or (time.is_check and benchmark.counts_verdict):
        change = numbers.change(base.get(event, 0), head.get(event, 0))
        counts = f"its {metrics.named(event).label} " + (
            "are the same" if change == "0" else f"changed by {change}"
        )
        yield [Span("Time and counts disagree:", is_strong=True), *prose(f" it {claim}, while {counts}.")]
        if time.has_moved and not time.is_check:
            yield [Span(_UNSEEN)]
    elif time.has_moved:
        yield [Span(f"{'The whole program' if time.covers_more else 'It'} {claim}.")]
    if time.is_check:
        if not benchmark.causes or time.reason not in _TOLD_BY_THE_CAUSE:
            yield prose(_reason(time))
    elif time.is_over_limit:
        yield [Span(f"The limit on its time is {time.limit:g}%.")]
    elif time.is_in_doubt:
        yield [Span(f"Its time may be over the limit of {time.limit:g}%, but varies too much to confirm it.")]
        yield prose("Raise `runs`, or use a quieter machine.")
    elif time.pace == Pace.SLOWER:
        yield [Span("Its time has no limit, and does not affect the verdict.")]


def _reason(time: Timing) -> str:
    """Return what the default check found to explain a change in time."""
    if time.reason is TimeReason.NATIVE_ONLY:
        return "The difference lies in code that ran only natively, and so was never counted."
    if time.reason:
        return f"The slower side {_REASONS[time.reason]}."
    if pace.exceeds(time.change, pace.BEYOND_LAYOUT):
        return f"Both sides execute much the same. {_UNSEEN}"
    return "Both sides execute much the same, so the time probably follows where the code lies in memory."


def details(benchmarks: Sequence[BenchmarkResult], most: int) -> list[Block]:
    """Return the fold with the statistics of the first `most` benchmarks that were timed."""
    timed = [(benchmark.name, benchmark.time) for benchmark in benchmarks if benchmark.time]
    if not timed:
        return []
    blocks: list[Block] = [_statistics(timed[:most])]
    if len(timed) > most:
        blocks.append(Paragraph(prose(f"And {len(timed) - most:,} more, in `summary.csv`.")))
    blocks += _scaling(list(scaling.steps(benchmarks))[:most])
    blocks += _counters(timed[:most])
    return [Fold("Wall time", blocks, in_terminal=True)]


def _statistics(timed: list[tuple[str, Timing]]) -> Table:
    table = Table(["Benchmark", ""], ["Median", "Mean", "SD", "Peak memory", "Change", "95% interval"])
    for name, time in timed:
        change = [Span(_percent(time.change.percent), tone=None if time.has_moved else "faint")]
        table.rows.append([[code(name)], [Span("base")], *_figures(time.base), [], []])
        table.rows.append([[], [Span("head")], *_figures(time.head), change, [Span(_range(time.change))]])
    return table


def _figures(times: Times) -> list[Line]:
    durations = map(numbers.duration, (times.median, times.mean, times.stdev))
    return [[Span(text)] for text in (*durations, numbers.size(times.peak_memory))]


def _scaling(steps: list[scaling.ScalingRow]) -> list[Block]:
    table = Table(["Benchmark"], ["Threads", "CPUs", "Base", "Head"])
    for step in steps:
        figures = f"{step.threads:,}", f"{step.cpus:,}", _speed_up(step.base), _speed_up(step.head)
        table.rows.append([[code(step.name)], *([Span(figure)] for figure in figures)])
    return [Paragraph([Span("Speed-up over the fewest threads:")]), table] if steps else []


def _speed_up(speed_up: scaling.SpeedUp) -> str:
    """Return one figure or a range. Variants are not timed in pairs, so scattered runs could mislead."""
    if speed_up.high < _SCATTERED * speed_up.low:
        return f"×{speed_up.typical:,.2f}"
    return f"×{speed_up.low:,.2f} to ×{speed_up.high:,.2f}"


def _counters(timed: list[tuple[str, Timing]]) -> list[Block]:
    on_both_sides = (
        event for _, time in timed for event in time.head.counters if event in time.base.counters
    )
    events = list(dict.fromkeys(on_both_sides))[:_MOST_COUNTERS]
    if not events:
        return []
    table = Table(["Benchmark"], [code(event, most=_LONGEST_COUNTER_NAME).text for event in events])
    for name, time in timed:
        table.rows.append([[code(name)], *(_counter(time, event) for event in events)])
    return [Paragraph(prose("From `perf stat`, in one more run of base and of head:")), table]


def _counter(time: Timing, event: str) -> Line:
    if event not in time.base.counters or event not in time.head.counters:
        return []
    return [Span(f"{numbers.count(time.base.counters[event])} → {numbers.count(time.head.counters[event])}")]


def _percent(change: float) -> str:
    return numbers.change(100, 100 + change, 1)


def _range(change: Interval) -> str:
    if _percent(change.high).startswith("×"):  # Both ends are then given as ratios.
        return f"×{1 + change.low / 100:,.1f} to {_percent(change.high)}"
    return f"{_percent(change.low)} to {_percent(change.high)}"
