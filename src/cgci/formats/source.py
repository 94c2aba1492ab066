"""A stream, gzipped or not, as chunks and lines within the limits."""

import codecs
import gzip
import zlib
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from cgci.formats import limits
from cgci.formats.malformed import Malformed

CHUNK = 2**18  # bytes: small enough for a batch's columns to fit in the processor's cache
_GZIP_MAGIC = b"\x1f\x8b"


class _Rewound:
    """A pipe cannot seek, so this hands back the bytes that were looked at. It also counts what is read."""

    def __init__(self, stream: BinaryIO) -> None:
        self.stream = stream
        self.ahead = stream.read(len(_GZIP_MAGIC))
        self.taken = 0

    def read(self, size: int) -> bytes:
        data, self.ahead = self.ahead[:size], self.ahead[size:]
        data += self.stream.read(size - len(data))
        self.taken += len(data)
        return data


def chunks(stream: BinaryIO) -> Iterator[bytes]:
    size, line = 0, 1
    try:
        raw = _Rewound(stream)
        plain = gzip.open(raw) if raw.ahead == _GZIP_MAGIC else raw  # type: ignore[call-overload]  # noqa: SIM115
        while chunk := plain.read(CHUNK):
            if b"\0" in chunk:
                raise Malformed(
                    "this is binary data, or text that is not UTF-8",
                    "Save text as UTF-8. Convert a perf.data file with `perf script`.",
                    line + chunk.count(b"\n", 0, chunk.index(b"\0")),
                )
            yield chunk if size else chunk.removeprefix(codecs.BOM_UTF8)
            size += len(chunk)
            line += chunk.count(b"\n")
            _check_size(size, raw.taken, line)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise Malformed("the gzip data is damaged or cut short", "Copy the file again.", line) from None
    except OSError as error:
        raise Malformed(f"reading failed ({error})", "Check that the file is readable.", line) from None


def _check_size(size: int, stored: int, line: int) -> None:
    if size > limits.FILE:
        raise Malformed(f"the input is over {limits.FILE // limits.MIB} MiB", "Profile a shorter run.", line)
    if size > max(limits.COMPRESSION_GRACE, stored * limits.COMPRESSION):
        raise Malformed(
            f"the gzip data expands more than {limits.COMPRESSION} times, which is over the limit",
            "If you trust the file, decompress it first.",
            line,
        )


def batches(pieces: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Of lines, with their endings, so that a reader can tell when the last one was cut."""
    rest, count = b"", 0
    for piece in pieces:
        batch = (rest + piece).splitlines(keepends=True)
        if batch and len(batch[0]) > limits.LINE:
            raise Malformed(
                f"the line is longer than the limit of {limits.LINE // limits.MIB} MiB",
                "Check that this file is a profile.",
                count + 1,
            )
        rest = batch.pop() if batch else b""
        count += len(batch)
        yield batch
    yield [rest] if rest else []


def document(pieces: Iterable[bytes]) -> bytes:
    """All of it, for a format that cannot be read a line at a time."""
    data = bytearray()
    for piece in pieces:
        data += piece
        if len(data) > limits.DOCUMENT:
            raise Malformed(
                f"a CSV or JSON file may not be over {limits.DOCUMENT // limits.MIB} MiB",
                "Pass the profiles that it was made from.",
                data.count(b"\n") + 1,
            )
    return bytes(data)


class Text:
    """Decoded lines, which know how far they have been read. A symbol may hold any bytes."""

    def __init__(self, raw: Iterable[bytes]) -> None:
        self.raw = iter(raw)
        self.number = 0
        self.is_cut = False  # the line has no ending

    def __iter__(self) -> Iterator[str]:
        for line in self.raw:
            self.number += 1
            self.is_cut = not line.endswith((b"\n", b"\r"))
            yield line.decode(errors="replace").rstrip()
