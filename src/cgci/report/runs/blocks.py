"""Lays out a table of runs as the blocks of a document: a total, a row for each function, and the causes."""

from collections import Counter
from collections.abc import Sequence

from cgci.model.events import describe
from cgci.model.text import clip
from cgci.profiles import names
from cgci.profiles.row_selection import largest_rows
from cgci.profiles.table import TableRow, difference
from cgci.report.comparison import causes
from cgci.report.document import Block, Heading, Line, Paragraph, Span, Table, code, prose, strong
from cgci.report.runs.cells import COST, HEADING_SUFFIXES, figure_cell, share_cell
from cgci.report.runs.view import RunTableView

# Longer names would push the figures off the screen.
_MAX_FUNCTION_NAME = 80
_MAX_RUN_NAME = 60


def table_blocks(
    view: RunTableView, figures: Sequence[str], *, max_rows: int | None = None, max_runs: int | None = None
) -> list[Block]:
    """Return the title, the table, any remarks on it, and the causes of the last change.

    `max_rows` keeps the rows that change most, and `max_runs` keeps the latest runs.
    """
    rows = view.shown_rows if max_rows is None else largest_rows(view.shown_rows, max_rows)
    columns = range(len(view.table.columns))
    if max_runs:
        columns = columns[-max_runs:]
    blocks: list[Block] = []
    if view.title:
        blocks.append(Heading([code(view.title)]))
    blocks.append(_grid(view, rows, columns, figures))
    if remarks := _remarks(view, row_count=len(rows), run_count=len(columns)):
        blocks.append(Paragraph([Span(" ".join(remarks), tone="faint")]))
    return blocks + _explanation_blocks(view)


def _grid(view: RunTableView, rows: list[TableRow], columns: range, figures: Sequence[str]) -> Table:
    """Return the table itself. A single run has a column for each function's share of the total."""
    table = view.table
    shown: list[tuple[int, str]] = []
    for column in columns:
        if view.references[column] is None:
            shown.append((column, COST))
        else:
            shown += [(column, figure) for figure in figures]
    headings = [
        clip(table.columns[column].name, _MAX_RUN_NAME) + HEADING_SUFFIXES[figure] for column, figure in shown
    ]
    has_shares = len(table.columns) == 1
    if has_shares:
        headings.append("Share")

    def cells(label: Span, row: TableRow) -> list[Line]:
        spans = [label, *(figure_cell(view, row, column, figure) for column, figure in shown)]
        if has_shares:
            spans.append(share_cell(row.values[0], table.totals[0]))
        return [[span] for span in spans]

    total = TableRow(label=f"Total {table.event}", file="", spellings=[], values=table.totals)
    total_cells = cells(strong(Span(total.label)), total)
    return Table(["Function"], headings, [total_cells, *map(cells, _labels(rows), rows)])


def _labels(rows: list[TableRow]) -> list[Span]:
    """Return each row's name, shortened only if it is long. A name that would stand twice is numbered."""
    times_seen: Counter[str] = Counter()
    labels = []
    for row in rows:
        name = row.label
        if len(name) > _MAX_FUNCTION_NAME:
            name = clip(names.for_display(name), _MAX_FUNCTION_NAME)
        times_seen[name] += 1
        labels.append(code(name if times_seen[name] == 1 else f"{name} [{times_seen[name]}]"))
    return labels


def _remarks(view: RunTableView, *, row_count: int, run_count: int) -> list[str]:
    """Return sentences on what a table with this many rows and runs includes and leaves out."""
    remarks = []
    if view.is_inclusive:
        remarks.append("Costs include the functions called.")

    omitted_rows = view.omitted_row_count + len(view.shown_rows) - row_count
    if omitted_rows == 1:
        remarks.append("1 more row is not shown.")
    elif omitted_rows:
        remarks.append(f"{omitted_rows:,} more rows are not shown.")

    omitted_runs = len(view.table.columns) - run_count
    if omitted_runs == 1:
        remarks.append("The first run is not shown.")
    elif omitted_runs:
        remarks.append(f"The first {omitted_runs:,} runs are not shown.")

    profiles = [run.profile for run in view.table.columns if run.profile]
    if any(profile.self_costs and profile.unlisted is not None for profile in profiles):
        remarks.append("Below a report's cut-off, a function is unknown, and an inlined part is left out.")
    return remarks


def _explanation_blocks(view: RunTableView) -> list[Block]:
    """Return a paragraph and a table on why the last run differs, or nothing if no cause is known."""
    table, explanation = view.table, view.explanation
    reference = view.references[-1]
    if reference is None or not explanation.causes:
        return []
    total_change = difference(table.totals[reference], table.totals[-1])
    if not isinstance(total_change, int):  # Causes can be described only in whole counts.
        return []
    line = [strong(Span(f"Why {describe(table.event)} moved")), Span(": ")]
    sentences = [*causes.sentences(explanation.causes, None), *map(prose, explanation.notes)]
    for index, sentence in enumerate(sentences):
        if index > 0:
            line.append(Span(" "))
        line += sentence
    return [Paragraph(line), causes.rows(explanation.causes, total_change, table.event, None)]
