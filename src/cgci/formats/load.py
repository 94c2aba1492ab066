"""Recognise a file's format by its content, and read it."""

from typing import BinaryIO

from cgci.formats import callgrind
from cgci.model.profile import Column


def load(
    stream: BinaryIO, origin: str, *, detailed: bool = False, benchmark: str | None = None
) -> list[Column]:
    """The runs in a file: one named `origin`, or one for each column of a table."""
    return [Column(origin, callgrind.parse(stream, origin, detailed=detailed))]
