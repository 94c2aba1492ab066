"""Why a benchmark moved: a sentence, and a few rows that add up to the total."""

import posixpath
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from cgci.model.events import describe
from cgci.model.result import Cause, Result, Share
from cgci.profiles import names
from cgci.report import numbers
from cgci.report.document import Line, Links, Span, Table, code, prose, strong

MOST_SHOWN = 3
_MOST_PARTS_SHOWN = 4
_LONGEST_LINKED_PATH = 300


def source_url(result: Result, links: Links) -> str | None:
    """Return the permanent address under which head's files can be read, if there is one."""
    if not links.repository or not result.head or result.head.dirty:
        return None
    return f"{links.repository}/blob/{result.head.commit}"


def name_of(cause: Cause) -> Span:
    return code(names.for_display(cause.function))


def sentences(causes: list[Cause], source: str | None) -> Iterator[Line]:
    """Yield the sentence about the first cause, and its remedy. `source` is what `source_url` gave."""
    if not causes:
        return
    cause = causes[0]
    aside: Line = []
    if cause.through:
        aside = [Span("uses the edited "), code(cause.through)]
    elif cause.edited:
        aside = [Span("edited")]
    if place := _location(cause, cause, source):
        aside = [*aside, Span(", "), *place] if aside else place
    bracketed = [Span(" ("), *aside, Span(")")] if aside else []
    yield [name_of(cause), *bracketed, *prose(f" {cause.reason}.")]
    if cause.remedy:
        yield prose(cause.remedy)


def rows(causes: list[Cause], total: int, event: str, source: str | None) -> Table:
    """Return a table of the first causes and their parts, whose rows add up to `total`."""
    table = Table(["", "Where"], [describe(event).capitalize(), "Calls"])
    for cause in causes[:MOST_SHOWN]:
        table.rows.append(_cause_row(cause, source))
        if any(part.name for part in cause.parts):
            table.rows.extend(_part_rows(cause, source))
    if rest := _remainder(total, causes[:MOST_SHOWN]):
        table.rows.append([[], [Span("everything else", tone="faint")], [Span(numbers.signed(rest))], []])
    return table


def _cause_row(cause: Cause, source: str | None) -> list[Line]:
    mark = ""
    if cause.delta:
        mark = "🔴" if cause.delta > 0 else "🟢"
    label = [strong(name_of(cause)), Span(" "), *_location(cause, cause, source)]
    if cause.edited:
        label.append(Span(" (edited)"))
    change = Span(numbers.signed(cause.delta), is_strong=True, tone="bad" if cause.delta > 0 else "good")
    return [[Span(mark)], label, [change], _calls(cause)]


def _part_rows(cause: Cause, source: str | None) -> Iterator[list[Line]]:
    parts = cause.parts[:_MOST_PARTS_SHOWN]
    for part in parts:
        label = (
            [code(part.name), Span(" "), *_location(cause, part, source)] if part.name else [Span("own code")]
        )
        yield [[], [Span("↳ "), *label], [Span(numbers.signed(part.delta))], _calls(part)]
    if rest := _remainder(cause.delta, parts):
        yield [[], [Span("↳ the rest", tone="faint")], [Span(numbers.signed(rest))], []]


def _remainder(whole: int, shares: Sequence[Share]) -> int:
    """Return what the shares leave of the whole, or 0 if that is lost in the whole's rounding."""
    rest = whole - sum(share.delta for share in shares)
    return 0 if numbers.signed(whole - rest) == numbers.signed(whole) else rest


def _location(cause: Cause, share: Share, source: str | None) -> Line:
    """Return the file and line of a cause or of one of its parts, with a link if it is in the repository."""
    if not cause.file or (share is not cause and not share.line):
        return []
    text, url = posixpath.basename(cause.file), None
    is_in_repository = names.is_inside(cause.file) and ".." not in cause.file.split("/")
    if source and is_in_repository and len(cause.file) < _LONGEST_LINKED_PATH:
        url = f"{source}/{quote(cause.file, errors='replace')}"
    if share.line:
        text, url = f"{text}:{share.line}", url and f"{url}#L{share.line}"
    return [code(text, url)]


def _calls(share: Share) -> Line:
    if share.base_calls is None or share.head_calls is None or share.base_calls == share.head_calls:
        return []
    return [Span(f"{share.base_calls:,} → {share.head_calls:,}")]
