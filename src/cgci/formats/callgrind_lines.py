"""What one line of a Callgrind file means.

Files have millions of lines but few different ones, so each is decoded once, into a step that is cheap to
apply. A line's costs become one integer with a lane for each event, and so does its position.
"""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from operator import lshift
from typing import Any, TypeVar

from cgci.formats import limits
from cgci.formats.malformed import Malformed, quoted
from cgci.model.lanes import LANE, LANE_MASK

# The kinds of step. Plain integers, because looking up an enum's member would slow the loop that uses them.
COST, CALLS, JUMP, HEADER, NOTHING = range(5)
CALLEE, CALLEE_FILE, CALLEE_OBJECT = range(5, 8)
NAME, FILE, INLINED, RESUMED, OBJECT = range(8, 13)

# The kind, then: for COST, a mask of the position that stays, what to add to that, and the costs;
# for CALLS, the count; for HEADER, the key and the value; for the others, a name.
Step = tuple[int, Any, Any, Any]
_Meaning = TypeVar("_Meaning")

_SHIFTS = [LANE * column for column in range(limits.EVENTS)]
_REMEMBERED = 2**15  # more would spill out of the processor's cache
_COMMON = 2**13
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


class _Memo(dict[bytes, _Meaning]):
    """Looking something up here takes a third as long as in an `lru_cache`."""

    def __init__(self, read: Callable[[bytes], _Meaning]) -> None:
        self.read = read

    def __missing__(self, text: bytes) -> _Meaning:
        meaning = self.read(text)
        if len(text) < _WORTH_REMEMBERING:
            if len(self) > _REMEMBERED:
                self.clear()
            self[text] = meaning
        return meaning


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


_number = _Memo(number).__getitem__


def packed_costs(costs: list[bytes], width: int) -> int:
    if len(costs) > width or not width:
        raise Malformed(f"there are more costs than the {width} events named")
    packed: int = sum(map(lshift, map(_number, costs), _SHIFTS))
    return packed


def _move(shift: int, field: bytes) -> tuple[int, int]:
    stays = LANE_MASK << shift if field[0] in b"+-*" else 0
    return stays, 0 if field == b"*" else number(field) << shift


@lru_cache(8)
def _common_costs(*layout: object) -> dict[bytes, Step]:
    """Cost lines that earlier files had. Every run has the same ones for the loader and libc."""
    return {}


class Decoder:
    def __init__(self, tracked: dict[bytes, int]) -> None:
        """`tracked` has the positions that matter, and the bit where each one starts."""
        self.moves = {kind: _Memo(partial(_move, shift)) for kind, shift in tracked.items()}
        self.known: dict[bytes, Step] = {}
        self.names: dict[str, dict[bytes, str]] = {"function": {}, "file": {}, "object": {}}
        self.positions: list[bytes] = []
        self.width = 0
        self.expect([b"line"], 0)

    def expect(self, positions: list[bytes], width: int) -> None:
        """Set the layout of cost lines."""
        if (positions, width) == (self.positions, self.width):
            return
        self.positions, self.width = positions, width
        self.tracked = [(at, self.moves[kind]) for at, kind in enumerate(positions) if kind in self.moves]
        self.costs = _Memo(lambda text: packed_costs(text.split(), width))
        self.common = _common_costs(tuple(positions), width, tuple(self.moves))
        self.known.clear()
        self.known.update(self.common)

    def decode(self, line: bytes) -> Step:
        step: Step
        if line and line[0] in _STARTS_A_COST_LINE:
            count = len(self.positions)
            fields = line.split(None, count)
            if len(fields) < count:
                raise Malformed(_NO_POSITION)
            stays = moves = 0
            for at, move in self.tracked:
                mask, distance = move[fields[at]]
                stays |= mask
                moves += distance
            step = COST, stays, moves, self.costs[fields[count] if len(fields) > count else b""]
            if len(self.common) < _COMMON and len(line) < _WORTH_REMEMBERING:
                self.common[line] = step
        else:
            step = self._keyed(line)
        if len(line) < _WORTH_REMEMBERING:
            if len(self.known) > _REMEMBERED:
                self.known.clear()
            self.known[line] = step
        return step

    def _keyed(self, line: bytes) -> Step:
        key, mark, value = line.partition(b"=")
        if mark and key in _NAMES:
            table, kind = _NAMES[key]
            return kind, self._name(table, value.lstrip(b" \t").rstrip(b" \t\r\n")), None, None
        if mark and key in (b"calls", b"rcalls"):
            count = _number((value.split(None, 1) or [b""])[0])
            if count < 0:
                raise Malformed("a count of calls cannot be negative")
            return CALLS, count, None, None
        if mark and key in (b"jump", b"jcnd"):
            return JUMP, None, None, None
        match = _KEYED_LINE.match(line.rstrip(b" \t\r\n"))
        if match and match[2] == b":":
            return HEADER, match[1], match[3], None
        # Xdebug rules off appended runs with a row of equals signs.
        if not match and line.strip() and not line.startswith((b"#", b"==")):
            raise Malformed(f"{quoted(line)} is not part of the format")
        return NOTHING, None, None, None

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
