"""What a line with a key means. Files have few different ones, so each is decoded once."""

import re

from cgci.formats.malformed import Malformed, quoted
from cgci.model.arrays import Numbering

NOTHING = 0
KINDS = COST, CALLS, JUMP, CALLEE, CALLEE_FILE, CALLEE_OBJECT, NAME, FILE, INLINED, OBJECT = range(1, 11)
KIND_BITS = 4

_REMEMBERED = 2**15  # more would spill out of the processor's cache
_WORTH_REMEMBERING = 200  # bytes

_KEYED_LINE = re.compile(rb"([A-Za-z_]++)([=:])[ \t]*+(.*)", re.DOTALL)
_COMPRESSED_NAME = re.compile(rb"\((\d++)\)[ \t]*+(.*)", re.DOTALL)
_NAMES = {  # which table a key's ids are in, and what it does
    b"fn": ("function", NAME),
    b"cfn": ("function", CALLEE),
    b"jfn": ("function", NOTHING),
    b"frfn": ("function", NOTHING),
    b"fl": ("file", FILE),
    b"fi": ("file", INLINED),
    b"fe": ("file", INLINED),
    b"cfi": ("file", CALLEE_FILE),
    b"cfl": ("file", CALLEE_FILE),
    b"jfi": ("file", NOTHING),
    b"ob": ("object", OBJECT),
    b"cob": ("object", CALLEE_OBJECT),
}


class Header(Exception):
    """It may change how later lines read, so it interrupts them. Its arguments are a key and a value."""


class Keys(dict[bytes, int]):
    """From a line to its kind and, above that, the number of its name."""

    def __init__(self) -> None:
        self.names = {table: Numbering([""]) for table in ("object", "file", "function")}  # 0 is unknown
        self._ids: dict[str, dict[bytes, int]] = {table: {} for table in self.names}
        self._seen_fl = False

    def restart(self) -> None:
        """At the start of a part, which may be another writer's. Names stay."""
        self._seen_fl = False
        self.clear()

    def __missing__(self, line: bytes) -> int:
        key, mark, value = line.partition(b"=")
        if not mark or key not in _NAMES:
            return _without_a_name(line)
        table, kind = _NAMES[key]
        name = self._name(table, value.lstrip(b" \t").rstrip(b" \t\r\n"))
        if not self._seen_fl and key == b"fl":
            self._seen_fl = True
            self.clear()
        elif not self._seen_fl and key == b"fi":  # one Python writer says fi for fl
            kind = FILE
        meaning = name << KIND_BITS | kind
        if len(line) < _WORTH_REMEMBERING:
            if len(self) > _REMEMBERED:
                self.clear()
            self[line] = meaning
        return meaning

    def _name(self, table: str, value: bytes) -> int:
        ids = self._ids[table]
        match = _COMPRESSED_NAME.match(value)
        identifier, spelling = match.groups() if match else (None, value)
        if identifier and not spelling:
            if table == "function" and identifier not in ids:
                raise Malformed(f"function ({identifier[:20].decode()}) was never given a name")
            return ids.setdefault(identifier, 0)
        name = self.names[table]["" if spelling == b"???" else spelling.decode(errors="replace")]
        if identifier and ids.setdefault(identifier, name) != name:
            ids[identifier] = name
            self.clear()  # lines that use the id now mean something else
        return name


def _without_a_name(line: bytes) -> int:
    match = _KEYED_LINE.match(line.rstrip(b" \t\r\n"))
    if match and match[2] == b":":
        raise Header(match[1], match[3])
    # Xdebug rules off appended runs with a row of equals signs.
    if not match and line.strip() and not line.startswith((b"#", b"==")):
        raise Malformed(f"{quoted(line)} is not part of the format")
    return NOTHING
