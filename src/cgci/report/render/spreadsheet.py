"""Write rows as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from decimal import Decimal

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel does not read a file as UTF-8
_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r", "'")

Cell = str | int | float | Decimal | None


def write(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_as_text, header))
    writer.writerows(map(_as_text, row) for row in rows)
    return text.getvalue()


def _as_text(cell: Cell) -> Cell:
    """A leading apostrophe stops a formula. One that was there already is doubled, so this can be undone."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_STARTS_A_FORMULA) else cell
