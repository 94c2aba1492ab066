"""Where a source file's functions, loops and named constants begin and end, in any language.

A rough reading is enough: it only widens the lines that the debug information already gives."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple


class Extent(NamedTuple):
    """Names a function or a constant, and gives the lines that its definition spans."""

    name: str  # unqualified; empty if it cannot be told
    lines: range


class Outline(ABC):
    """Describes one file. Lines are numbered from 1. Each language has a subclass."""

    @property
    @abstractmethod
    def lines(self) -> Sequence[str]:
        """Return the file's lines, with comments blanked out."""

    @property
    @abstractmethod
    def functions(self) -> Sequence[Extent]:
        """Return the functions in order. One that is defined inside another is part of the outer one."""

    @property
    @abstractmethod
    def constants(self) -> Sequence[Extent]:
        """Return the macros, and the constants, enumerators and type aliases that are outside functions."""

    @property
    @abstractmethod
    def loops(self) -> Sequence[range]:
        """Return each loop's lines. An outer loop comes before those inside it."""

    def significant_text(self) -> dict[int, str]:
        """Return the text that an edit must change to count, by line: no comments, spacing or blank lines."""
        squeezed = ("".join(line.split()) for line in self.lines)
        return {number: text for number, text in enumerate(squeezed, 1) if text}

    def loop_at(self, line: int) -> range | None:
        """Return the innermost loop around a line."""
        return next((loop for loop in reversed(self.loops) if line in loop), None)

    def function_at(self, line: int) -> Extent | None:
        """Return the function around a line."""
        return next((function for function in self.functions if line in function.lines), None)

    def is_statement(self, line: int) -> bool:
        """Tell whether a line holds more than punctuation, and is not a directive or an attribute."""
        return bool(self.words(line)) and not self.lines[line - 1].lstrip().startswith("#")

    def words(self, line: int) -> list[str]:
        """Return the names, keywords and numbers on a line. A line that the file lacks has none."""
        return re.findall(r"\w+", self.lines[line - 1]) if 0 < line <= len(self.lines) else []


class PlainOutline(Outline):
    """Takes a file as bare lines, with no comments, functions, constants or loops."""

    functions = constants = loops = ()

    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")

    @property
    def lines(self) -> list[str]:
        return self._lines


def blank_out(comment: str) -> str:
    """Return spacing to stand for a comment, with as many line breaks."""
    return " " + "\n" * comment.count("\n")
