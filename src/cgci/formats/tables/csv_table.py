"""Reads CSV, as programs write it and as spreadsheets save it, into rows of cells."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from cgci.formats import limits
from cgci.formats.malformed import Malformed, quoted
from cgci.formats.tables.numerals import is_number
from cgci.model.events import COUNTED, CYCLES

# The earliest wins a tie. `f;1,5` fits two, and the comma is the likelier to be part of a number.
_DELIMITERS = "\t;,|"
_SUM_LABELS = ("total", "totals", "grand total", "sum")
_ROWS_EXAMINED = 50  # The header and the delimiter are looked for in this many rows.
_DELIMITER_HINT = re.compile(r'"?sep=([^\w"\r\n])[^\w\r\n]*(?=[\r\n])', re.IGNORECASE)
_INDENT = re.compile(r'[ "]*')


@dataclass(slots=True)
class CsvRow:
    """Holds the cells of a row. Indexing past the last of them gives an empty cell."""

    line: int
    indent: int  # the number of spaces before the first cell's text
    cells: list[str]  # without the empty ones at the end

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def text(self, column: int) -> str:
        """Return a cell without the apostrophe that keeps a spreadsheet from running it as a formula."""
        return self[column].removeprefix("'")


@dataclass(slots=True)
class CsvTable:
    """Holds the rows that are not blank. The header has no cells unless `under_header` has found one."""

    delimiter: str
    header: CsvRow
    rows: list[CsvRow]

    def under_header(self, is_header: Callable[[list[str]], bool]) -> "CsvTable | None":
        """Return the table below the first row that `is_header` accepts, or None if the numbers start first.

        `is_header` is given the cells in lower case. A title may stand above the header.
        """
        for index, row in enumerate(self.rows[:_ROWS_EXAMINED]):
            if is_header([cell.lower() for cell in row.cells]):
                table = replace(self, header=row, rows=self.rows[index + 1 :])
                table._check_widths()
                return table
            if len(row.cells) > 1 and all(is_number(cell) for cell in row.cells[1:] if cell):
                break
        return None

    def without_sum_row(self) -> "CsvTable":
        """Return the table without a last row that someone added to sum the others.

        The only text in such a row is a label such as `Total`.
        """
        if len(self.rows) <= 1:
            return self
        texts = [cell.lower() for cell in self.rows[-1].cells if cell and not is_number(cell)]
        is_sum = len(texts) == 1 and texts[0] in _SUM_LABELS
        return replace(self, rows=self.rows[:-1]) if is_sum else self

    def columns_by_heading(self) -> dict[str, int]:
        """Return the index of each column, by its heading in lower case."""
        columns: dict[str, int] = {}
        for column, heading in enumerate(self.header.cells):
            if heading.lower() in columns:
                raise Malformed(f"two columns are called {quoted(heading)}", "Remove one.", self.header.line)
            if heading:
                columns[heading.lower()] = column
        return columns

    def _check_widths(self) -> None:
        """Raise `Malformed` for a row that has more cells than the header."""
        for row in self.rows:
            if len(row.cells) > len(self.header.cells):
                raise Malformed(
                    f"{quoted(row.cells[-1])} is in a column that has no heading",
                    f"Name the column, or put quotes around cells that contain {self.delimiter!r}.",
                    row.line,
                )


def event_name(text: str) -> str:
    """Return an event with valgrind's own capitals. Tables change them: callgrind_differ says IR."""
    return next((event for event in (*COUNTED, CYCLES) if event.lower() == text.lower()), text)


def read(data: bytes) -> CsvTable:
    """Return all the rows of a file, using the delimiter that its `sep=` line names or that fits best."""
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Malformed("the text is not UTF-8", "Save the file as CSV UTF-8.", line) from None
    csv.field_size_limit(limits.MAX_LINE_BYTES)  # C++ names outgrow the default.
    hint = _DELIMITER_HINT.match(text)
    if hint:
        text = text[hint.end() :]
    lines = io.StringIO(text, newline="").readlines()
    delimiter = (
        hint[1] if hint else max(_DELIMITERS, key=lambda candidate: _delimiter_score(lines, candidate))
    )
    rows = _without_left_margin(list(_read_rows(lines, delimiter)))
    return CsvTable(delimiter, header=CsvRow(line=1, indent=0, cells=[]), rows=rows)


def _delimiter_score(lines: list[str], delimiter: str) -> tuple[int, int]:
    """Count the rows in which a delimiter sets a number apart from a name, and those that it divides."""
    rows_with_numbers = divided_rows = 0
    with suppress(Malformed):
        for row in islice(_read_rows(lines, delimiter), _ROWS_EXAMINED):
            if any(map(is_number, row.cells[1:])):
                rows_with_numbers += 1
            if len(row.cells) > 1:
                divided_rows += 1
    return rows_with_numbers, divided_rows


def _without_left_margin(rows: list[CsvRow]) -> list[CsvRow]:
    """Drop the columns on the left that are empty in every row. A table need not start in the first."""

    def first_filled_column(row: CsvRow) -> int:
        return next(column for column, cell in enumerate(row.cells) if cell)

    margin = min(map(first_filled_column, rows), default=0)
    return [replace(row, cells=row.cells[margin:]) for row in rows] if margin else rows


def _read_rows(lines: list[str], delimiter: str) -> Iterator[CsvRow]:
    """Yield the rows that are not blank. A quoted cell can make a row span several lines."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    first_line = 0
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                # VTune indents outside the quotes, and a spreadsheet moves that inside.
                indent = _INDENT.match(lines[first_line])
                yield CsvRow(line=first_line + 1, indent=indent[0].count(" ") if indent else 0, cells=cells)
            first_line = reader.line_num
    except csv.Error as error:
        raise Malformed(
            f"this is not well-formed CSV ({error})",
            "Check the quotes, and that the file is whole.",
            first_line + 1,
        ) from None
