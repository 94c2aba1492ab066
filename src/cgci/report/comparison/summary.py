"""What a report on a comparison says, and in which order."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from cgci.history.model import Trend
from cgci.model.result import MOVED, BenchmarkResult, Result, Revision, Verdict
from cgci.report.comparison import causes, findings, timing, totals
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
    listing,
    prose,
    strong,
)
from cgci.report.history import trend
from cgci.report.numbers import plural
from cgci.verdict import policy


@dataclass(frozen=True)
class Room:
    """How much a report may hold."""

    rows: int = 100
    explained: int = 8
    functions: int = 20
    log_lines: int = 25
    timed: int = 40


def summarise(
    result: Result, links: Links, room: Room, trends: Mapping[str, Trend] | None = None
) -> list[Block]:
    if result.error is not None or not result.benchmarks:
        heading = Heading([Span(f"{MARKS[Verdict.FAILED]} cgci could not measure this change")])
        return [
            heading,
            *_trouble([], result.error or "No benchmark ran.", result.log, room),
            _footer(result, links),
        ]
    ranked = sorted(result.benchmarks, key=_rank)
    drifts = trend.drifting(ranked, trends or {})

    def is_quiet(benchmark: BenchmarkResult) -> bool:
        return benchmark.verdict == Verdict.UNCHANGED and not (
            benchmark.output_changed
            or benchmark.name in drifts
            or benchmark.error
            or timing.is_notable(benchmark)
        )

    notable, quiet = [b for b in ranked if not is_quiet(b)], [b for b in ranked if is_quiet(b)]
    first, *others = headlines(result)
    if not notable and not result.notes:
        line = [*first, Span(" · "), *_footer(result, links).line]
        return [Paragraph(line), *timing.details(ranked, room.timed)]
    blocks: list[Block] = [Heading(first), *map(Paragraph, others)]
    blocks += [Paragraph([Span("⚠️ "), *prose(note)]) for note in result.notes[: room.explained]]
    blocks += trend.warnings(drifts, links, room.explained)
    blocks += totals.table(notable, room.rows, trends)
    blocks += _troubles(notable, room)
    for benchmark in [b for b in notable if b.error is None or (b.base and b.head)][: room.explained]:
        blocks += findings.explanation(benchmark, causes.source_url(result, links))
    if quiet:
        blocks.append(
            Fold(
                plural(len(quiet), "unchanged benchmark"),
                totals.table(quiet, room.rows, trends),
                in_terminal=True,
            )
        )
    blocks += timing.details(ranked, room.timed)
    if moved := [b for b in notable if b.counted in MOVED][: room.explained]:
        blocks.append(
            Fold(
                "Self cost by function",
                [part for b in moved for part in findings.functions(b, room.functions)],
            )
        )
    if regressed := [b for b in notable if b.verdict == Verdict.REGRESSION][: room.explained]:
        blocks.append(_how_to_accept(regressed))
    if (moved or result.having(*MOVED)) and links.repository and result.base and result.head:
        blocks.append(_how_to_reproduce(result.base, result.head))
    return [*blocks, _footer(result, links)]


def in_full(result: Result, links: Links) -> list[Block]:
    """For a reader who asked: even a quiet result shows its counts."""
    size = len(result.benchmarks)
    room = Room(rows=size, explained=size + 20, timed=size)
    first, *rest = summarise(result, links, room)
    return [first, *([] if isinstance(first, Heading) else totals.table(result.benchmarks, room.rows)), *rest]


def _rank(benchmark: BenchmarkResult) -> tuple[int, float]:
    base, head = (side.get(benchmark.event, 0) if side else 0 for side in (benchmark.base, benchmark.head))
    size = abs(head - base) / max(base, 1) if benchmark.counted in MOVED else 0
    if benchmark.time and benchmark.time.has_moved:
        size = max(size, abs(benchmark.time.change.percent) / 100)
    return list(Verdict).index(benchmark.verdict), -size


def _troubles(benchmarks: list[BenchmarkResult], room: Room) -> Iterator[Block]:
    """A failure that many share, such as base's build, is told once."""
    sharing: dict[tuple[str, str | None], list[str]] = {}
    for benchmark in benchmarks:
        if benchmark.error is not None:
            sharing.setdefault((benchmark.error, benchmark.log), []).append(benchmark.name)
    for (error, log), sufferers in list(sharing.items())[: room.explained]:
        subject = strong(
            code(sufferers[0]) if len(sufferers) == 1 else Span(plural(len(sufferers), "benchmark"))
        )
        yield from _trouble([subject, Span(": ")], error, log, room)


def _trouble(subject: Line, error: str, log: str | None, room: Room) -> list[Block]:
    return [Paragraph([*subject, *prose(error)]), *([listing(log, room.log_lines)] if log else [])]


def _how_to_accept(regressed: list[BenchmarkResult]) -> Fold:
    advice = "Put this, with your reason, in the pull request's description or a commit message:"
    lines = "\n".join(code(policy.line_to_accept(benchmark), most=400).text for benchmark in regressed)
    return Fold(
        "Accept a regression on purpose", [Paragraph([Span(advice)]), Listing(lines)], in_terminal=True
    )


def _how_to_reproduce(base: Revision, head: Revision) -> Fold:
    # A pull request's test merge is in nobody's clone.
    commands = f"git fetch origin {head.commit}\ncgci compare {base.commit[:12]} {head.commit[:12]}"
    return Fold("Reproduce locally", [Listing(commands)])


def _footer(result: Result, links: Links) -> Paragraph:
    line = [Span("cgci")]
    if result.base and result.head:
        head = Span("the working tree") if result.head.dirty else code(result.head.commit[:7])
        line += [Span(" compared "), code(result.base.commit[:7]), Span(" with "), head]
    if links.artefact:
        line += [Span(" · "), Span("CSV, report and profiles", url=links.artefact)]
    return Paragraph(line)
