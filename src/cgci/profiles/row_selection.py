"""Chooses which rows of a table of runs to show, and in what order."""

import re
from collections.abc import Callable
from itertools import compress

from cgci.profiles.table import Amount, RunTable, TableRow, difference


def select_rows(
    table: RunTable,
    *,
    include_unchanged: bool = False,
    pattern: re.Pattern[str] | None = None,
    sort_by: str | None = None,
    relative_to: str = "first",
) -> list[TableRow]:
    """Return the rows that change and whose labels match, sorted. With only one run, none needs to change.

    `sort_by` and `relative_to` are spelt as the options of `cgci diff` spell them.
    """
    rows = table.rows
    is_measured = [column.profile is not None for column in table.columns]
    if not include_unchanged and sum(is_measured) != 1:
        rows = [row for row in rows if len(set(compress(row.values, is_measured))) > 1]
    if pattern:
        rows = [row for row in rows if pattern.search(row.label)]
    default_order = "symbol" if len(table.columns) > 1 else "-first-ir"
    return _sorted_rows(table, rows, order=sort_by or default_order, relative_to=relative_to)


def largest_rows(rows: list[TableRow], limit: int) -> list[TableRow]:
    """Return up to `limit` rows that change most, or else cost most, in their given order."""

    def change_and_cost(index: int) -> tuple[Amount, Amount]:
        known = [value for value in rows[index].values if value is not None] or [0]
        return max(known) - min(known), max(known)

    largest_first = sorted(range(len(rows)), key=change_and_cost, reverse=True)
    return [rows[index] for index in sorted(largest_first[:limit])]


def _sorted_rows(table: RunTable, rows: list[TableRow], *, order: str, relative_to: str) -> list[TableRow]:
    """Sort by a field such as `delta` or `-last-ir`. Unknown values come last, and labels break ties."""
    rows = sorted(rows, key=lambda row: row.label, reverse=order == "-symbol")
    field = order.lstrip("+-")
    if field == "symbol":
        return rows
    field_value = _field_getter(table, field, relative_to)
    sign = -1 if order.startswith("-") else 1

    def sort_key(row: TableRow) -> tuple[bool, Amount]:
        value = field_value(row)
        return value is None, sign * (value or 0)

    return sorted(rows, key=sort_key)


def _field_getter(table: RunTable, field: str, relative_to: str) -> Callable[[TableRow], Amount | None]:
    """Return a function that gives a row's value for `delta`, `first-ir`, `last-ir` or `columnN`."""
    match field:
        case "delta":
            reference = table.reference_columns(relative_to)[-1]
            # If the last run is compared with no other, the change is that from it to the first.
            before, after = (-1, 0) if reference is None else (reference, -1)
            return lambda row: difference(row.values[before], row.values[after])
        case "first-ir":
            column = 0
        case "last-ir":
            column = -1
        case _:
            column = table.column_index(field)
    return lambda row: row.values[column]
