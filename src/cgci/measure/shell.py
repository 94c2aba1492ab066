"""Read a benchmark's `run` as the shell would."""

import os
import re
import shlex
from pathlib import Path

_SHELL_SYNTAX = re.compile(r"[|&;<>()$`*?\[{~#!\n]|^\s*(\w+=|(exec|time|command|source|\.|cd|exit)\s)")
# Nothing is special in single quotes or after a backslash. In double quotes, `$` still is.
_QUOTED = re.compile(r"'[^']*'|\\.|(?P<double>\"(?:\\.|[^\"\\])*\")")


def words_of(command: str) -> list[str] | None:
    """Return the command's words, or None if it needs a shell."""
    unquoted = _QUOTED.sub(lambda quoted: quoted["double"] or "_", command)
    if _SHELL_SYNTAX.search(unquoted):
        return None
    try:
        return shlex.split(command) or None
    except ValueError:
        return None  # The shell will say what is wrong with it.


def names_a_path(folder: Path, word: str) -> bool:
    """Return whether a word of a command is the path of anything, from `folder`.

    A word can be any text. `Path.exists` would raise an error on one that is too long for a file name.
    """
    return os.path.exists(folder / word)  # noqa: PTH110


def names_a_file(folder: Path, word: str) -> bool:
    """Return whether a word of a command is the path of a file, from `folder`."""
    return names_a_path(folder, word) and (folder / word).is_file()
