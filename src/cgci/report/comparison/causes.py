"""Why a benchmark moved: a sentence, and a few rows that add up to the total."""

import posixpath
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from cgci.model.events import describe
from cgci.model.result import BenchmarkResult, Cause, Result, Share
from cgci.profiles import names
from cgci.report import numbers
from cgci.report.document import Line, Links, Span, Table, code, prose, strong

_SHOWN = 3


def source_url(result: Result, links: Links) -> str | None:
    """Where head's files can be read, for good."""
    if not links.repository or not result.head or result.head.dirty:
        return None
    return f"{links.repository}/blob/{result.head.commit}"


def name_of(cause: Cause) -> Span:
    return code(names.for_display(cause.function))


def sentences(causes: list[Cause], source: str | None) -> Iterator[Line]:
    for cause in causes[:1]:
        status = (
            [Span("uses the edited "), code(cause.through)]
            if cause.through
            else [Span("edited")] * cause.edited
        )
        place = _location(cause, cause, source)
        aside = [*status, *[Span(", ")] * bool(status and place), *place]
        yield [
            name_of(cause),
            *([Span(" ("), *aside, Span(")")] if aside else []),
            *prose(f" {cause.reason}."),
        ]
        if cause.remedy:
            yield prose(cause.remedy)


def table(benchmark: BenchmarkResult, source: str | None) -> Iterator[Table]:
    if not benchmark.causes or not benchmark.base or not benchmark.head:
        return
    total = benchmark.head.get(benchmark.event, 0) - benchmark.base.get(benchmark.event, 0)
    yield rows(benchmark.causes, total, benchmark.event, source)


def rows(causes: list[Cause], total: int, event: str, source: str | None) -> Table:
    grid = Table(["", "Where"], [describe(event).capitalize(), "Calls"])
    for cause in causes[:_SHOWN]:
        mark = Span("🔴" if cause.delta > 0 else "🟢" if cause.delta < 0 else "")
        label = [
            strong(name_of(cause)),
            Span(" "),
            *_location(cause, cause, source),
            Span(" (edited)" * cause.edited),
        ]
        change = Span(numbers.signed(cause.delta), is_strong=True, tone="bad" if cause.delta > 0 else "good")
        grid.rows.append([[mark], label, [change], _calls(cause)])
        parts = cause.parts[:4] if any(part.name for part in cause.parts) else []
        for part in parts:
            label = (
                [code(part.name), Span(" "), *_location(cause, part, source)]
                if part.name
                else [Span("own code")]
            )
            grid.rows.append([[], [Span("↳ "), *label], [Span(numbers.signed(part.delta))], _calls(part)])
        if parts and (rest := _remainder(cause.delta, parts)):
            grid.rows.append([[], [Span("↳ the rest", tone="faint")], [Span(numbers.signed(rest))], []])
    if rest := _remainder(total, causes[:_SHOWN]):
        grid.rows.append([[], [Span("everything else", tone="faint")], [Span(numbers.signed(rest))], []])
    return grid


def _remainder(whole: int, shares: Sequence[Share]) -> int:
    """Nothing, if it is lost in the rounding of the whole."""
    rest = whole - sum(share.delta for share in shares)
    return 0 if numbers.signed(whole - rest) == numbers.signed(whole) else rest


def _location(cause: Cause, share: Share, source: str | None) -> Line:
    if not cause.file or (share is not cause and not share.line):
        return []
    url = None
    if source and names.is_inside(cause.file) and ".." not in cause.file.split("/") and len(cause.file) < 300:
        url = f"{source}/{quote(cause.file, errors='replace')}" + (f"#L{share.line}" if share.line else "")
    return [code(posixpath.basename(cause.file) + (f":{share.line}" if share.line else ""), url)]


def _calls(share: Share) -> Line:
    if share.base_calls is None or share.head_calls is None or share.base_calls == share.head_calls:
        return []
    return [Span(f"{share.base_calls:,} → {share.head_calls:,}")]
