"""A comparison's main table, with a row for each benchmark."""

from collections.abc import Mapping

from cgci.history.model import Trend
from cgci.model.metrics import CYCLES, INSTRUCTIONS, Metric
from cgci.model.result import BenchmarkResult, Verdict
from cgci.report import numbers
from cgci.report.comparison import moves, timing
from cgci.report.comparison.headline import MARKS
from cgci.report.document import Block, Line, Paragraph, Span, Table, Tone, code, prose
from cgci.report.history import trend

# Any other metric that moved is told beside the benchmark's name.
_COLUMNS = {INSTRUCTIONS: "Instructions", CYCLES: "Est. cycles"}
_TONES: dict[Verdict, Tone] = {
    Verdict.REGRESSION: "bad",
    Verdict.ACCEPTED: "warning",
    Verdict.IMPROVEMENT: "good",
}
_SHOWN_BY_THE_SIGN = (Verdict.REGRESSION, Verdict.IMPROVEMENT, Verdict.UNCHANGED)


def table(
    benchmarks: list[BenchmarkResult], most: int, trends: Mapping[str, Trend] | None = None
) -> list[Block]:
    """Return the table of the first `most` benchmarks, and a line about any that are left out."""
    is_timed = any(benchmark.time for benchmark in benchmarks)
    headings = ["Base", "Head", *_COLUMNS.values()]
    if is_timed:
        headings.append("Wall time")
    if trends:
        headings.append("Trend")
    totals = Table(["", "Benchmark"], headings)
    for benchmark in benchmarks[:most]:
        row = [[Span(MARKS[benchmark.verdict])], _label(benchmark)]
        for side in (benchmark.base, benchmark.head):
            row.append([Span(numbers.count(side.get(INSTRUCTIONS.key, 0)) if side else "")])
        row += [[_change(benchmark, metric)] for metric in _COLUMNS]
        if is_timed:
            row.append(timing.cell(benchmark))
        if trends:
            row.append(trend.sparkline_cell(benchmark, trends.get(benchmark.name)))
        totals.rows.append(row)
    if len(benchmarks) > most:
        return [totals, Paragraph(prose(f"And {len(benchmarks) - most:,} more, in `summary.csv`."))]
    return [totals] if totals.rows else []


def _label(benchmark: BenchmarkResult) -> Line:
    remarks = [] if benchmark.verdict in _SHOWN_BY_THE_SIGN else [benchmark.verdict.replace("-", " ")]
    for move in moves.of(benchmark):
        if move.metric not in _COLUMNS:
            remarks.append(f"{move.metric.label} {numbers.change(move.base, move.head)}")
    if benchmark.output_changed:
        remarks.append("output changed")
    return [code(benchmark.name), *prose(f" ({', '.join(remarks)})" if remarks else "")]


def _change(benchmark: BenchmarkResult, metric: Metric) -> Span:
    """Return a metric's change in percent, in colour if it is confirmed to be past its limit."""
    if not benchmark.base or not benchmark.head or metric.key not in benchmark.base:
        return Span("")
    text = numbers.change(benchmark.base[metric.key], benchmark.head.get(metric.key, 0))
    move = next((move for move in moves.of(benchmark) if move.metric == metric), None)
    return (
        Span(text, is_strong=True, tone=_TONES[move.verdict])
        if move and not moves.is_overruled_by_check(benchmark)
        else Span(text)
    )
