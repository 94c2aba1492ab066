"""The files given to `cgci diff`, as named columns."""

import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from cgci.errors import ProfileError, UsageError
from cgci.formats.load import load
from cgci.model.profile import Column
from cgci.report.numbers import plural

_WORTH_A_PROCESS = 2**19  # bytes


def read(
    files: Sequence[str], names: Sequence[str], benchmark: str | None, export: Path | None, cores: int
) -> list[Column]:
    columns, unnamed = [], []
    for file, loaded in zip(files, _load_all(files, benchmark, cores), strict=True):
        columns += loaded
        if [column.name for column in loaded] == [file]:
            unnamed += loaded
            if export and export.exists() and file != "-" and export.samefile(file):
                raise UsageError(f"`--csv-export` would overwrite the profile {file}.", "Name a CSV file.")
    # What the paths have in common says nothing about a column.
    shared = "/".join(os.path.commonprefix([column.name.split("/")[:-1] for column in unnamed]))  # noqa: RUF071
    for column in unnamed if shared else ():
        column.name = column.name.removeprefix(f"{shared}/")
    rename(columns if len(names) == len(columns) else unnamed, names)
    return columns


def rename(columns: list[Column], names: Sequence[str]) -> None:
    if names and len(names) != len(columns):
        raise UsageError(
            f"`--csv-names` gives {plural(len(names), 'name')} for {plural(len(columns), 'run')}.",
            "Give one for each column, or for each input that is not a table.",
        )
    for column, name in zip(columns, names, strict=False):
        column.name = name


def _load_all(files: Sequence[str], benchmark: str | None, cores: int) -> list[list[Column]]:
    read_one = partial(_load, benchmark=benchmark)
    sizes = [_size_if_shareable(file) for file in files]
    if not all(sizes) or sum(sizes) - max(sizes) < _WORTH_A_PROCESS:
        return list(map(read_one, files))
    from cgci.process import workers

    return list(workers.mapped(read_one, files, cores))


def _size_if_shareable(file: str) -> int:
    """A stream can be read only once, and perhaps only by this process."""
    if file == "-" or file.startswith(("/dev/", "/proc/")):
        return 0
    try:
        return Path(file).stat().st_size if Path(file).is_file() else 0
    except OSError:
        return 0


def _load(file: str, benchmark: str | None) -> list[Column]:
    try:
        with sys.stdin.buffer if file == "-" else Path(file).open("rb") as stream:
            return load(stream, file, detailed=True, benchmark=benchmark)
    except OSError as error:
        kind = UsageError if isinstance(error, FileNotFoundError | IsADirectoryError) else ProfileError
        raise kind(f"Cannot read {file}: {error.strerror}.", "Check the path.") from None
