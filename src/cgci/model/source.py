"""What is known about a program's source, beyond its profile."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple


def legible(text: str) -> str:
    """Bytes of a path that are not UTF-8, spelt as a profile's reader spells them."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


class Frame(NamedTuple):
    function: str
    file: str
    line: int


# By object and address: the function that holds an instruction, then each one inlined on the way to it.
Frames = Mapping[tuple[str, int], tuple[Frame, ...]]


class Instruction(NamedTuple):
    """In AT&T syntax: the destination comes last."""

    address: int
    mnemonic: str
    operands: str


@dataclass(frozen=True)
class Codebase:
    """One side's source."""

    root: str
    files: frozenset[str]  # the project's own: not generated, fetched or in an untouched submodule
    read: Callable[[str], str]  # empty for a file that is not there


@dataclass(frozen=True)
class Change:
    base: Codebase
    head: Codebase
    paths: Mapping[str, str]  # each file that may differ: its path in head, and its path in base
