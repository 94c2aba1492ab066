"""The numbers in many lines of text."""

import re
from collections.abc import Sequence

import numpy as np

from cgci.formats import limits
from cgci.formats.malformed import Malformed, quoted
from cgci.model.arrays import Array

_NUMBER = re.compile(rb"[+-]?(\d{1,40}|0[xX][0-9a-fA-F]{1,32})")
_MOST_DIGITS = 15  # so that even hexadecimal ones fit in 64 bits

# What each byte is: a digit's value, or one of these.
_X, _PLUS, _MINUS, _STAR, _OTHER, _BLANK = range(16, 22)
_MEANINGS = dict(zip(b"0123456789abcdefx+-*", range(_OTHER), strict=True))
_CODES = bytes(_BLANK if bytes([b]).isspace() else _MEANINGS.get(b, _OTHER) for b in range(256))


def number(field: bytes) -> int:
    if field == b".":
        return 0
    if not _NUMBER.fullmatch(field):
        raise Malformed(f"{quoted(field)} is not a number")
    value = int(field, 16 if b"x" in field.lower() else 10)
    if abs(value) >= limits.NUMBER:
        raise Malformed(f"{quoted(field)} is too large")
    return value


class Fields:
    """Lines split at blanks. Lines and fields are both numbered from 0."""

    def __init__(self, lines: Sequence[bytes], first_line: int) -> None:
        self._text, self.first_line = b" ".join([b"", *lines, 8 * b" "]), first_line
        self._codes = np.frombuffer(self._text.translate(_CODES), np.uint8)
        is_blank = self._codes == _BLANK
        edges = np.flatnonzero(is_blank[1:] != is_blank[:-1]) + 1
        self._starts, self._ends = edges[::2].copy(), edges[1::2].copy()
        self._offsets = np.cumsum(np.fromiter(map(len, [b"", *lines]), np.int64) + 1)
        bounds = np.searchsorted(self._starts, self._offsets)
        self.first: Array = bounds[:-1]  # each line's first field
        self.count: Array = np.diff(bounds)

    def beginnings(self) -> Array:
        """Each line's first eight bytes as a number, the first of them lowest."""
        words = np.ndarray(len(self._text) - 7, "<u8", self._text, strides=(1,))
        return words[self._offsets[:-1]]

    def moves(self, fields: Array) -> tuple[Array, Array]:
        """For positions: whether each is relative, and its value, which wraps around at 64 bits."""
        lead = self._codes[self._starts[fields]]
        moving = (lead != _STAR) | (self._ends[fields] > self._starts[fields] + 1)
        values, found = np.zeros(len(fields), np.uint64), self.numbers(fields[moving])
        values[moving] = found % 2**64 if found.dtype == object else found
        return (lead >= _PLUS) & (lead <= _STAR), values

    def numbers(self, fields: Array) -> Array:
        return self._read(self._starts[fields], self._ends[fields])

    def after(self, key: bytes, lines: Array) -> Array:
        """The number that follows the key with which each of these lines begins."""
        first = self.first[lines]
        is_apart = (self._ends[first] == self._starts[first] + len(key)) & (self.count[lines] > 1)
        return self._read(self._starts[first + is_apart] + len(key) * ~is_apart, self._ends[first + is_apart])

    def _read(self, starts: Array, ends: Array) -> Array:
        """A digit of them all at a time. The rare ones that are long, odd or wrong go to `number`."""
        codes = self._codes
        lead = codes[starts]
        at = starts + ((lead == _PLUS) | (lead == _MINUS))
        is_hex = (codes[at] == 0) & (codes[at + 1] == _X)
        at += 2 * is_hex
        base, digits = np.where(is_hex, 16, 10), ends - at
        values: Array = codes[at].astype(np.int64)
        is_rare = (values >= base) | (digits > _MOST_DIGITS)
        longer, place = np.flatnonzero((digits > 1) & ~is_rare), 1
        while len(longer):
            digit, bases = codes[at[longer] + place], base[longer]
            values[longer] = values[longer] * bases + digit
            is_rare[longer[digit >= bases]] = True
            place += 1
            longer = longer[digits[longer] > place]
        np.negative(values, out=values, where=lead == _MINUS)
        if rare := [self._number(starts[one], ends[one]) for one in np.flatnonzero(is_rare)]:
            values = values.astype(object)
            values[is_rare] = rare
        return values

    def _number(self, start: int, end: int) -> int:
        try:
            return number(self._text[start:end])
        except Malformed as error:
            error.line = self.first_line + int(np.searchsorted(self._offsets, start, "right")) - 1
            raise
