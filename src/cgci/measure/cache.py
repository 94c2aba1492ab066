"""Measurements kept between commands. An entry is reused only if all that could change it is the same."""

import gzip
import hashlib
import json
import os
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ValidationError

from cgci.analysis import names
from cgci.measure.runner import Run
from cgci.model.profile import Function, Profile, accumulate


class Entry(BaseModel):
    libraries: dict[str, str] = {}  # each file that it loaded from outside its tree, and that file's stamp


Kept = TypeVar("Kept", bound=Entry)


class Listing(Entry):
    """What a configured benchmark came to at one commit."""

    suffixes: list[str]  # to its name


class Measurement(Entry):
    """One draw of one benchmark at one commit."""

    tool: str
    aim: int | None = None  # for a framework's case: the iterations that were asked for, and then done
    iterations: int | None = None
    events: list[str]
    functions: list[tuple[str, str, str, list[int]]]

    @classmethod
    def of(cls, run: Run, tree: Path, aim: int) -> Self:
        functions: dict[tuple[str, str, str], list[int]] = {}
        for function, costs in run.profile.self_costs.items():
            accumulate(
                functions,
                (names.object_name(function.object), names.relative(function.file, str(tree)), function.name),
                costs,
            )
        loaded = {
            path
            for image in run.images
            for path in image.objects
            if not Path(path).is_relative_to(tree.parent)
        }
        return cls(
            tool=str(run.conditions.tool),
            aim=aim if run.laps else None,
            iterations=run.iterations,
            events=run.profile.events,
            functions=[(*function, costs) for function, costs in functions.items()],
            libraries={path: stamp(path) for path in loaded},
        )

    def profile(self, prefix: str = "") -> Profile:
        costs = {
            Function(binary, file, prefix + name): list(row) for binary, file, name, row in self.functions
        }
        return Profile(list(self.events), costs)


class Cache:
    def __init__(self, *shared_facts: Any) -> None:
        home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        self._folder = Path(home, "cgci")
        self._shared = _digest(shared_facts)

    def get(self, kind: type[Kept], *facts: Any) -> Kept | None:
        try:
            found = kind.model_validate_json(gzip.decompress(self._file(facts).read_bytes()))
        except (OSError, EOFError, zlib.error, ValidationError):
            return None
        return found if all(stamp(path) == then for path, then in found.libraries.items()) else None

    def put(self, entry: Entry, *facts: Any) -> None:
        with suppress(OSError):  # a full or read-only cache only costs time
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as draft:
                draft.write(gzip.compress(entry.model_dump_json().encode()))
            Path(draft.name).replace(self._file(facts))

    def _file(self, facts: tuple[Any, ...]) -> Path:
        return self._folder / f"{_digest([self._shared, *facts])}.json.gz"


def stamp(path: str | Path) -> str:
    try:
        about = Path(path).stat()
    except OSError:
        return "missing"
    return f"{about.st_size} {about.st_mtime_ns}"


def _digest(facts: Any) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True, default=str).encode()).hexdigest()
