"""What one line of a Callgrind file means.

Files have millions of lines but few different ones, so each is decoded once, into a step that is cheap to
apply. A line's costs become one integer with a lane for each event, and so does its position: adding up a
row is then one addition, however many events there are.
"""

import re
from functools import lru_cache
from typing import Any

from cgci.formats import limits
from cgci.formats.malformed import Malformed, quoted

# The kinds of step. Plain integers, because looking up an enum's member would slow the loop that uses them.
(
    COST,
    CALLS,
    CALLEE,
    CALLEE_FILE,
    CALLEE_OBJECT,
    JUMP,
    INLINED,
    RESUMED,
    NAME,
    FILE,
    OBJECT,
    HEADER,
    NOTHING,
) = range(13)

# The kind, then: for COST, a mask of the position that stays, what to add to that, and the costs;
# for CALLS, the count; for HEADER, the key and the value; for the others, a name.
Step = tuple[int, Any, Any, Any]

LANE = 128  # bits: the largest number, added up more often than any file could
LANE_MASK = (1 << LANE) - 1
_HALF_LANE = 1 << LANE - 1
_REMEMBERED = 2**15
_WORTH_REMEMBERING = 200  # bytes

_KEYED_LINE = re.compile(rb"([A-Za-z_]++)([=:])[ \t]*+(.*)", re.DOTALL)
_NUMBER = re.compile(rb"[+-]?(\d{1,40}|0[xX][0-9a-fA-F]{1,32})")
_COMPRESSED_NAME = re.compile(rb"\((\d++)\)[ \t]*+(.*)", re.DOTALL)
_STARTS_A_COST_LINE = frozenset(b"0123456789+-*")
_NAMES = {  # which table a key's ids are in, and what it does
    b"fn": ("function", NAME),
    b"cfn": ("function", CALLEE),
    b"jfn": ("function", NOTHING),
    b"frfn": ("function", NOTHING),
    b"fl": ("file", FILE),
    b"fi": ("file", INLINED),
    b"fe": ("file", RESUMED),
    b"cfi": ("file", CALLEE_FILE),
    b"cfl": ("file", CALLEE_FILE),
    b"jfi": ("file", NOTHING),
    b"ob": ("object", OBJECT),
    b"cob": ("object", CALLEE_OBJECT),
}


def number(field: bytes) -> int:
    if len(field) < 20 and field.isdigit():
        return int(field)
    if field == b".":
        return 0
    if not _NUMBER.fullmatch(field):
        raise Malformed(f"{quoted(field)} is not a number")
    value = int(field, 16 if b"x" in field.lower() else 10)
    if abs(value) >= limits.NUMBER:
        raise Malformed(f"{quoted(field)} is too large")
    return value


@lru_cache(_REMEMBERED)
def pack(fields: bytes, width: int) -> int:
    costs = fields.split()
    if len(costs) > width or not width:
        raise Malformed(f"there are more costs than the {width} events named")
    packed = 0
    for cost in reversed(costs):
        packed = (packed << LANE) + number(cost)
    return packed


@lru_cache(_REMEMBERED)
def unpack(packed: int, width: int) -> tuple[int, ...]:
    costs = [0] * width
    column = 0
    while packed:
        # A negative cost borrowed from the next lane, and this gives that back.
        packed += _HALF_LANE
        costs[column] = (packed & LANE_MASK) - _HALF_LANE
        packed >>= LANE
        column += 1
    return tuple(costs)


@lru_cache(_REMEMBERED)
def _move(field: bytes, shift: int) -> tuple[int, int]:
    stays = LANE_MASK << shift if field[0] in b"+-*" else 0
    return stays, 0 if field == b"*" else number(field) << shift


class Decoder:
    def __init__(self, tracked: dict[bytes, int]) -> None:
        self.tracked = (
            tracked  # the kinds of position that matter, and the bit at which each one's lane starts
        )
        self.known: dict[bytes, Step] = {}
        self.names: dict[str, dict[bytes, str]] = {"function": {}, "file": {}, "object": {}}
        self.expect([b"line"], 0)

    def expect(self, positions: list[bytes], width: int) -> None:
        """Set the layout of cost lines."""
        self.positions, self.width = positions, width
        self.lanes = [(i, self.tracked[kind]) for i, kind in enumerate(positions) if kind in self.tracked]
        self.known.clear()

    def decode(self, line: bytes) -> Step:
        step = self._costs(line) if line and line[0] in _STARTS_A_COST_LINE else self._keyed(line)
        if len(line) < _WORTH_REMEMBERING:
            if len(self.known) > _REMEMBERED:
                self.known.clear()
            self.known[line] = step
        return step

    def _costs(self, line: bytes) -> Step:
        count = len(self.positions)
        fields = line.split(None, count)
        if len(fields) < count:
            raise Malformed(f"a cost line must start with {count} positions")
        stays = moves = 0
        for column, shift in self.lanes:
            mask, distance = _move(fields[column], shift)
            stays |= mask
            moves += distance
        return COST, stays, moves, pack(fields[count] if len(fields) > count else b"", self.width)

    def _keyed(self, line: bytes) -> Step:
        match = _KEYED_LINE.match(line.rstrip(b" \t\r\n"))
        if not match:
            # Xdebug rules off appended runs with a row of equals signs.
            if line.strip() and not line.startswith((b"#", b"==")):
                raise Malformed(f"{quoted(line)} is not part of the format")
            return NOTHING, None, None, None
        key, mark, value = match.groups()
        if mark == b":":
            return HEADER, key, value, None
        if key in _NAMES:
            table, kind = _NAMES[key]
            return kind, self._name(table, value), None, None
        if key in (b"calls", b"rcalls"):
            count = number(value.split(None, 1)[0] if value else value)
            if count < 0:
                raise Malformed("a count of calls cannot be negative")
            return CALLS, count, None, None
        return JUMP if key in (b"jump", b"jcnd") else NOTHING, None, None, None

    def _name(self, table: str, value: bytes) -> str:
        names = self.names[table]
        match = _COMPRESSED_NAME.match(value)
        identifier, spelling = match.groups() if match else (None, value)
        if identifier and not spelling:
            if table == "function" and identifier not in names:
                raise Malformed(f"function ({identifier[:20].decode()}) was never given a name")
            return names.setdefault(identifier, "")
        name = "" if spelling == b"???" else spelling.decode(errors="replace")
        if identifier and names.setdefault(identifier, name) != name:
            names[identifier] = name
            self.known.clear()  # lines that use the id now mean something else
        return names[identifier] if identifier else name
