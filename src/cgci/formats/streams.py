"""Reads a stream, gzipped or not, as chunks and lines, and keeps it within the limits."""

import codecs
import gzip
import zlib
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from cgci.formats import limits
from cgci.formats.malformed import Malformed

CHUNK_BYTES = 2**18  # This many bytes are few enough for a batch's columns to fit in the processor's cache.
_GZIP_MAGIC = b"\x1f\x8b"


class _PeekedStream:
    """Looks at a stream's first bytes and then hands them back, since a pipe cannot seek."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._peeked = stream.read(len(_GZIP_MAGIC))
        self.is_gzip = self._peeked == _GZIP_MAGIC
        self.bytes_read = 0

    def read(self, size: int) -> bytes:
        """Return up to `size` bytes, and count them."""
        data, self._peeked = self._peeked[:size], self._peeked[size:]
        data += self._stream.read(size - len(data))
        self.bytes_read += len(data)
        return data


def read_chunks(stream: BinaryIO) -> Iterator[bytes]:
    """Yield the stream's text in chunks, decompressed and without a byte order mark."""
    size = 0
    line_number = 1
    try:
        raw = _PeekedStream(stream)
        plain = gzip.open(raw) if raw.is_gzip else raw  # type: ignore[call-overload]  # noqa: SIM115
        while chunk := plain.read(CHUNK_BYTES):
            if b"\0" in chunk:
                raise Malformed(
                    "this is binary data, or text that is not UTF-8",
                    "Save text as UTF-8. Convert a perf.data file with `perf script`.",
                    line_number + chunk.count(b"\n", 0, chunk.index(b"\0")),
                )
            yield chunk.removeprefix(codecs.BOM_UTF8) if size == 0 else chunk
            size += len(chunk)
            line_number += chunk.count(b"\n")
            _check_size(size, stored_size=raw.bytes_read, line_number=line_number)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise Malformed(
            "the gzip data is damaged or cut short", "Copy the file again.", line_number
        ) from None
    except OSError as error:
        raise Malformed(
            f"reading failed ({error})", "Check that the file is readable.", line_number
        ) from None


def _check_size(size: int, *, stored_size: int, line_number: int) -> None:
    """Raise `Malformed` if the text so far is too large, outright or for the bytes that it came from."""
    if size > limits.MAX_FILE_BYTES:
        raise Malformed(
            f"the input is over {limits.MAX_FILE_BYTES // limits.MIB} MiB",
            "Profile a shorter run.",
            line_number,
        )
    if size > max(limits.COMPRESSION_GRACE_BYTES, stored_size * limits.MAX_COMPRESSION_RATIO):
        raise Malformed(
            f"the gzip data expands more than {limits.MAX_COMPRESSION_RATIO} times, which is over the limit",
            "If you trust the file, decompress it first.",
            line_number,
        )


def line_batches(chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Yield a list of lines for each chunk. They keep their endings, which show if the last one was cut."""
    unfinished_line = b""
    lines_yielded = 0
    for chunk in chunks:
        batch = (unfinished_line + chunk).splitlines(keepends=True)
        # Only the first line can be longer than a chunk.
        if batch and len(batch[0]) > limits.MAX_LINE_BYTES:
            raise Malformed(
                f"the line is longer than the limit of {limits.MAX_LINE_BYTES // limits.MIB} MiB",
                "Check that this file is a profile.",
                lines_yielded + 1,
            )
        unfinished_line = batch.pop() if batch else b""
        lines_yielded += len(batch)
        yield batch
    yield [unfinished_line] if unfinished_line else []


def read_whole(chunks: Iterable[bytes]) -> bytes:
    """Join the chunks, for a format that cannot be read a line at a time."""
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > limits.MAX_DOCUMENT_BYTES:
            raise Malformed(
                f"a CSV or JSON file may not be over {limits.MAX_DOCUMENT_BYTES // limits.MIB} MiB",
                "Pass the profiles that it was made from.",
                data.count(b"\n") + 1,
            )
    return bytes(data)


class NumberedLines:
    """Yields decoded lines and counts them. A second loop over it carries on where the first one stopped.

    Bytes that are not UTF-8 are replaced, since a symbol may hold any.
    """

    def __init__(self, raw: Iterable[bytes]) -> None:
        self._lines = iter(raw)
        self.line_number = 0
        self.is_cut = False  # True if the latest line had no ending.

    def __iter__(self) -> Iterator[str]:
        for line in self._lines:
            self.line_number += 1
            self.is_cut = not line.endswith((b"\n", b"\r"))
            yield line.decode(errors="replace").rstrip()
