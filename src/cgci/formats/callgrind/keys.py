"""Decodes the lines that start with a key, such as `fn=(3) main`."""

import re

from cgci.formats.callgrind.line_kinds import (
    CALLEE,
    CALLEE_FILE,
    CALLEE_OBJECT,
    FILE,
    FUNCTION,
    INLINED_FILE,
    KIND_BITS,
    NOTHING,
    OBJECT,
)
from cgci.formats.malformed import Malformed, quoted
from cgci.model.arrays import Numbering

_MAX_CACHED_LINES = 2**15  # More would spill out of the processor's cache.
_MAX_CACHED_LINE_BYTES = 200  # A line as long as this is not worth remembering.
_MAX_ID_SHOWN = 20  # An error quotes no more digits of an id than this.
_UNKNOWN_NAME = 0  # The empty name has this number in every table.

_KEYED_LINE = re.compile(rb"(?P<key>[A-Za-z_]++)(?P<mark>[=:])[ \t]*+(?P<value>.*)", re.DOTALL)
_COMPRESSED_NAME = re.compile(rb"\((\d++)\)[ \t]*+(.*)", re.DOTALL)
# For each key that takes a name, this has the table that the name is in, and the kind of the line.
_NAME_KEYS = {
    b"fn": ("function", FUNCTION),
    b"cfn": ("function", CALLEE),
    b"jfn": ("function", NOTHING),
    b"frfn": ("function", NOTHING),
    b"fl": ("file", FILE),
    b"fi": ("file", INLINED_FILE),
    b"fe": ("file", INLINED_FILE),
    b"cfi": ("file", CALLEE_FILE),
    b"cfl": ("file", CALLEE_FILE),
    b"jfi": ("file", NOTHING),
    b"ob": ("object", OBJECT),
    b"cob": ("object", CALLEE_OBJECT),
}


class HeaderLine(Exception):
    """Interrupts decoding at a line such as `events: Ir`, which may change how later lines are read."""

    def __init__(self, key: bytes, value: bytes) -> None:
        self.key = key
        self.value = value


class KeyDecoder(dict[bytes, int]):
    """Maps a line to its meaning, which is `name_number << KIND_BITS | kind`.

    A file has few different lines with keys, so each is decoded once and then cached. `names` has the
    numbered names of objects, files and functions. Looking up a header raises `HeaderLine`.
    """

    def __init__(self) -> None:
        self.names = {table: Numbering([""]) for table in ("object", "file", "function")}
        self._numbers_by_id: dict[str, dict[bytes, int]] = {table: {} for table in self.names}
        self._seen_fl = False

    def start_part(self) -> None:
        """Forget all but the names, since the next part may come from another writer."""
        self._seen_fl = False
        self.clear()

    def __missing__(self, line: bytes) -> int:
        key, equals, value = line.partition(b"=")
        if not equals or key not in _NAME_KEYS:
            _check_nameless_line(line)
            return NOTHING
        table, kind = _NAME_KEYS[key]
        name_number = self._name_number(table, value.lstrip(b" \t").rstrip(b" \t\r\n"))
        # One Python writer says `fi` for `fl`, so `fi` sets the file until an `fl` has been seen.
        if not self._seen_fl:
            if key == b"fl":
                self._seen_fl = True
                self.clear()
            elif key == b"fi":
                kind = FILE
        meaning = name_number << KIND_BITS | kind
        if len(line) < _MAX_CACHED_LINE_BYTES:
            if len(self) > _MAX_CACHED_LINES:
                self.clear()
            self[line] = meaning
        return meaning

    def _name_number(self, table: str, value: bytes) -> int:
        """Return the number of a name. `(3) main` also gives it an id, to which a later `(3)` refers."""
        numbers_by_id = self._numbers_by_id[table]
        compressed = _COMPRESSED_NAME.match(value)
        name_id, name = compressed.groups() if compressed else (None, value)
        if name_id and not name:
            if table == "function" and name_id not in numbers_by_id:
                raise Malformed(f"function ({name_id[:_MAX_ID_SHOWN].decode()}) was never given a name")
            return numbers_by_id.setdefault(name_id, _UNKNOWN_NAME)
        number = _UNKNOWN_NAME if name == b"???" else self.names[table][name.decode(errors="replace")]
        if name_id and numbers_by_id.setdefault(name_id, number) != number:
            # The id has been given to another name, so the cached lines that use it are out of date.
            numbers_by_id[name_id] = number
            self.clear()
        return number


def _check_nameless_line(line: bytes) -> None:
    """Raise `HeaderLine` for a header, and `Malformed` for any other line that cannot be skipped."""
    keyed = _KEYED_LINE.match(line.rstrip(b" \t\r\n"))
    if keyed and keyed["mark"] == b":":
        raise HeaderLine(keyed["key"], keyed["value"])
    # Xdebug rules off appended runs with a row of equals signs.
    if not keyed and line.strip() and not line.startswith((b"#", b"==")):
        raise Malformed(f"{quoted(line)} is not part of the format")
