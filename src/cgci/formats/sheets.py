"""CSV as programs write it and as spreadsheets save it: rows of cells, whatever the delimiter."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from cgci.formats import limits
from cgci.formats.malformed import Malformed, quoted
from cgci.formats.numerals import is_number
from cgci.model.events import COUNTED, CYCLES

_DELIMITERS = "\t;,|"  # `f;1,5` fits two, and the comma is the likelier to be part of a number
_SUMS = ("total", "totals", "grand total", "sum")
_SAMPLE = 50  # rows
_HINT = re.compile(r'"?sep=([^\w"\r\n])[^\w\r\n]*(?=[\r\n])', re.IGNORECASE)
_INDENT = re.compile(r'[ "]*')


@dataclass(slots=True)
class Row:
    line: int
    indent: int
    cells: list[str]  # without the empty ones at the end

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def text(self, column: int) -> str:
        """Without the apostrophe that keeps a spreadsheet from running a cell as a formula."""
        return self[column].removeprefix("'")


@dataclass(slots=True)
class Sheet:
    delimiter: str
    header: Row  # without cells, if there is none
    rows: list[Row]

    def under(self, is_header: Callable[[list[str]], bool]) -> "Sheet | None":
        """The table below a header, which is offered in lower case. A title may stand above it."""
        for index, row in enumerate(self.rows[:_SAMPLE]):
            if is_header([cell.lower() for cell in row.cells]):
                table = replace(self, header=row, rows=self.rows[index + 1 :])
                table._check_widths()
                return table
            if len(row.cells) > 1 and all(map(is_number, filter(None, row.cells[1:]))):
                break
        return None

    def without_sum(self) -> "Sheet":
        """Without a last row that someone added to sum the others. Its only text is its label."""
        texts = [
            cell.lower() for row in self.rows[1:][-1:] for cell in row.cells if cell and not is_number(cell)
        ]
        return replace(self, rows=self.rows[:-1]) if len(texts) == 1 and texts[0] in _SUMS else self

    def columns(self) -> dict[str, int]:
        """By heading, in lower case."""
        found: dict[str, int] = {}
        for column, heading in enumerate(self.header.cells):
            if heading and found.setdefault(heading.lower(), column) != column:
                raise Malformed(f"two columns are called {quoted(heading)}", "Remove one.", self.header.line)
        return found

    def _check_widths(self) -> None:
        for row in self.rows:
            if len(row.cells) > len(self.header.cells):
                raise Malformed(
                    f"{quoted(row.cells[-1])} is in a column that has no heading",
                    f"Name the column, or put quotes around cells that contain {self.delimiter!r}.",
                    row.line,
                )


def event_name(text: str) -> str:
    """Tables change the case of valgrind's events: callgrind_differ says IR."""
    return next((event for event in (*COUNTED, CYCLES) if event.lower() == text.lower()), text)


def read(data: bytes) -> Sheet:
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Malformed("the text is not UTF-8", "Save the file as CSV UTF-8.", line) from None
    csv.field_size_limit(limits.LINE)  # C++ names outgrow the default
    hint = _HINT.match(text)
    lines = io.StringIO(text[hint.end() if hint else 0 :], newline="").readlines()
    delimiter = hint[1] if hint else max(_DELIMITERS, key=lambda candidate: _fit(lines, candidate))
    rows = list(_rows(lines, delimiter))
    # A table need not start in the first column.
    if margin := min((next(i for i, cell in enumerate(row.cells) if cell) for row in rows), default=0):
        rows = [replace(row, cells=row.cells[margin:]) for row in rows]
    return Sheet(delimiter, Row(1, 0, []), rows)


def _fit(lines: list[str], delimiter: str) -> tuple[int, int]:
    """The right delimiter sets numbers apart from names."""
    with_numbers = divided = 0
    with suppress(Malformed):
        for row in islice(_rows(lines, delimiter), _SAMPLE):
            with_numbers += any(map(is_number, row.cells[1:]))
            divided += len(row.cells) > 1
    return with_numbers, divided


def _rows(lines: list[str], delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    start = 0
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                # VTune indents outside the quotes, and a spreadsheet moves that inside.
                indent = _INDENT.match(lines[start])
                yield Row(start + 1, indent[0].count(" ") if indent else 0, cells)
            start = reader.line_num
    except csv.Error as error:
        raise Malformed(
            f"this is not well-formed CSV ({error})",
            "Check the quotes, and that the file is whole.",
            start + 1,
        ) from None
