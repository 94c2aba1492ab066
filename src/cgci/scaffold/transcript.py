"""The commands that `make --dry-run --print-directory` prints."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cgci.scaffold import flags

_DIRECTORY = re.compile(r"\S*make(?:\[\d+\])?: (Entering|Leaving) directory [`'](.*)'")
_COMPILER = re.compile(r"(.*-)?(cc|gcc|clang|[cg]\+\+|clang\+\+|gfortran|c99)(-[\d.]+)?")
_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".f", ".f90")


@dataclass(frozen=True)
class Command:
    cwd: Path
    words: list[str]

    def path(self, word: str) -> Path:
        return Path(os.path.normpath(self.cwd / word))

    @property
    def is_compiler(self) -> bool:
        return any(_COMPILER.fullmatch(Path(word).name) for word in self.words[:2])  # ccache may come first

    @property
    def sources(self) -> list[Path]:
        return [self.path(word) for word in self.words if self.is_compiler and word.endswith(_SOURCES)]

    @property
    def output(self) -> Path | None:
        if self.is_compiler and "-o" in self.words[:-1]:
            return self.path(self.words[self.words.index("-o") + 1])
        return self.path(f"{self.sources[0].stem}.o") if self.sources and "-c" in self.words else None

    @property
    def program(self) -> Path | None:
        """What it links, if that is an executable."""
        return (
            self.output if {"-c", "-S", "-E", "-M", "-MM", "-r", "-shared"}.isdisjoint(self.words) else None
        )

    @property
    def optimises(self) -> bool:
        return flags.optimise(self.words)

    @property
    def keeps_debug_info(self) -> bool:
        return flags.keep_debug_info(self.words)


def commands(transcript: str, root: Path) -> Iterator[Command]:
    folders = [root]
    for line in transcript.replace("\\\n", " ").splitlines():
        if moved := _DIRECTORY.fullmatch(line):
            folders = [*folders, Path(moved[2])] if moved[1] == "Entering" else folders[:-1] or [root]
        else:
            with suppress(ValueError):  # a quotation that runs over several lines
                yield from _in_line(line, folders[-1])


def _in_line(line: str, cwd: Path) -> Iterator[Command]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|()")
    lexer.whitespace_split = True
    words: list[str] = []
    for word in [*lexer, ";"]:
        if not word or word.strip(";&|()"):
            words.append(word)
            continue
        if len(words) == 2 and words[0] == "cd":
            cwd = Path(os.path.normpath(cwd / words[1]))
        elif words:
            yield Command(cwd, words)
        words = []
