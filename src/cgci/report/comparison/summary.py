"""What a report on a comparison says, and in which order."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from cgci.history.model import Trend
from cgci.model.result import MOVED, BenchmarkResult, Result, Revision, Verdict
from cgci.report.comparison import causes, explanation, moves, timing, totals
from cgci.report.comparison.headline import MARKS, headlines
from cgci.report.document import (
    Block,
    Fold,
    Heading,
    Line,
    Links,
    Listing,
    Paragraph,
    Span,
    code,
    log_tail,
    prose,
    strong,
)
from cgci.report.history import trend
from cgci.report.numbers import plural
from cgci.verdict.acceptance import line_to_accept

_LONGEST_ACCEPTANCE_LINE = 400
_NOTES_IN_A_FULL_REPORT = 20  # Notes share their allowance with the benchmarks that are explained.
_SHOWN_ID_LENGTH, _UNIQUE_ID_LENGTH = 7, 12  # Of a commit.


@dataclass(frozen=True, kw_only=True)
class ReportSize:
    """How many of each thing a report may hold."""

    rows: int = 100
    explained: int = 8
    functions: int = 20
    log_lines: int = 25
    timed: int = 40


def summarise(
    result: Result, links: Links, size: ReportSize, trends: Mapping[str, Trend] | None = None
) -> list[Block]:
    """Return the report. It is a single line if there is nothing to tell."""
    if result.error is not None or not result.benchmarks:
        heading = Heading([Span(f"{MARKS[Verdict.FAILED]} cgci could not measure this change")])
        return [
            heading,
            *_error([], result.error or "No benchmark ran.", result.log, size),
            _footer(result, links),
        ]
    ranked = sorted(result.benchmarks, key=_rank)
    drifts = trend.drifts_by_benchmark(ranked, trends or {})
    notable: list[BenchmarkResult] = []
    quiet: list[BenchmarkResult] = []
    for benchmark in ranked:
        (notable if _is_notable(benchmark) or benchmark.name in drifts else quiet).append(benchmark)
    first, *others = headlines(result)
    if not notable and not result.notes:
        return [
            Paragraph([*first, Span(" · "), *_footer(result, links).line]),
            *timing.details(ranked, size.timed),
        ]

    blocks: list[Block] = [Heading(first), *map(Paragraph, others)]
    blocks += [Paragraph([Span("⚠️ "), *prose(note)]) for note in result.notes[: size.explained]]
    blocks += trend.drift_warnings(drifts, links, size.explained)
    blocks += totals.table(notable, size.rows, trends)
    blocks += _errors(notable, size)
    explicable = [b for b in notable if b.error is None or (b.base and b.head)]
    for benchmark in explicable[: size.explained]:
        blocks += explanation.blocks(benchmark, causes.source_url(result, links))
    if quiet:
        title = plural(len(quiet), "unchanged benchmark")
        blocks.append(Fold(title, totals.table(quiet, size.rows, trends), in_terminal=True))
    blocks += timing.details(ranked, size.timed)
    blocks += _closing_folds(result, notable, links, size)
    return [*blocks, _footer(result, links)]


def in_full(result: Result, links: Links) -> list[Block]:
    """Return the report for a reader who asked for it, so that even a quiet result shows its counts."""
    count = len(result.benchmarks)
    size = ReportSize(rows=count, explained=count + _NOTES_IN_A_FULL_REPORT, timed=count)
    first, *rest = summarise(result, links, size)
    is_single_line = not isinstance(first, Heading)
    return [first, *totals.table(result.benchmarks, size.rows), *rest] if is_single_line else [first, *rest]


def _is_notable(benchmark: BenchmarkResult) -> bool:
    has_remarks = (
        benchmark.output_changed or benchmark.error or benchmark.notes or timing.is_notable(benchmark)
    )
    return benchmark.verdict != Verdict.UNCHANGED or bool(has_remarks)


def _rank(benchmark: BenchmarkResult) -> tuple[int, float]:
    """Return a key that sorts the most pressing verdict first, and within it the largest change."""
    changes = [abs(move.head - move.base) / max(move.base, 1) for move in moves.of(benchmark)[:1]]
    if benchmark.time and benchmark.time.has_moved:
        changes.append(abs(benchmark.time.change.percent) / 100)
    return list(Verdict).index(benchmark.verdict), -max(changes, default=0)


def _errors(benchmarks: list[BenchmarkResult], size: ReportSize) -> Iterator[Block]:
    """Yield each distinct error once. Many benchmarks may share one, such as the failure of base's build."""
    affected: dict[tuple[str, str | None], list[str]] = {}
    for benchmark in benchmarks:
        if benchmark.error is not None:
            affected.setdefault((benchmark.error, benchmark.log), []).append(benchmark.name)
    for (error, log), names in list(affected.items())[: size.explained]:
        subject = code(names[0]) if len(names) == 1 else Span(plural(len(names), "benchmark"))
        yield from _error([strong(subject), Span(": ")], error, log, size)


def _error(subject: Line, error: str, log: str | None, size: ReportSize) -> Iterator[Block]:
    yield Paragraph([*subject, *prose(error)])
    if log:
        yield log_tail(log, size.log_lines)


def _closing_folds(
    result: Result, notable: list[BenchmarkResult], links: Links, size: ReportSize
) -> Iterator[Fold]:
    moved = [b for b in notable if b.counted in MOVED and not moves.is_overruled_by_check(b)][
        : size.explained
    ]
    if tables := [block for b in moved for block in explanation.function_table(b, size.functions)]:
        yield Fold("Self cost by function", tables)
    if regressed := [b for b in notable if b.verdict == Verdict.REGRESSION][: size.explained]:
        yield _how_to_accept(regressed)
    if (moved or result.having(*MOVED)) and links.repository and result.base and result.head:
        yield _how_to_reproduce(result.base, result.head)


def _how_to_accept(regressed: list[BenchmarkResult]) -> Fold:
    advice = "Put this, with your reason, in the pull request's description or a commit message:"
    lines = "\n".join(code(line_to_accept(b), most=_LONGEST_ACCEPTANCE_LINE).text for b in regressed)
    return Fold(
        "Accept a regression on purpose", [Paragraph([Span(advice)]), Listing(lines)], in_terminal=True
    )


def _how_to_reproduce(base: Revision, head: Revision) -> Fold:
    ids = f"{base.commit[:_UNIQUE_ID_LENGTH]} {head.commit[:_UNIQUE_ID_LENGTH]}"
    # A pull request's test merge is in nobody's clone, so it is fetched first.
    return Fold("Reproduce locally", [Listing(f"git fetch origin {head.commit}\ncgci compare {ids}")])


def _footer(result: Result, links: Links) -> Paragraph:
    line = [Span("cgci")]
    if result.base and result.head:
        head = Span("the working tree") if result.head.dirty else code(result.head.commit[:_SHOWN_ID_LENGTH])
        line += [Span(" compared "), code(result.base.commit[:_SHOWN_ID_LENGTH]), Span(" with "), head]
    if links.artefact:
        line += [Span(" · "), Span("CSV, report and profiles", url=links.artefact)]
    return Paragraph(line)
