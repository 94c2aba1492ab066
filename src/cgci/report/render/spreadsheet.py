"""Write rows as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from decimal import Decimal

BYTE_ORDER_MARK = "\ufeff"  # Without it, Excel does not read a file as UTF-8.
_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r", "'")

Cell = str | int | float | Decimal | None


def write(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> str:
    """Return the header and rows as CSV in which a spreadsheet takes no text for a formula."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_escape_formula, header))
    writer.writerows(map(_escape_formula, row) for row in rows)
    return text.getvalue()


def _escape_formula(cell: Cell) -> Cell:
    """Put an apostrophe before text that would start a formula.

    Text that starts with an apostrophe gets another, so that this can be undone.
    """
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_STARTS_A_FORMULA) else cell
