"""A comparison's table: a row for each benchmark."""

from collections.abc import Mapping

from cgci.history.model import Trend
from cgci.model.events import CYCLES, describe
from cgci.model.result import MOVED, BenchmarkResult, Verdict
from cgci.report import numbers
from cgci.report.comparison import timing
from cgci.report.comparison.headline import MARKS
from cgci.report.document import (
    Block,
    Paragraph,
    Span,
    Table,
    Tone,
    code,
    prose,
)
from cgci.report.history import trend

_TONES: dict[Verdict, Tone] = {
    Verdict.REGRESSION: "bad",
    Verdict.ACCEPTED: "warning",
    Verdict.IMPROVEMENT: "good",
}


def table(
    benchmarks: list[BenchmarkResult], most: int, trends: Mapping[str, Trend] | None = None
) -> list[Block]:
    is_timed = any(benchmark.time for benchmark in benchmarks)
    extras = ["Wall time"] * is_timed + ["Trend"] * bool(trends)
    totals = Table(["", "Benchmark"], ["Base", "Head", "Instructions", "Est. cycles", *extras])
    for benchmark in benchmarks[:most]:
        remarks = [str(benchmark.verdict).replace("-", " ")]
        if benchmark.verdict in (Verdict.REGRESSION, Verdict.IMPROVEMENT, Verdict.UNCHANGED):
            remarks = []  # the sign says it
        if benchmark.counted in MOVED and benchmark.event not in ("Ir", CYCLES):
            remarks.append(f"{describe(benchmark.event)} {_change(benchmark, benchmark.event).text}")
        remarks += ["output changed"] * benchmark.output_changed
        label = [code(benchmark.name), *prose(f" ({', '.join(remarks)})" if remarks else "")]
        counts = [
            [Span(numbers.count(side.get("Ir", 0)) if side else "")]
            for side in (benchmark.base, benchmark.head)
        ]
        totals.rows.append(
            [
                [Span(MARKS[benchmark.verdict])],
                label,
                *counts,
                [_change(benchmark, "Ir")],
                [_change(benchmark, CYCLES)],
                *[timing.cell(benchmark)] * is_timed,
                *([trend.cell(benchmark, trends.get(benchmark.name))] if trends else []),
            ]
        )
    if len(benchmarks) > most:
        return [
            totals,
            Paragraph([Span(f"And {len(benchmarks) - most:,} more, in "), code("summary.csv"), Span(".")]),
        ]
    return [totals] if totals.rows else []


def _change(benchmark: BenchmarkResult, event: str) -> Span:
    if not benchmark.base or not benchmark.head or event not in benchmark.base:
        return Span("")
    text = numbers.change(benchmark.base[event], benchmark.head.get(event, 0))
    if event == benchmark.event and benchmark.counted in _TONES:
        return Span(text, is_strong=True, tone=_TONES[benchmark.counted])
    return Span(text)
