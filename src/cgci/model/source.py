"""What is known about a program's source, beyond its profile."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple


def replace_invalid_utf8(text: str) -> str:
    """Replace the bytes of a path that are not UTF-8, in the same way as a profile's reader does."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


class Frame(NamedTuple):
    """Names a line of source, and the function in which it is written."""

    function: str
    file: str
    line: int


# The key is an instruction's object and address. Its frames are the function that holds the instruction,
# then each one that was inlined on the way to it.
Frames = Mapping[tuple[str, int], tuple[Frame, ...]]


class Instruction(NamedTuple):
    """Holds a disassembled instruction in AT&T syntax, where the destination comes last."""

    address: int
    mnemonic: str
    operands: str


@dataclass(frozen=True)
class Codebase:
    """Gives access to one side's source."""

    root: str
    files: frozenset[str]  # the project's own: not generated, fetched or in an untouched submodule
    read: Callable[[str], str]  # returns a file's text, which is empty if the file is not there


@dataclass(frozen=True)
class Change:
    """Holds the source of both sides, and says which files may differ."""

    base: Codebase
    head: Codebase
    paths: Mapping[str, str]  # maps each such file's path in head to its path in base
