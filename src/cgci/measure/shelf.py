"""One run's place in the cache. Its folder is kept whole, and read again as if it had just run.

The tree is built each time, so this can check what a commit does not settle: that the build made the same
code, from dependencies that may have moved, and that the files which the command names are the same."""

import hashlib
import re
import struct
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from cgci.config import Benchmark
from cgci.measure.cache import Cache, Entry, content_digest, stamp
from cgci.measure.valgrind import Image

_LARGEST = 64 * 2**20  # bytes
_TREE, _SCRATCH = b"<cgci tree>", b"<cgci scratch>"
_ELF, _SEGMENT = struct.Struct("<4s28xQ14xHH"), struct.Struct("<IIQ16xQ")
_LOADED, _EXECUTABLE = 1, 1


class _Folder(Entry):
    files: dict[Annotated[str, Field(pattern=r"^\w[\w.-]*$")], str]  # Latin-1, which takes any bytes
    inputs: dict[str, str]  # digests, by path from the tree


@dataclass(frozen=True)
class Shelf:
    cache: Cache
    facts: Any
    tree: Path
    benchmark: Benchmark

    def restore(self, folder: Path) -> bool:
        kept = self.cache.get(_Folder, self.facts)
        if not kept or any(_essence(self.tree / path) != then for path, then in kept.inputs.items()):
            return False
        for name, text in kept.files.items():
            content = text.encode("latin-1").replace(_TREE, bytes(self.tree))
            (folder / name).write_bytes(content.replace(_SCRATCH, bytes(self.tree.parent)))
        return True

    def keep(self, folder: Path, images: list[Image]) -> None:
        files = [file for file in folder.iterdir() if file.is_file()]
        if sum(file.stat().st_size for file in files) > _LARGEST:
            return
        used = {*self._named_files(), *(Path(path) for image in images for path in image.objects)}
        outside = {str(path): stamp(path) for path in used if not path.is_relative_to(self.tree.parent)}
        inputs = {str(p.relative_to(self.tree)): _essence(p) for p in used if p.is_relative_to(self.tree)}
        texts = {file.name: self._portable(file.read_bytes()).decode("latin-1") for file in files}
        self.cache.put(_Folder(libraries=outside, files=texts, inputs=inputs), self.facts)

    def _portable(self, content: bytes) -> bytes:
        return content.replace(bytes(self.tree), _TREE).replace(bytes(self.tree.parent), _SCRATCH)

    def _named_files(self) -> list[Path]:
        benchmark = self.benchmark
        words = re.findall(r"[^\s'\"=<>|&;]{1,255}", " ".join([benchmark.run, *benchmark.env.values()]))
        paths = (self.tree / benchmark.cwd / word for word in [*words, benchmark.stdin or "."])
        return [path for path in paths if path.is_file()]


def _essence(file: Path) -> str:
    return _digest(file, stamp(file))


@lru_cache(1024)
def _digest(file: Path, _stamp: str) -> str:
    """Of a program's code alone, since the rest names the folder that it was built in."""
    with suppress(OSError, struct.error), file.open("rb") as stream:
        magic, table, entry_size, entries = _ELF.unpack(stream.read(_ELF.size))
        if magic == b"\x7fELF":
            code = hashlib.sha256()
            for entry in range(entries):
                stream.seek(table + entry * entry_size)
                kind, flags, start, size = _SEGMENT.unpack(stream.read(_SEGMENT.size))
                if kind == _LOADED and flags & _EXECUTABLE:
                    stream.seek(start)
                    code.update(stream.read(size))
            return code.hexdigest()
    return content_digest(file)
