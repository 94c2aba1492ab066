"""Numbers as spreadsheets spell them. A table has one decimal mark, and its cells must show which."""

import re
from collections.abc import Iterable
from fractions import Fraction

from cgci.formats.malformed import Malformed, quoted
from cgci.formats.tally import Amount

_LONGEST = 40
_REMEDY = "Format the cells as plain numbers, without thousands separators, and save the file again."


def _spelling(mark: str, separator: str) -> re.Pattern[str]:
    gap = f"[{separator} _'\u2019\u00a0\u202f\u2009]"
    grouped = rf"[1-9]\d{{0,2}}(?:(?:{gap}\d{{3}})+|(?:,\d\d)+{gap}\d{{3}})"  # Western or Indian
    return re.compile(
        rf"(?P<sign>[-+\u2212]?)(?P<whole>\d+|{grouped}|(?=[{mark}]\d))"
        rf"(?:[{mark}](?P<fraction>\d+))?(?:[eE](?P<exponent>[-+]?\d\d?))?",
        re.ASCII,
    )


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


def is_number(cell: str) -> bool:
    return len(cell) <= _LONGEST and any(spelling.fullmatch(cell) for spelling in _SPELLINGS.values())


def read(cells: Iterable[tuple[int, str]], delimiter: str, *, whole: bool = False) -> dict[str, Amount]:
    """The value of each cell, given with its line, that is not empty. `whole` says that they are counts."""
    values: dict[str, Amount] = {}
    marked: dict[str, tuple[int, dict[str, Amount]]] = {}
    marks = set(_SPELLINGS)
    for line, cell in cells:
        if cell.isascii() and cell.isdigit() and len(cell) <= _LONGEST:
            values[cell] = int(cell)
        elif cell and cell not in marked:
            readings = _readings(cell, line, whole)
            marks &= readings.keys()
            if not marks:
                raise Malformed(
                    f"{quoted(cell)} has another decimal mark than the cells above", _REMEDY, line
                )
            marked[cell] = line, readings
    if "." in marks and delimiter == ",":  # where the comma is the decimal mark, it does not part cells
        marks = {"."}
    for cell, (line, readings) in marked.items():
        values[cell], *others = {readings[mark] for mark in marks}
        if others:
            raise Malformed(
                f"{quoted(cell)} is ambiguous: its mark may separate thousands or decimals", _REMEDY, line
            )
    return values


def _readings(cell: str, line: int, whole: bool) -> dict[str, Amount]:
    """The value under each decimal mark that gives it one."""
    if not is_number(cell):
        raise Malformed(
            f"{quoted(cell)} is not a number", "Put a cost in this cell, or remove its row or column.", line
        )
    readings: dict[str, Amount] = {}
    for mark, spelling in _SPELLINGS.items():
        match = spelling.fullmatch(cell)
        # A mantissa is never grouped.
        if not match or (match["exponent"] and not match["whole"].isdigit()):
            continue
        fraction = match["fraction"] or ""
        power = int(match["exponent"] or 0) - len(fraction)
        if power > 0:
            raise Malformed(f"{quoted(cell)} has lost digits to scientific notation", _REMEDY, line)
        digits = int(re.sub(r"\D", "", match["whole"]) + fraction)
        value = Fraction(digits if match["sign"] in ("", "+") else -digits, 10**-power)
        if value.denominator == 1 or not whole:
            readings[mark] = value
    if not readings:
        raise Malformed(f"{quoted(cell)} is not a {'whole ' if whole else ''}number", _REMEDY, line)
    return readings
