"""Learn which headers and libraries a build reads from outside its tree. No commit settles those."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cgci.languages.registry import SOURCE_SUFFIXES
from cgci.measure.cache.store import stamp
from cgci.measure.helpers import Preload
from cgci.measure.session import Session, Tree

_LIST_FILE, _COMMAND_FILE = ".git/build-reads", ".git/build-command"
_READ_BY_COMPILER = "c"
# A build also reads settings, credentials and caches. They change often, and do not end up in a program.
_INPUT_SUFFIXES = (*SOURCE_SUFFIXES, ".a", ".o")
_INPUT_FOLDER = "/include/"
_NEVER_AN_INPUT = re.compile(r"/(proc|sys|etc|dev(?!/shm))/")
_LISTS_REMEMBERED = 64


async def watching(session: Session, tree: Tree, env: Mapping[str, str]) -> dict[str, str]:
    """Return `env` with the variables that make a build in `tree` list the files that it reads."""
    library = await session.helpers.library(Preload.BUILD_READS)
    return {
        **env,
        "CGCI_BUILD_READS": str(tree.root / _LIST_FILE),
        "LD_PRELOAD": f"{library}:{env.get('LD_PRELOAD', '')}".rstrip(":"),
        # A tool that was built with AddressSanitizer would otherwise refuse to start after another library.
        "ASAN_OPTIONS": f"verify_asan_link_order=0:{env.get('ASAN_OPTIONS', '')}".rstrip(":"),
    }


def files_read(tree: Path) -> frozenset[Path]:
    """Return the sources, headers and static libraries outside the trees that a tree's build read."""
    return _files_listed(tree, stamp(tree / _LIST_FILE))


def note_command(tree: Path, command: str) -> None:
    """Keep a tree's `build` command, which may name data that no compiler reads."""
    (tree / _COMMAND_FILE).write_text(command, encoding="utf-8")


def command_of(tree: Path) -> str:
    """Return the command that built a tree, or nothing if it had none."""
    file = tree / _COMMAND_FILE
    return file.read_text(encoding="utf-8") if file.exists() else ""


def stamps(session: Session, tree: Tree, others: Iterable[str] = ()) -> dict[str, str]:
    """Return the stamp of each file that the build read, and of `others`, unless this session wrote it."""
    found = {}
    for path in (*map(str, files_read(tree.root)), *others):
        with suppress(OSError):
            if Path(path).stat().st_ctime < session.started:
                found[path] = stamp(path)
    return found


@lru_cache(_LISTS_REMEMBERED)
def _files_listed(tree: Path, _stamp: str) -> frozenset[Path]:
    try:
        entries = set(os.fsdecode((tree / _LIST_FILE).read_bytes()).split("\0")[:-1])
    except OSError:
        return frozenset()
    scratch, files = tree.parent, set()
    for entry in entries:
        reader, path = entry[:1], entry[1:]
        if reader == _READ_BY_COMPILER or path.endswith(_INPUT_SUFFIXES) or _INPUT_FOLDER in path:
            # A link may lead out of the tree. One outside is kept, since it may be pointed elsewhere.
            file = Path(os.path.realpath(path) if path.startswith(f"{scratch}/") else path)
            if not file.is_relative_to(scratch) and not _NEVER_AN_INPUT.match(str(file)):
                files.add(file)
    return frozenset(filter(os.path.isfile, files))
