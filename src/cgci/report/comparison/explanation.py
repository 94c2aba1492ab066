"""What a report says about one benchmark, below the table."""

from collections.abc import Iterator

from cgci.model import metrics
from cgci.model.result import Aside, BenchmarkResult, Outcome, Verdict
from cgci.profiles import names
from cgci.report import numbers
from cgci.report.comparison import causes, moves, timing
from cgci.report.comparison.moves import Move
from cgci.report.document import Block, Line, Paragraph, Span, Table, code, joined, prose, strong

_MOST_VARYING_FUNCTIONS = 3
_MOST_NOTES = 3
_ARTEFACTS = {
    Outcome.LAYOUT: "where code or strings lie in memory, which any edit can shift",
    Outcome.OVERCOUNTED: "`rep` instructions, which valgrind counts a step at a time",
}
_SET_ASIDE = {
    Aside.STRINGS: "Part of the difference in {label} comes from where strings lie, and is set aside.",
    Aside.REPEATS: "Valgrind overstates the {label} of `rep` instructions, and that excess is set aside.",
    Aside.LOADER: "The table's totals include the dynamic loader, which is much of this program's work.",
}


def blocks(benchmark: BenchmarkResult, source: str | None) -> Iterator[Block]:
    """Yield a paragraph and a table on the leading change, then on each other that has a different cause."""
    sentences = [
        *causes.sentences(benchmark.causes, source),
        *_changes_without_a_cause(benchmark),
        *timing.sentences(benchmark),
        *_remarks(benchmark),
    ]
    name = strong(code(benchmark.name))
    if sentences:
        yield _paragraph([name, Span(":")], sentences)
    for move in moves.with_distinct_causes(benchmark):
        if move.causes != benchmark.causes:  # Otherwise the first paragraph has told of them.
            lead = [name, *prose(f" also {moves.phrase(move)}:")]
            yield _paragraph(lead, list(causes.sentences(move.causes, source)))
        yield _cause_table(move, source)


def function_table(benchmark: BenchmarkResult, most: int) -> Iterator[Block]:
    """Yield the functions whose self cost changed most, in rows that add up to the total."""
    key = benchmark.event
    changed = sorted((f for f in benchmark.functions if f.delta(key)), key=lambda f: -abs(f.delta(key)))
    table = Table(["Function"], ["Base", "Head", "Change"])
    for function in changed[:most]:
        figures = [numbers.count((side or {}).get(key, 0)) for side in (function.base, function.head)]
        figures.append(numbers.signed(function.delta(key)))
        table.rows.append([[code(names.for_display(function.name))], *([Span(text)] for text in figures)])
    if rest := sum(function.delta(key) for function in changed[most:]):
        table.rows.append([[Span("everything else", tone="faint")], [], [], [Span(numbers.signed(rest))]])
    if table.rows:
        yield Paragraph([code(benchmark.name), *prose(f", {metrics.named(key).label}:")])
        yield table


def _paragraph(lead: Line, sentences: list[Line]) -> Paragraph:
    return Paragraph([*lead, *(span for sentence in sentences for span in (Span(" "), *sentence))])


def _cause_table(move: Move, source: str | None) -> Table:
    return causes.rows(move.causes, move.head - move.base, move.metric.key, source)


def _changes_without_a_cause(benchmark: BenchmarkResult) -> Iterator[Line]:
    """Yield the values of each metric that moved and is no sum over functions, so that it has no table."""
    for move in moves.of(benchmark):
        if not move.metric.adds_up:
            base, head = (moves.amount(move.metric, value) for value in (move.base, move.head))
            yield prose(f"Its {move.metric.label} went from {base} to {head}.")


def _remarks(benchmark: BenchmarkResult) -> Iterator[Line]:
    if benchmark.verdict == Verdict.REMOVED:
        yield [Span("This change removes the benchmark.")]
    if benchmark.acceptance:
        reason = benchmark.acceptance.reason.rstrip(".")
        yield [Span(f"Accepted up to {benchmark.acceptance.ceiling:g}%: "), *prose(f"{reason}.")]
    if benchmark.output_changed:
        yield [Span("Its output differs from base's, so it may not be doing the same work.")]
    yield from _remarks_on_noise(benchmark)
    yield from map(prose, benchmark.notes[:_MOST_NOTES])


def _remarks_on_noise(benchmark: BenchmarkResult) -> Iterator[Line]:
    leading = benchmark.finding(benchmark.event)
    varies = (
        leading.outcome in (Outcome.CHANCE, Outcome.SCATTERED)
        if leading
        else benchmark.counted == Verdict.NOISY
    )
    if varies and benchmark.spread:
        yield _variation(benchmark, benchmark.spread)
    for finding in benchmark.findings:
        label = metrics.named(finding.metric).label
        if finding.outcome in _ARTEFACTS:
            yield prose(f"The difference in {label} comes from {_ARTEFACTS[finding.outcome]}.")
        elif finding.outcome.has_moved:
            yield from (prose(_SET_ASIDE[aside].format(label=label)) for aside in finding.set_aside)


def _variation(benchmark: BenchmarkResult, spread: float) -> Line:
    label = metrics.named(benchmark.event).label
    line = prose(
        f"Over {benchmark.samples} samples its {label} vary by {numbers.percent(spread)} "
        "with no change to the code"
    )
    if functions := [code(names.for_display(name)) for name in benchmark.varying[:_MOST_VARYING_FUNCTIONS]]:
        line += [Span(", mostly in "), *joined(functions)]
    return [*line, Span(".")]
