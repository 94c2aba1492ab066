"""A CSV with a row for each function and a column for each run, as `--csv-export` writes it."""

import re
from dataclasses import replace
from itertools import dropwhile

from cgci.formats import limits, numerals, sheets
from cgci.formats.malformed import Malformed, quoted
from cgci.formats.sheets import Row, Sheet
from cgci.formats.tally import Amount, Tally
from cgci.model.events import COUNTED
from cgci.model.profile import UNLABELLED, Column, Function, Profile

_TOTAL = re.compile(r"(?:Total|TOTAL)(?:\s+(\S.*))?")


def parse(sheet: Sheet, origin: str) -> list[Column]:
    table = sheet.under(_is_header) or replace(sheet, rows=list(dropwhile(_is_title, sheet.rows)))
    if not table.rows:
        raise Malformed("there are no rows of names and costs", line=table.header.line)
    if (first := table.rows[0]).cells[1:].count("name") and not table.header.cells:
        raise Malformed("`name` is not the first column", "Move it there.", first.line)
    widest = max(table.header, *table.rows, key=lambda row: len(row.cells))
    if len(widest.cells) - 1 > limits.RUNS:
        raise Malformed(f"there are more than {limits.RUNS} runs", "Split the table.", widest.line)
    event, total = _total_row(table.rows)
    cells = ((row.line, row.text(column)) for row in table.rows for column in range(1, len(row.cells)))
    values = numerals.read(cells, table.delimiter, whole=event in COUNTED)
    if not values:
        raise Malformed("there are names but no costs", line=table.rows[0].line)
    functions = [row for row in table.rows if row is not total]
    for row in functions:
        if not row[0]:
            raise Malformed(f"{quoted(row.cells[-1])} has no name", "Name the row, or remove it.", row.line)

    def profile(column: int) -> Profile | None:
        costs = [(row.text(0), values.get(row.text(column))) for row in functions]
        return _profile(event, costs, values.get(total.text(column)) if total else None, total)

    return [
        Column(table.header.text(column) or f"{origin}:{column}", profile(column))
        for column in range(1, len(widest.cells))
    ]


def _is_header(cells: list[str]) -> bool:
    return cells[0] == "name" and len(cells) > 1 and not numerals.is_number(cells[1])


def _is_title(row: Row) -> bool:
    return len(row.cells) == 1


def _total_row(rows: list[Row]) -> tuple[str, Row | None]:
    found = [(match[1], row) for row in rows if (match := _TOTAL.fullmatch(row.text(0)))]
    if len(found) > 1:
        raise Malformed("this is a second row of totals", "Keep one event in a table.", found[1][1].line)
    event, row = found[0] if found else (None, None)
    return sheets.event_name(event) if event else UNLABELLED, row


def _profile(
    event: str, costs: list[tuple[str, Amount | None]], stated: Amount | None, total: Row | None
) -> Profile | None:
    known = [(name, cost) for name, cost in costs if cost is not None]
    if not known and stated is None:
        return None
    excess = 0 if stated is None else stated - sum(cost for _, cost in known)
    if total and excess < 0 and all(cost >= 0 for _, cost in known):
        raise Malformed(
            f"the rows add up to more than {quoted(total.text(0))}",
            "Export self costs rather than inclusive ones, or correct the total.",
            total.line,
        )
    is_partial = bool(excess) or len(known) < len(costs)
    tally = Tally([event])
    for name, cost in known:
        # In a partial run a missing function is unknown, so one that did not run has to keep its zero.
        if cost or is_partial:
            tally.add((Function("", "", name),), event, cost)
    return tally.profile({event: excess} if is_partial else None)
