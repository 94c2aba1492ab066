"""Tell whether two builds of a file would behave alike, although they were made in different folders."""

import hashlib
import struct
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

_ELF_HEADER = struct.Struct("<4s28xQ14xHH6x")
_ELF_SEGMENT = struct.Struct("<I4xQ16xQ")
_LOADED_SEGMENT, _NOTE_SEGMENT = 1, 4
_DIGESTS_REMEMBERED = 1024


def loaded_digest(file: Path, tree: Path) -> str:
    """Return a hash of a file, or an empty text if it is missing.

    Of a program or library, it covers the code and data that are loaded. It leaves out the debug information,
    the build id and the path of `tree`, which differ between builds of the same source.
    """
    try:
        status = file.stat()
        return _digest_of_version(file, tree, status.st_size, status.st_mtime_ns)
    except OSError:
        return ""


@lru_cache(_DIGESTS_REMEMBERED)
def _digest_of_version(file: Path, tree: Path, _size: int, _modified: int) -> str:
    with file.open("rb") as stream:
        with suppress(struct.error):
            if loaded := _loaded_bytes(stream):
                return hashlib.sha256(loaded.replace(bytes(tree), b"")).hexdigest()
        stream.seek(0)
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _loaded_bytes(stream: BinaryIO) -> bytearray | None:
    """Return an ELF file up to the end of its last loaded segment, with its header and notes blanked."""
    magic, table_offset, entry_size, entries = _ELF_HEADER.unpack(stream.read(_ELF_HEADER.size))
    if magic != b"\x7fELF":
        return None
    segments = []
    for entry in range(entries):
        stream.seek(table_offset + entry * entry_size)
        segments.append(_ELF_SEGMENT.unpack(stream.read(_ELF_SEGMENT.size)))
    stream.seek(0)
    end = max((start + size for kind, start, size in segments if kind == _LOADED_SEGMENT), default=0)
    content = bytearray(stream.read(end))
    # The header says where the debug information ends, and a note holds the build id.
    notes = [(start, size) for kind, start, size in segments if kind == _NOTE_SEGMENT]
    for start, size in [(0, _ELF_HEADER.size), *notes]:
        content[start : start + size] = bytes(len(content[start : start + size]))
    return content
