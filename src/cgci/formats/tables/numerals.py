"""Reads numbers as spreadsheets spell them. A table has one decimal mark, and its cells must show which."""

import re
from collections.abc import Iterable
from fractions import Fraction

from cgci.formats.malformed import Malformed, quoted
from cgci.formats.profile_builder import ExactCost

_MAX_LENGTH = 40  # No real cost takes more characters than this.
_REMEDY = "Format the cells as plain numbers, without thousands separators, and save the file again."

_Readings = dict[str, ExactCost]  # a cell's value under each decimal mark that gives it one


def _number_pattern(decimal_mark: str, thousands_separator: str) -> re.Pattern[str]:
    """Return the pattern of a number. Spaces, underscores and apostrophes may also group its digits."""
    gap = f"[{thousands_separator} _'\u2019\u00a0\u202f\u2009]"
    western = rf"(?:{gap}\d{{3}})+"  # as in 1,234,567
    indian = rf"(?:,\d\d)+{gap}\d{{3}}"  # as in 12,34,567
    grouped = rf"[1-9]\d{{0,2}}(?:{western}|{indian})"
    return re.compile(
        rf"(?P<sign>[-+\u2212]?)(?P<whole>\d+|{grouped}|(?=[{decimal_mark}]\d))"
        rf"(?:[{decimal_mark}](?P<fraction>\d+))?(?:[eE](?P<exponent>[-+]?\d\d?))?",
        re.ASCII,
    )


_PATTERN_BY_MARK = {
    ".": _number_pattern(decimal_mark=".", thousands_separator=","),
    ",": _number_pattern(decimal_mark=",", thousands_separator="."),
}


def is_number(cell: str) -> bool:
    """Return whether the cell is a number under either decimal mark."""
    return len(cell) <= _MAX_LENGTH and any(pattern.fullmatch(cell) for pattern in _PATTERN_BY_MARK.values())


def parse_cells(
    cells: Iterable[tuple[int, str]], delimiter: str, *, whole: bool = False
) -> dict[str, ExactCost]:
    """Return the value of each cell that is not empty, by its text. Each is given with its line's number.

    `whole` says that the cells are counts. Every cell narrows down the table's decimal mark:

        1.234   is 1234 or 1.234, so either mark is possible
        0,5     is a number only if the mark is a comma, so 1.234 was 1234
        2.5     needs the other mark, which is an error
    """
    values: dict[str, ExactCost] = {}
    undecided: dict[str, tuple[int, _Readings]] = {}
    possible_marks = set(_PATTERN_BY_MARK)
    for line, cell in cells:
        if cell.isascii() and cell.isdigit() and len(cell) <= _MAX_LENGTH:
            values[cell] = int(cell)
        elif cell and cell not in undecided:
            readings = _readings(cell, line, whole)
            possible_marks &= readings.keys()
            if not possible_marks:
                raise Malformed(
                    f"{quoted(cell)} has another decimal mark than the cells above", _REMEDY, line
                )
            undecided[cell] = line, readings
    # Where the comma is the decimal mark, spreadsheets do not put commas between cells.
    if "." in possible_marks and delimiter == ",":
        possible_marks = {"."}
    for cell, (line, readings) in undecided.items():
        candidates = {readings[mark] for mark in possible_marks}
        if len(candidates) > 1:
            raise Malformed(
                f"{quoted(cell)} is ambiguous: its mark may separate thousands or decimals", _REMEDY, line
            )
        values[cell] = candidates.pop()
    return values


def _readings(cell: str, line: int, whole: bool) -> _Readings:
    """Return the cell's value under each decimal mark that gives it one, or raise if none does."""
    if not is_number(cell):
        raise Malformed(
            f"{quoted(cell)} is not a number", "Put a cost in this cell, or remove its row or column.", line
        )
    readings: _Readings = {}
    for mark, pattern in _PATTERN_BY_MARK.items():
        number = pattern.fullmatch(cell)
        # A mantissa is never grouped.
        if not number or (number["exponent"] and not number["whole"].isdigit()):
            continue
        fraction = number["fraction"] or ""
        decimal_places = len(fraction) - int(number["exponent"] or 0)
        if decimal_places < 0:
            raise Malformed(f"{quoted(cell)} has lost digits to scientific notation", _REMEDY, line)
        digits = int(re.sub(r"\D", "", number["whole"]) + fraction)
        value = Fraction(digits if number["sign"] in ("", "+") else -digits, 10**decimal_places)
        if value.denominator == 1 or not whole:
            readings[mark] = value
    if not readings:
        expected = "a whole number" if whole else "a number"
        raise Malformed(f"{quoted(cell)} is not {expected}", _REMEDY, line)
    return readings
