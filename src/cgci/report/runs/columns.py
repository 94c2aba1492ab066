"""What a report on several runs says: a total, then a row a function."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from cgci.attribution.causes import Explanation
from cgci.model.events import describe
from cgci.model.text import clip
from cgci.profiles import names
from cgci.profiles.table import Amount, RunTable, TableRow, difference, largest
from cgci.report.comparison import causes
from cgci.report.document import Block, Heading, Line, Paragraph, Span, Table, code, prose, strong

SHOWN = ("ircountdiff", "percentagediff", "ircount")
_LONG_NAME = 80
_SUFFIXES = {"ircountdiff": " Δ", "percentagediff": " %", "ircount": ""}


@dataclass(frozen=True)
class Sheet:
    """A table, and what was chosen from it."""

    title: str | None
    table: RunTable
    entries: list[TableRow]
    left_out: int  # by a limit on rows
    references: list[int | None]
    explanation: Explanation
    is_inclusive: bool = False


def blocks(
    sheet: Sheet, show: Sequence[str], most_rows: int | None = None, most_columns: int | None = None
) -> list[Block]:
    table = sheet.table
    entries = sheet.entries if most_rows is None else largest(sheet.entries, most_rows)
    columns = range(len(table.columns))[-(most_columns or 0) :]
    cells = [(at, kind) for at in columns for kind in (["ircount"] if sheet.references[at] is None else show)]
    is_alone = len(table.columns) == 1
    headings = [clip(table.columns[at].name, 60) + _SUFFIXES[kind] for at, kind in cells]
    grid = Table(["Function"], headings + ["Share"] * is_alone)
    total = TableRow(f"Total {table.event}", "", [], table.totals)
    for entry, label in [(total, strong(Span(total.label))), *zip(entries, _labels(entries), strict=True)]:
        figures = [_cell(sheet, entry, at, kind) for at, kind in cells]
        grid.rows.append(
            [[label], *figures, *([_share(entry.values[0], table.totals[0])] if is_alone else [])]
        )

    remarks = ["Costs include the functions called."] * sheet.is_inclusive
    if left_out := sheet.left_out + len(sheet.entries) - len(entries):
        remarks.append(f"{left_out:,} more {'row is' if left_out == 1 else 'rows are'} not shown.")
    if len(columns) < len(table.columns):
        remarks.append(f"The first {'run is' if columns[0] == 1 else f'{columns[0]:,} runs are'} not shown.")
    if any(c.profile and c.profile.self_costs and c.profile.unlisted is not None for c in table.columns):
        remarks.append("Below a report's cut-off, a function is unknown, and an inlined part is left out.")
    return [
        *([Heading([code(sheet.title)])] if sheet.title else []),
        grid,
        *([Paragraph([Span(" ".join(remarks), tone="faint")])] if remarks else []),
        *explanation(sheet),
    ]


def explanation(sheet: Sheet) -> list[Block]:
    table, reference, found = sheet.table, sheet.references[-1], sheet.explanation.causes
    total = None if reference is None else difference(table.totals[reference], table.totals[-1])
    if not found or not isinstance(total, int):  # causes are told in whole counts
        return []
    lead = [strong(Span(f"Why {describe(table.event)} moved")), Span(": ")]
    sentences = [*causes.sentences(found, None), *map(prose, sheet.explanation.notes)]
    line = [span for sentence in sentences for span in (*sentence, Span(" "))]
    return [Paragraph([*lead, *line[:-1]]), causes.rows(found, total, table.event, None)]


def as_comment(sheets: list[Sheet], show: Sequence[str]) -> str:
    """The largest changes, and the latest runs, that fit."""
    from cgci.report.render import markdown

    rows, columns = 2000, max(len(sheet.table.columns) for sheet in sheets)
    while True:
        text = markdown.draw([block for sheet in sheets for block in blocks(sheet, show, rows, columns)])
        excess = len(text.encode()) / markdown.MAX_BYTES
        if excess <= 1:
            return text
        if rows:
            rows = int(min(rows, max(len(sheet.entries) for sheet in sheets)) / excess * 0.95)
        elif columns > 2:
            columns = max(2, columns // 2)
        else:
            dropped = Paragraph([Span("More benchmarks are not shown.")])
            return as_comment(sheets[: len(sheets) // 3], show) + markdown.draw([dropped])


def _labels(entries: list[TableRow]) -> list[Span]:
    """Whole, unless long. A short name that would stand twice is numbered."""
    seen: Counter[str] = Counter()
    labels = []
    for entry in entries:
        short = (
            entry.label
            if len(entry.label) <= _LONG_NAME
            else clip(names.for_display(entry.label), _LONG_NAME)
        )
        seen[short] += 1
        labels.append(code(short if seen[short] == 1 else f"{short} [{seen[short]}]"))
    return labels


def _cell(sheet: Sheet, entry: TableRow, at: int, kind: str) -> Line:
    value, reference = entry.values[at], sheet.references[at]
    if kind == "ircount" or reference is None:
        missing = "unknown" if sheet.table.columns[at].profile else "gap"
        return [Span(missing, tone="faint") if value is None else Span(f"{'≤' * entry.is_bound}{value:,}")]
    before = entry.values[reference]
    if before is None or value is None or entry.is_bound:
        return [Span("?" if sheet.table.columns[at].profile else "", tone="faint")]
    if value == before:
        return [Span("0" if kind == "ircountdiff" else "0.000%", tone="faint")]
    if kind == "ircountdiff":
        text = f"{value - before:+,}"
    elif entry.spellings and not (entry.spellings[reference] and entry.spellings[at]):
        text = "new" if entry.spellings[at] else "gone"
    else:
        text = _percentage(Decimal(before), Decimal(value))
    return [Span(text, tone="bad" if value > before else "good")]


def _percentage(before: Decimal, after: Decimal) -> str:
    if not before:
        return "from 0"
    if after >= 11 * before > 0:
        return f"{after / before:,.3f}x"
    percent = 100 * (after - before) / abs(before)
    return f"{percent:+.3f}%" if abs(percent) >= 0.0005 else f"{'+' if percent > 0 else '-'}<0.001%"


def _share(value: Amount | None, total: Amount | None) -> Line:
    return [Span(f"{100 * value / total:.3f}%" if value is not None and total else "")]
