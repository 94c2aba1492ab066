"""The cache's entry for one measurement: its counts, and a copy of its run's folder.

`log`, `bisect` and `history record` need only the counts, and so need not build the commit again while the
files that its build read are unchanged. `compare` needs the whole run. It has built the tree, so it checks
instead that the build made the same code and data, and that the command's files are the same.
"""

import os
import re
from itertools import islice
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field

from cgci.build.binaries.loaded_bytes import loaded_digest
from cgci.config import Benchmark
from cgci.measure import build_inputs
from cgci.measure.cache.store import CacheEntry, stamp
from cgci.measure.measurement import Measurement
from cgci.measure.run import Run
from cgci.measure.shell import names_a_file, names_a_path

_LARGEST_FOLDER = 64 * 2**20  # In bytes.
_FEWEST_PARTS_OF_DATA_FOLDER = 3  # The root is one, so this leaves out `/` and `/tmp`.
_MOST_FILES_IN_DATA_FOLDER = 1000
_TREE_PLACEHOLDER, _SCRATCH_PLACEHOLDER = b"<cgci tree>", b"<cgci scratch>"
_WORD = re.compile(r"[^\s'\"=<>|&;]+")

_FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class StoredMeasurement(CacheEntry):
    """Holds a measurement, with what is needed to bring its run back."""

    measurement: Measurement
    inputs: dict[str, str] = {}  # A digest of each file that the run used, by its path from the tree.
    files: dict[_FileName, str] = {}  # The run's folder, as Latin-1, which takes any bytes.

    @classmethod
    def of(cls, measurement: Measurement, run: Run, benchmark: Benchmark, tree: Path) -> Self:
        """Return the entry for a run that has just been made in `tree`."""
        used, outside = _files_used(run, benchmark, tree), outside_stamps(run, benchmark, tree)
        files = [file for file in run.folder.iterdir() if file.is_file()]
        # An unpinned run does not repeat, and `setup` may make inputs that no digest covers.
        is_repeatable = run.is_pinned and not benchmark.setup
        if not is_repeatable or sum(file.stat().st_size for file in files) > _LARGEST_FOLDER:
            return cls(measurement=measurement, outside_files=outside)
        inside = [path for path in used if path.is_relative_to(tree)]
        return cls(
            measurement=measurement,
            outside_files=outside,
            inputs={str(path.relative_to(tree)): loaded_digest(path, tree) for path in inside},
            files={file.name: _without_paths(file.read_bytes(), tree).decode("latin-1") for file in files},
        )

    def can_restore_in(self, tree: Path) -> bool:
        """Return whether the run's folder was kept, and the built tree has the same inputs as it had."""
        return bool(self.files) and all(
            loaded_digest(tree / path, tree) == earlier for path, earlier in self.inputs.items()
        )

    def restore(self, folder: Path, tree: Path) -> None:
        """Fill `folder` as if the run had just been made in `tree`."""
        for name, text in self.files.items():
            content = text.encode("latin-1").replace(_TREE_PLACEHOLDER, bytes(tree))
            (folder / name).write_bytes(content.replace(_SCRATCH_PLACEHOLDER, bytes(tree.parent)))


def outside_stamps(run: Run, benchmark: Benchmark, tree: Path) -> dict[str, str]:
    """Return the stamp of each file outside the trees that a run loaded, or that a command names."""
    used = _files_used(run, benchmark, tree)
    # The build may copy or convert data, which the program then finds by a name of its own.
    used |= {tree / word for word in _WORD.findall(build_inputs.command_of(tree)) if names_a_file(tree, word)}
    return {str(path): stamp(path) for path in used if not path.is_relative_to(tree.parent)}


def _files_used(run: Run, benchmark: Benchmark, tree: Path) -> set[Path]:
    return {*_files_named_by(benchmark, tree), *map(Path, run.objects)}


def _without_paths(content: bytes, tree: Path) -> bytes:
    return content.replace(bytes(tree), _TREE_PLACEHOLDER).replace(bytes(tree.parent), _SCRATCH_PLACEHOLDER)


def _files_named_by(benchmark: Benchmark, tree: Path) -> list[Path]:
    """Return the files whose paths appear in a benchmark's `run`, `env` or `stdin`.

    A folder outside the tree stands for the files in it. A link stands for its target too.
    """
    words = _WORD.findall(" ".join([benchmark.run, *benchmark.env.values()]))
    if benchmark.stdin:
        words.append(benchmark.stdin)
    cwd = tree / benchmark.cwd
    named = [cwd / word for word in words if names_a_path(cwd, word)]
    files = [path for path in named if path.is_file()]
    for target in map(Path.resolve, named):
        if not target.is_relative_to(tree.parent) and not target.is_relative_to("/proc"):
            files += [target] if target.is_file() else _files_of_data_folder(target)
    return files


def _files_of_data_folder(folder: Path) -> list[Path]:
    """Return the files under a folder, or none if it is too general or too large to be an input."""
    if len(folder.parts) < _FEWEST_PARTS_OF_DATA_FOLDER:
        return []
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    files = list(islice(paths, _MOST_FILES_IN_DATA_FOLDER + 1))
    return files if len(files) <= _MOST_FILES_IN_DATA_FOLDER else []
