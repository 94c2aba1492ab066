"""Reads the numbers in many lines of text at once."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgci.formats import limits
from cgci.formats.malformed import Malformed, quoted
from cgci.model.arrays import Array

_NUMBER = re.compile(rb"[+-]?(\d{1,40}|0[xX][0-9a-fA-F]{1,32})")
_MAX_FAST_DIGITS = 15  # With this many digits, even a hexadecimal number fits in 64 bits.
_PREFIX_BYTES = 8  # This much of a line can be read as one 64-bit number.

# Each byte is translated to a code, which is its value if it is a digit, or else one of these.
_X, _PLUS, _MINUS, _STAR, _OTHER, _BLANK = range(16, 22)
_CODE_BY_BYTE = dict(zip(b"0123456789abcdefx+-*", range(_OTHER), strict=True))
_TRANSLATION = bytes(
    _BLANK if bytes([byte]).isspace() else _CODE_BY_BYTE.get(byte, _OTHER) for byte in range(256)
)


def parse_number(field: bytes) -> int:
    """Return the value of one decimal or hexadecimal number. A dot stands for 0."""
    if field == b".":
        return 0
    if not _NUMBER.fullmatch(field):
        raise Malformed(f"{quoted(field)} is not a number")
    value = int(field, 16 if b"x" in field.lower() else 10)
    if abs(value) >= limits.MAX_NUMBER:
        raise Malformed(f"{quoted(field)} is too large")
    return value


class PositionFields(NamedTuple):
    """Holds positions as they are written: `16` is absolute, while `+2`, `-2` and `*` are relative."""

    is_relative: Array
    values: Array  # unsigned, so they wrap around at 64 bits; `*` is 0


class BatchFields:
    """Splits a batch of lines into fields, at blanks.

    Lines and fields are both numbered from 0, through the whole batch. For the lines `10 5` and `+1 7 2`,
    `first_field` is [0, 2] and `field_count` is [2, 3].
    """

    def __init__(self, lines: Sequence[bytes], first_line_number: int) -> None:
        self._first_line_number = first_line_number
        # Blanks at both ends give every field two edges, and let `line_prefixes` read past a short last line.
        self._text = b" ".join([b"", *lines, b" " * _PREFIX_BYTES])
        self._codes = np.frombuffer(self._text.translate(_TRANSLATION), np.uint8)
        is_blank = self._codes == _BLANK
        edges = np.flatnonzero(is_blank[1:] != is_blank[:-1]) + 1
        self._starts, self._ends = edges[::2].copy(), edges[1::2].copy()
        self._line_starts = np.cumsum(np.fromiter(map(len, [b"", *lines]), np.int64) + 1)
        first_fields = np.searchsorted(self._starts, self._line_starts)
        self.first_field: Array = first_fields[:-1]
        self.field_count: Array = np.diff(first_fields)

    def line_number(self, line: int) -> int:
        """Return the number in the file of one of the batch's lines."""
        return self._first_line_number + line

    def line_prefixes(self) -> Array:
        """Return each line's first eight bytes as a number, with the first of them lowest."""
        words = np.ndarray(len(self._text) - _PREFIX_BYTES + 1, "<u8", self._text, strides=(1,))
        return words[self._line_starts[:-1]]

    def numbers(self, fields: Array) -> Array:
        """Read these fields as numbers."""
        return self._parse(self._starts[fields], self._ends[fields])

    def positions(self, fields: Array) -> PositionFields:
        """Read these fields as positions."""
        first_code = self._codes[self._starts[fields]]
        has_number = (first_code != _STAR) | (self._ends[fields] > self._starts[fields] + 1)
        numbers = self.numbers(fields[has_number])
        values = np.zeros(len(fields), np.uint64)
        values[has_number] = numbers % 2**64 if numbers.dtype == object else numbers
        return PositionFields(is_relative=(first_code >= _PLUS) & (first_code <= _STAR), values=values)

    def numbers_after(self, key: bytes, lines: Array) -> Array:
        """Read the number that follows `key` at the start of these lines, as in `calls=2` or `calls= 2`."""
        key_field = self.first_field[lines]
        key_end = self._starts[key_field] + len(key)
        is_apart = (self._ends[key_field] == key_end) & (self.field_count[lines] > 1)
        number_field = np.where(is_apart, key_field + 1, key_field)
        starts = np.where(is_apart, self._starts[number_field], key_end)
        return self._parse(starts, self._ends[number_field])

    def _parse(self, starts: Array, ends: Array) -> Array:
        """Read the numbers between these offsets: first the leading digit of them all, then the next.

        For `7`, `123` and `0x1f`, the passes give [7, 1, 1], [7, 12, 31] and [7, 123, 31].
        The rare fields that are long, odd or wrong are read again, one at a time.
        """
        codes = self._codes
        sign = codes[starts]
        first_digit = np.where((sign == _PLUS) | (sign == _MINUS), starts + 1, starts)
        is_hex = (codes[first_digit] == 0) & (codes[first_digit + 1] == _X)
        np.add(first_digit, len(b"0x"), out=first_digit, where=is_hex)
        base = np.where(is_hex, 16, 10)
        digit_count = ends - first_digit

        values: Array = codes[first_digit].astype(np.int64)
        is_rare = (values >= base) | (digit_count > _MAX_FAST_DIGITS)
        digits_read = 1
        unfinished = np.flatnonzero((digit_count > digits_read) & ~is_rare)
        while len(unfinished):
            digits, bases = codes[first_digit[unfinished] + digits_read], base[unfinished]
            values[unfinished] = values[unfinished] * bases + digits
            is_rare[unfinished[digits >= bases]] = True
            digits_read += 1
            unfinished = unfinished[digit_count[unfinished] > digits_read]
        np.negative(values, out=values, where=sign == _MINUS)

        rare_values = [self._parse_one(starts[index], ends[index]) for index in np.flatnonzero(is_rare)]
        if rare_values:
            values = values.astype(object)
            values[is_rare] = rare_values
        return values

    def _parse_one(self, start: int, end: int) -> int:
        """Read the number between two offsets, and name its line if it is wrong."""
        try:
            return parse_number(self._text[start:end])
        except Malformed as error:
            error.line = self.line_number(int(np.searchsorted(self._line_starts, start, "right")) - 1)
            raise
