"""What is kept between commands. An entry is reused only if all that could change it is the same."""

import gzip
import hashlib
import json
import os
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from cgci.measure.valgrind import Image

_LARGEST = 300 * 2**20  # bytes, beside ccache's


class Entry(BaseModel):
    libraries: dict[str, str] = {}  # each file that it used from outside its tree, and that file's stamp


Kept = TypeVar("Kept", bound=Entry)


class Cache:
    """A full or read-only one only costs time."""

    def __init__(self, shared_facts: Callable[[], Any], *, reuse: bool) -> None:
        self.folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "cgci").absolute()
        self.reuse = reuse
        self._shared_facts = shared_facts

    @cached_property
    def shared(self) -> str:
        """A digest of what bears on every entry."""
        return digest(self._shared_facts())

    def get(self, kind: type[Kept], *facts: Any) -> Kept | None:
        if not self.reuse:
            return None
        try:
            found = kind.model_validate_json(gzip.decompress((file := self._file(facts)).read_bytes()))
        except (OSError, EOFError, zlib.error, ValidationError):
            return None
        with suppress(OSError):
            file.touch()
        return found if all(stamp(path) == then for path, then in found.libraries.items()) else None

    def put(self, entry: Entry, *facts: Any) -> None:
        with suppress(OSError, ValueError):  # ValueError: a path that is not UTF-8
            self.write(self._file(facts), gzip.compress(entry.model_dump_json().encode(), compresslevel=1))

    def write(self, file: Path, content: bytes) -> None:
        """In one step, since another command may be reading."""
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as draft:
            draft.write(content)
        Path(draft.name).replace(file)

    def trim(self) -> None:
        """Drop what was used least recently."""
        with suppress(OSError):
            files = [(file.stat(), file) for file in self.folder.iterdir() if file.is_file()]
            room = _LARGEST
            for about, file in sorted(files, key=lambda pair: -pair[0].st_mtime):
                if (room := room - about.st_size) < 0:
                    file.unlink()

    def _file(self, facts: tuple[Any, ...]) -> Path:
        return self.folder / f"{digest([self.shared, *facts])}.json.gz"


def stamps_of_libraries(images: list[Image], scratch: Path) -> dict[str, str]:
    return {
        path: stamp(path) for image in images for path in image.objects if not path.startswith(f"{scratch}/")
    }


def stamp(path: str | Path) -> str:
    try:
        about = Path(path).stat()
    except OSError:
        return "missing"
    return f"{about.st_size} {about.st_mtime_ns}"


def digest(facts: Any) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True, default=str).encode()).hexdigest()


def content_digest(file: Path) -> str:
    if not file.is_file():
        return ""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
