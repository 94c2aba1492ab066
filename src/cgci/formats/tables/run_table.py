"""Reads a CSV file with a row for each function and a column for each run, as `--csv-export` writes it."""

import re
from dataclasses import replace
from itertools import dropwhile

from cgci.formats import limits
from cgci.formats.malformed import Malformed, quoted
from cgci.formats.profile_builder import ExactCost, ProfileBuilder
from cgci.formats.tables import numerals
from cgci.formats.tables.csv_table import CsvRow, CsvTable, event_name
from cgci.model.events import COUNTED
from cgci.model.profile import UNLABELLED, Column, Function, Profile

_TOTAL_LABEL = re.compile(r"(?:Total|TOTAL)(?:\s+(?P<event>\S.*))?")


def parse(whole_file: CsvTable, origin: str) -> list[Column]:
    """Return a run for each column of costs. One that has no heading is named after `origin`."""
    table = _find_table(whole_file)
    widest = max(table.header, *table.rows, key=lambda row: len(row.cells))
    run_columns = range(1, len(widest.cells))
    if len(run_columns) > limits.MAX_RUNS:
        raise Malformed(f"there are more than {limits.MAX_RUNS} runs", "Split the table.", widest.line)

    event, total_row = _find_total_row(table.rows)
    cells = ((row.line, row.text(column)) for row in table.rows for column in range(1, len(row.cells)))
    values = numerals.parse_cells(cells, table.delimiter, whole=event in COUNTED)
    if not values:
        raise Malformed("there are names but no costs", line=table.rows[0].line)
    function_rows = [row for row in table.rows if row is not total_row]
    for row in function_rows:
        if not row[0]:
            raise Malformed(f"{quoted(row.cells[-1])} has no name", "Name the row, or remove it.", row.line)

    runs = []
    for column in run_columns:
        costs = [(row.text(0), values.get(row.text(column))) for row in function_rows]
        stated_total = values.get(total_row.text(column)) if total_row else None
        profile = _run_profile(event, costs, stated_total=stated_total, total_row=total_row)
        runs.append(Column(table.header.text(column) or f"{origin}:{column}", profile))
    return runs


def _find_table(whole_file: CsvTable) -> CsvTable:
    """Return the rows below the header or, if there is none, below any title."""
    table = whole_file.under_header(_is_header)
    if not table:
        table = replace(whole_file, rows=list(dropwhile(_is_title, whole_file.rows)))
    if not table.rows:
        raise Malformed("there are no rows of names and costs", line=table.header.line)
    if not table.header.cells and "name" in table.rows[0].cells[1:]:
        raise Malformed("`name` is not the first column", "Move it there.", table.rows[0].line)
    return table


def _is_header(cells: list[str]) -> bool:
    # With a number after it, `name` is the name of a function.
    return cells[0] == "name" and len(cells) > 1 and not numerals.is_number(cells[1])


def _is_title(row: CsvRow) -> bool:
    return len(row.cells) == 1


def _find_total_row(rows: list[CsvRow]) -> tuple[str, CsvRow | None]:
    """Return the table's event, and its row of totals if it has one. Only that row can name the event."""
    event, total_row = UNLABELLED, None
    for row in rows:
        if label := _TOTAL_LABEL.fullmatch(row.text(0)):
            if total_row is not None:
                raise Malformed("this is a second row of totals", "Keep one event in a table.", row.line)
            total_row = row
            if label["event"]:
                event = event_name(label["event"])
    return event, total_row


def _run_profile(
    event: str,
    costs: list[tuple[str, ExactCost | None]],
    *,
    stated_total: ExactCost | None,
    total_row: CsvRow | None,
) -> Profile | None:
    """Return the profile in one column, or None if the column is empty. A cost of None is an empty cell."""
    known = [(name, cost) for name, cost in costs if cost is not None]
    if not known and stated_total is None:
        return None
    unlisted = 0 if stated_total is None else stated_total - sum(cost for _, cost in known)
    if total_row and unlisted < 0 and all(cost >= 0 for _, cost in known):
        raise Malformed(
            f"the rows add up to more than {quoted(total_row.text(0))}",
            "Export self costs rather than inclusive ones, or correct the total.",
            total_row.line,
        )
    is_partial = unlisted != 0 or len(known) < len(costs)
    builder = ProfileBuilder([event])
    for name, cost in known:
        # In a partial run a missing function is unknown, so one that did not run has to keep its zero.
        if cost or is_partial:
            builder.add((Function("", "", name),), event, cost)
    return builder.build(unlisted={event: unlisted} if is_partial else None)
