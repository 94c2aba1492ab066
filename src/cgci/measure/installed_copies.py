"""Recognise a file from outside a tree as another copy of a program or library that the tree builds."""

import mmap
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cgci.build.binaries.elf import Binary
from cgci.build.binaries.loaded_bytes import loaded_digest
from cgci.build.binaries.provenance import is_python_environment

# In `libsum.a`, `libsum.so.1.2` and `libsum-1.2.so`, the stem is `libsum`.
_LIBRARY_NAME = re.compile(r"(?P<stem>.+?)(?:-[\d.]+)?\.(?:a|so(?:\.\d+)*)")
# Two libraries are versions of one if they have this share of the smaller one's functions in common.
_SHARED_FUNCTIONS = 0.5
_TREES_REMEMBERED, _PAIRS_REMEMBERED = 16, 256


def library_stem(file: Path) -> str | None:
    """Return a library's name without its suffix and version, or None for any other file."""
    match = _LIBRARY_NAME.fullmatch(file.name)
    return match["stem"] if match else None


def library_replaced_by(installed: Path, tree: Path) -> Path | None:
    """Return the tree's own version of a library, unless that has the very same code."""
    namesakes = _libraries(tree).get(library_stem(installed) or "", [])
    if any(loaded_digest(own, tree) == loaded_digest(installed, tree) for own in namesakes):
        return None
    return next((own for own in namesakes if _share_functions(own, installed)), None)


def program_replaced_by(installed: Path, tree: Path) -> Path | None:
    """Return the tree's own compiled program of the same name, unless that has the very same code."""
    namesakes = [
        Path(folder, installed.name) for folder in _folders_by_file_name(tree).get(installed.name, [])
    ]
    programs = [own for own in namesakes if _is_plain_file(own) and contains_any(own, [b"\x7fELF"])]
    if any(loaded_digest(own, tree) == loaded_digest(installed, tree) for own in programs):
        return None
    return next((own for own in programs if os.access(own, os.X_OK)), None)


def contains_any(program: Path, texts: Sequence[bytes]) -> bool:
    """Return whether a file is a compiled program or shared library that contains one of these strings."""
    with suppress(OSError, ValueError):
        if program.is_file():
            with program.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
                return content[:4] == b"\x7fELF" and any(content.find(text) >= 0 for text in texts)
    return False


@lru_cache(_PAIRS_REMEMBERED)
def _share_functions(own: Path, installed: Path) -> bool:
    """Return whether two libraries are versions of one. A name such as `libutil` does not prove that."""
    ours, theirs = ({name.partition("@")[0] for name in Binary(str(f)).functions} for f in (own, installed))
    common = len(ours & theirs)
    return common > 0 and common >= _SHARED_FUNCTIONS * min(len(ours), len(theirs))


@lru_cache(_TREES_REMEMBERED)
def _libraries(tree: Path) -> dict[str, list[Path]]:
    """Return a built tree's libraries, by their stems."""
    libraries: dict[str, list[Path]] = defaultdict(list)
    for name, folders in _folders_by_file_name(tree).items():
        if match := _LIBRARY_NAME.fullmatch(name):
            libraries[match["stem"]] += filter(_is_plain_file, (Path(folder, name) for folder in folders))
    return dict(libraries)


@lru_cache(_TREES_REMEMBERED)
def _folders_by_file_name(tree: Path) -> dict[str, list[str]]:
    """Return where a built tree has a file of each name. A Python environment holds other people's files."""
    folders = defaultdict(list)
    for folder, subfolders, names in os.walk(tree):
        subfolders[:] = sorted(
            name for name in subfolders if name != ".git" and not is_python_environment(Path(folder, name))
        )
        for name in names:
            folders[name].append(folder)
    return dict(folders)


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()
