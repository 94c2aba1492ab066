"""What a report says about one benchmark."""

from collections.abc import Iterator

from cgci.model.events import describe
from cgci.model.result import BenchmarkResult, Verdict
from cgci.profiles import names
from cgci.report import numbers
from cgci.report.comparison import causes, timing
from cgci.report.document import (
    Block,
    Line,
    Paragraph,
    Span,
    Table,
    code,
    joined,
    prose,
    strong,
)


def explanation(benchmark: BenchmarkResult, source: str | None) -> Iterator[Block]:
    sentences = [
        *causes.sentences(benchmark.causes, source),
        *timing.sentences(benchmark),
        *_remarks(benchmark),
    ]
    if sentences:
        line = [span for sentence in sentences for span in (Span(" "), *sentence)]
        yield Paragraph([strong(code(benchmark.name)), Span(":"), *line])
    yield from causes.table(benchmark, source)


def _remarks(benchmark: BenchmarkResult) -> Iterator[Line]:
    if benchmark.verdict == Verdict.REMOVED:
        yield [Span("This change removes the benchmark.")]
    if benchmark.acceptance:
        yield [
            Span(f"Accepted up to {benchmark.acceptance.ceiling:g}%: "),
            *prose(benchmark.acceptance.reason.rstrip(".") + "."),
        ]
    if benchmark.output_changed:
        yield [Span("Its output differs from base's, so it may not be doing the same work.")]
    if benchmark.counted == Verdict.NOISY and benchmark.spread and benchmark.varying:
        culprits = joined([code(names.for_display(name)) for name in benchmark.varying[:3]])
        yield [
            Span(f"Over {benchmark.draws} draws its {describe(benchmark.event)} vary by "),
            Span(f"{numbers.percent(benchmark.spread)} with no change to the code, mostly in "),
            *culprits,
            Span("."),
        ]
    yield from map(prose, benchmark.notes[:3])


def functions(benchmark: BenchmarkResult, most: int) -> Iterator[Block]:
    """Self cost, in rows that add up to the total."""
    event = benchmark.event
    changed = sorted((f for f in benchmark.functions if f.delta(event)), key=lambda f: -abs(f.delta(event)))
    table = Table(["Function"], ["Base", "Head", "Change"])
    for function in changed[:most]:
        costs = [[Span(numbers.count((side or {}).get(event, 0)))] for side in (function.base, function.head)]
        table.rows.append(
            [
                [code(names.for_display(function.name))],
                *costs,
                [Span(numbers.signed(function.delta(event)))],
            ]
        )
    if rest := sum(function.delta(event) for function in changed[most:]):
        table.rows.append([[Span("everything else", tone="faint")], [], [], [Span(numbers.signed(rest))]])
    if table.rows:
        yield Paragraph([code(benchmark.name), *prose(f", {describe(event)}:")])
        yield table
