"""What a report says about wall time."""

from collections.abc import Iterator, Sequence

from cgci.model.events import describe
from cgci.model.result import BenchmarkResult, Verdict
from cgci.model.timing import Interval, Pace, Times, Timing
from cgci.report import numbers
from cgci.report.document import Block, Fold, Line, Paragraph, Span, Table, Tone, code, prose
from cgci.walltime import pace, scaling

_UNSEEN = "Counts cannot see false sharing, lock contention, waiting or the kernel's work."


def is_notable(benchmark: BenchmarkResult) -> bool:
    return bool(benchmark.time and benchmark.time.has_moved)


def movement(change: Interval) -> str:
    if change.percent >= 100:
        return f"takes {1 + change.percent / 100:,.1f} times as long"
    return f"takes {numbers.percent(abs(change.percent), 1)} {'more' if change.percent > 0 else 'less'} time"


def cell(benchmark: BenchmarkResult) -> Line:
    """A change that chance may explain is never shown as a bare number."""
    if not (time := benchmark.time):
        return []
    if not time.has_moved:
        return [Span(str(time.pace), tone="faint")]
    tone: Tone | None = None
    if time.limit is not None:
        rise: Tone = "warning" if benchmark.verdict == Verdict.ACCEPTED else "bad"
        tone = rise if time.pace == Pace.SLOWER else "good"
    return [Span(_percent(time.change.percent), is_strong=bool(tone), tone=tone)]


def sentences(benchmark: BenchmarkResult) -> Iterator[Line]:
    time, base, head, event = benchmark.time, benchmark.base, benchmark.head, benchmark.event
    if not time or not base or not head:
        return
    interval = f"(95% interval {_range(time.change)})"
    claim = f"{movement(time.change)} {interval}" if time.has_moved else f"takes about as long {interval}"
    if pace.disagrees(benchmark):
        change = numbers.change(base.get(event, 0), head.get(event, 0))
        counts = f"its {describe(event)} " + ("are the same" if change == "0" else f"changed by {change}")
        yield [Span("Time and counts disagree:", is_strong=True), *prose(f" it {claim}, while {counts}.")]
        if time.has_moved:
            yield [Span(_UNSEEN)]
    elif time.has_moved:
        yield [Span(f"{'The whole program' if time.covers_more else 'It'} {claim}.")]
    if time.is_over_limit:
        yield [Span(f"The limit on its time is {time.limit:g}%.")]
    elif time.is_in_doubt:
        yield [Span(f"Its time may be over the limit of {time.limit:g}%, but varies too much to confirm it.")]
        yield prose("Raise `runs`, or use a quieter machine.")
    elif time.pace == Pace.SLOWER:
        yield [Span("Its time has no limit, and does not affect the verdict.")]


def details(benchmarks: Sequence[BenchmarkResult], most: int) -> list[Block]:
    """`benchmarks` has the most pressing first."""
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


def _speed_up(found: scaling.SpeedUp) -> str:
    """Variants are not timed in pairs, so a single figure from scattered runs would mislead."""
    return (
        f"×{found.typical:,.2f}"
        if found.high < 1.25 * found.low
        else f"×{found.low:,.2f} to ×{found.high:,.2f}"
    )


def _counters(timed: list[tuple[str, Timing]]) -> list[Block]:
    events = list(
        dict.fromkeys(e for _, time in timed for e in time.head.counters if e in time.base.counters)
    )
    table = Table(["Benchmark"], [code(event, most=30).text for event in events[:14]])
    for name, time in timed:
        table.rows.append([[code(name)], *(_counter(time, event) for event in events[:14])])
    return (
        [Paragraph(prose("From `perf stat`, in one more run of base and of head:")), table] if events else []
    )


def _counter(time: Timing, event: str) -> Line:
    counts = [
        numbers.count(side.counters[event]) for side in (time.base, time.head) if event in side.counters
    ]
    return [Span(" → ".join(counts))] if len(counts) == 2 else []


def _percent(change: float) -> str:
    return numbers.change(100, 100 + change, 1)


def _range(change: Interval) -> str:
    return f"{_percent(change.low)} to {_percent(change.high)}"
