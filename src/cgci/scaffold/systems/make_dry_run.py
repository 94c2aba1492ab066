"""Parse the commands that `make --dry-run --print-directory` prints."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_DIRECTORY_LINE = re.compile(r"\S*make(?:\[\d+\])?: (?P<verb>Entering|Leaving) directory [`'](?P<folder>.*)'")
_COMPILER = re.compile(r"(.*-)?(cc|gcc|clang|[cg]\+\+|clang\+\+|gfortran|c99)(-[\d.]+)?")
_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".f", ".f90")
_NO_EXECUTABLE_FLAGS = frozenset({"-c", "-S", "-E", "-M", "-MM", "-r", "-shared"})
_SHELL_OPERATORS = ";&|()"


@dataclass(frozen=True)
class DryRunCommand:
    """Holds one simple command that make would run, and the folder in which it would run."""

    cwd: Path
    words: list[str]

    def resolve(self, word: str) -> Path:
        """Return the absolute path that a word of this command would name."""
        return Path(os.path.normpath(self.cwd / word))

    @property
    def is_compiler(self) -> bool:
        """Return whether the first or second word is a compiler. The first may be ccache."""
        return any(_COMPILER.fullmatch(Path(word).name) for word in self.words[:2])

    @property
    def sources(self) -> list[Path]:
        """Return the source files that this command compiles."""
        if not self.is_compiler:
            return []
        return [self.resolve(word) for word in self.words if word.endswith(_SOURCE_SUFFIXES)]

    @property
    def output(self) -> Path | None:
        """Return the file that this command writes, if it is a compiler's and that can be told."""
        if self.is_compiler and "-o" in self.words[:-1]:
            return self.resolve(self.words[self.words.index("-o") + 1])
        if self.sources and "-c" in self.words:
            return self.resolve(f"{self.sources[0].stem}.o")
        return None

    @property
    def executable(self) -> Path | None:
        """Return the executable that this command links, if it links one."""
        return self.output if _NO_EXECUTABLE_FLAGS.isdisjoint(self.words) else None


def parse(output: str, root: Path) -> Iterator[DryRunCommand]:
    """Yield each command of a dry run that started in `root`, following make from folder to folder."""
    entered: list[Path] = []
    for line in output.replace("\\\n", " ").splitlines():
        directory_line = _DIRECTORY_LINE.fullmatch(line)
        if not directory_line:
            with suppress(ValueError):  # The line is a part of a quotation that runs over several.
                yield from _split_line(line, entered[-1] if entered else root)
        elif directory_line["verb"] == "Entering":
            entered.append(Path(directory_line["folder"]))
        elif entered:
            entered.pop()


def _split_line(line: str, cwd: Path) -> Iterator[DryRunCommand]:
    """Yield the commands between a line's shell operators. A `cd` moves those that come after it."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=_SHELL_OPERATORS)
    lexer.whitespace_split = True
    words: list[str] = []
    for word in [*lexer, ";"]:
        is_operator = word != "" and not word.strip(_SHELL_OPERATORS)
        if not is_operator:
            words.append(word)
            continue
        match words:
            case ["cd", folder]:
                cwd = Path(os.path.normpath(cwd / folder))
            case [_, *_]:
                yield DryRunCommand(cwd, words)
        words = []
