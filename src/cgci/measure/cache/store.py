"""A folder of entries, each filed under a digest of all that could change it."""

import gzip
import hashlib
import json
import os
import tempfile
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

_LARGEST = 300 * 2**20  # In bytes. Ccache has a limit of its own.


class CacheEntry(BaseModel):
    """The base of everything in the cache."""

    # The stamp of each file that it used from outside its tree. It is void once one of them changes.
    outside_files: dict[str, str] = {}


EntryType = TypeVar("EntryType", bound=CacheEntry)


class Cache:
    """Reads and writes entries. A folder that is full or read-only only costs time."""

    def __init__(self, shared_facts: Callable[[], object], *, reuse: bool) -> None:
        self.folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "cgci").absolute()
        self.reuse = reuse
        self._shared_facts = shared_facts

    @cached_property
    def fingerprint(self) -> str:
        """Return a digest of what bears on every entry, such as the compilers and cgci's own source."""
        return digest(self._shared_facts())

    def get(self, kind: type[EntryType], key: object) -> EntryType | None:
        """Return the entry under a key, if there is one and its outside files are unchanged."""
        if not self.reuse:
            return None
        file = self._file(key)
        try:
            entry = kind.model_validate_json(gzip.decompress(file.read_bytes()))
        except (OSError, EOFError, zlib.error, ValidationError):
            return None
        with suppress(OSError):
            file.touch()
        return entry if are_current(entry.outside_files) else None

    def put(self, key: object, entry: CacheEntry) -> None:
        with suppress(OSError, ValueError):  # A path that is not UTF-8 raises ValueError.
            self.write(self._file(key), gzip.compress(entry.model_dump_json().encode(), compresslevel=1))

    def make_folder(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)

    def write(self, file: Path, content: bytes) -> None:
        """Replace a file of the cache in one step, since another command may be reading it."""
        self.make_folder()
        with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as temporary:
            temporary.write(content)
        Path(temporary.name).replace(file)

    def trim(self) -> None:
        """Remove the entries that were used least recently, until the rest fit."""
        with suppress(OSError):
            files = {file: file.stat() for file in self.folder.iterdir() if file.is_file()}
            used = 0
            for file in sorted(files, key=lambda file: files[file].st_mtime, reverse=True):
                used += files[file].st_size
                if used > _LARGEST:
                    file.unlink()

    def _file(self, key: object) -> Path:
        return self.folder / f"{digest([self.fingerprint, key])}.json.gz"


def stamp(path: str | Path) -> str:
    """Return a text that changes when a file's size or date does."""
    try:
        status = Path(path).stat()
    except OSError:
        return "missing"
    return f"{status.st_size} {status.st_mtime_ns}"


def are_current(stamps: Mapping[str, str]) -> bool:
    """Return whether each of these files still has its stamp."""
    return all(stamp(path) == earlier for path, earlier in stamps.items())


def digest(facts: object) -> str:
    """Return a hash of any plain data."""
    return hashlib.sha256(json.dumps(facts, sort_keys=True, default=str).encode()).hexdigest()


def content_digest(file: Path) -> str:
    """Return a hash of a file's content, or an empty text if there is no such file."""
    if not file.is_file():
        return ""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
