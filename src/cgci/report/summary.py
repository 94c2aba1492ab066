"""What a report on a comparison says, and in which order."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from cgci.analysis import names, policy
from cgci.model.events import CYCLES, describe
from cgci.model.history import Trend
from cgci.model.result import BenchmarkResult, Result, Revision, Verdict
from cgci.report import causes, numbers, timing, trend
from cgci.report.document import (
    Block,
    Fold,
    Heading,
    Line,
    Links,
    Listing,
    Paragraph,
    Span,
    Table,
    Tone,
    code,
    joined,
    listing,
    prose,
    strong,
)
from cgci.report.headline import MARKS, headlines, plural

_MOVED = (Verdict.REGRESSION, Verdict.ACCEPTED, Verdict.IMPROVEMENT)
_TONES: dict[Verdict, Tone] = {
    Verdict.REGRESSION: "bad",
    Verdict.ACCEPTED: "warning",
    Verdict.IMPROVEMENT: "good",
}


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
    blocks += _totals(notable, room, trends)
    blocks += _troubles(notable, room)
    for benchmark in [b for b in notable if b.error is None or (b.base and b.head)][: room.explained]:
        blocks += _explanation(benchmark, causes.source_url(result, links))
    if quiet:
        blocks.append(
            Fold(plural(len(quiet), "unchanged benchmark"), _totals(quiet, room, trends), in_terminal=True)
        )
    blocks += timing.details(ranked, room.timed)
    if moved := [b for b in notable if b.counted in _MOVED][: room.explained]:
        blocks.append(
            Fold("Self cost by function", [part for b in moved for part in _functions(b, room.functions)])
        )
    if regressed := [b for b in notable if b.verdict == Verdict.REGRESSION][: room.explained]:
        blocks.append(_how_to_accept(regressed))
    if (moved or result.having(*_MOVED)) and links.repository and result.base and result.head:
        blocks.append(_how_to_reproduce(result.base, result.head))
    return [*blocks, _footer(result, links)]


def in_full(result: Result, links: Links) -> list[Block]:
    """For a reader who asked: even a quiet result shows its counts."""
    size = len(result.benchmarks)
    room = Room(rows=size, explained=size + 20, timed=size)
    first, *rest = summarise(result, links, room)
    return [first, *([] if isinstance(first, Heading) else _totals(result.benchmarks, room)), *rest]


def _rank(benchmark: BenchmarkResult) -> tuple[int, float]:
    base, head = (side.get(benchmark.event, 0) if side else 0 for side in (benchmark.base, benchmark.head))
    size = abs(head - base) / max(base, 1) if benchmark.counted in _MOVED else 0
    if benchmark.time and benchmark.time.has_moved:
        size = max(size, abs(benchmark.time.change.percent) / 100)
    return list(Verdict).index(benchmark.verdict), -size


def _totals(
    benchmarks: list[BenchmarkResult], room: Room, trends: Mapping[str, Trend] | None = None
) -> list[Block]:
    is_timed = any(benchmark.time for benchmark in benchmarks)
    extras = ["Wall time"] * is_timed + ["Trend"] * bool(trends)
    table = Table(["", "Benchmark"], ["Base", "Head", "Instructions", "Est. cycles", *extras])
    for benchmark in benchmarks[: room.rows]:
        remarks = [str(benchmark.verdict).replace("-", " ")]
        if benchmark.verdict in (Verdict.REGRESSION, Verdict.IMPROVEMENT, Verdict.UNCHANGED):
            remarks = []  # the sign says it
        if benchmark.counted in _MOVED and benchmark.event not in ("Ir", CYCLES):
            remarks.append(f"{describe(benchmark.event)} {_change(benchmark, benchmark.event).text}")
        remarks += ["output changed"] * benchmark.output_changed
        label = [code(benchmark.name), *prose(f" ({', '.join(remarks)})" if remarks else "")]
        counts = [
            [Span(numbers.count(side.get("Ir", 0)) if side else "")]
            for side in (benchmark.base, benchmark.head)
        ]
        table.rows.append(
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
    if len(benchmarks) > room.rows:
        return [
            table,
            Paragraph(
                [Span(f"And {len(benchmarks) - room.rows:,} more, in "), code("summary.csv"), Span(".")]
            ),
        ]
    return [table] if table.rows else []


def _change(benchmark: BenchmarkResult, event: str) -> Span:
    if not benchmark.base or not benchmark.head or event not in benchmark.base:
        return Span("")
    text = numbers.change(benchmark.base[event], benchmark.head.get(event, 0))
    if event == benchmark.event and benchmark.counted in _TONES:
        return Span(text, is_strong=True, tone=_TONES[benchmark.counted])
    return Span(text)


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


def _explanation(benchmark: BenchmarkResult, source: str | None) -> Iterator[Block]:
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


def _functions(benchmark: BenchmarkResult, most: int) -> Iterator[Block]:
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
