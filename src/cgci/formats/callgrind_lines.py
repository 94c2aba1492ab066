"""What one line of a Callgrind file means.

Files have millions of lines but few different ones, so each is decoded once, into a step that is cheap to
apply. A line's costs become one integer with a lane for each event, and so does its position: adding up a
row is then one addition, however many events there are.
"""

import re
from functools import lru_cache
from operator import lshift
from typing import Any

from cgci.formats import limits
from cgci.formats.malformed import Malformed, quoted

# The kinds of step. Plain integers, because looking up an enum's member would slow the loop that uses them.
COST, CALLS, JUMP, HEADER, NOTHING = range(5)
CALLEE, CALLEE_FILE, CALLEE_OBJECT = range(5, 8)
NAME, FILE, INLINED, RESUMED, OBJECT = range(8, 13)

# The kind, then: for COST, a mask of the position that stays, what to add to that, and the costs;
# for CALLS, the count; for HEADER, the key and the value; for the others, a name.
Step = tuple[int, Any, Any, Any]

LANE = 128  # bits: the largest number, added up more often than any file could
LANE_MASK = (1 << LANE) - 1
_HALF_LANE = 1 << LANE - 1
_SHIFTS = [LANE * column for column in range(limits.EVENTS)]
_REMEMBERED = 2**12  # numbers and rows
_LINES_REMEMBERED = 2**16
_WORTH_REMEMBERING = 200  # bytes

_NO_POSITION = "a cost line lacks a position, so the file is cut short"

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


@lru_cache(_REMEMBERED)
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


def pack(costs: list[bytes], width: int) -> int:
    if len(costs) > width or not width:
        raise Malformed(f"there are more costs than the {width} events named")
    packed: int = sum(map(lshift, map(number, costs), _SHIFTS))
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
        self.tracked = tracked  # the positions that matter, and the bit where each one starts
        self.known: dict[bytes, Step] = {}
        self.known_ends: dict[bytes, Step] = {}  # cost lines, without the positions that do not matter
        self.names: dict[str, dict[bytes, str]] = {"function": {}, "file": {}, "object": {}}
        self.expect([b"line"], 0)

    def expect(self, positions: list[bytes], width: int) -> None:
        """Set the layout of cost lines."""
        self.positions, self.width = positions, width
        self.ignored = next((i for i, kind in enumerate(positions) if kind in self.tracked), len(positions))
        self.lanes = [self.tracked.get(kind) for kind in positions[self.ignored :]]
        self.known.clear()
        self.known_ends.clear()

    def decode(self, line: bytes) -> Step:
        if len(self.known) > _LINES_REMEMBERED:
            self.known.clear()
        if not line or line[0] not in _STARTS_A_COST_LINE:
            step = self._keyed(line)
        else:
            fields = line.split(None, self.ignored)
            if len(fields) < self.ignored:
                raise Malformed(_NO_POSITION)
            end = fields[-1] if len(fields) > self.ignored else b""
            step = self.known_ends.get(end) or self._costs(end)
        if len(line) < _WORTH_REMEMBERING:
            self.known[line] = step
        return step

    def _costs(self, end: bytes) -> Step:
        fields = end.split()
        if len(fields) < len(self.lanes):
            raise Malformed(_NO_POSITION)
        stays = moves = 0
        for shift in self.lanes:
            field = fields.pop(0)
            if shift is not None:
                mask, distance = _move(field, shift)
                stays |= mask
                moves += distance
        if len(self.known_ends) > _LINES_REMEMBERED:
            self.known_ends.clear()
        step = self.known_ends[end] = COST, stays, moves, pack(fields, self.width)
        return step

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
