"""Reads the files given to `cgci diff`, and names their runs."""

import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from cgci.errors import ProfileError, UsageError
from cgci.formats.load import load
from cgci.model.profile import Column
from cgci.report.numbers import plural

_STDIN = "-"
_BYTES_WORTH_A_PROCESS = 2**19  # Reading less than this is quicker than starting a process to do it.


def read(
    files: Sequence[str], names: Sequence[str], benchmark: str | None, export: Path | None, cores: int
) -> list[Column]:
    """Return the runs in the files, in order.

    `names` has one for each run, or one for each file that is not a table. `export` is where
    `--csv-export` will write, which may be one of the tables, but not a profile.
    """
    runs: list[Column] = []
    named_by_path: list[Column] = []
    for file, runs_in_file in zip(files, _load_all(files, benchmark, cores), strict=True):
        runs += runs_in_file
        is_profile = [run.name for run in runs_in_file] == [file]
        if is_profile:
            named_by_path += runs_in_file
            if export and export.exists() and file != _STDIN and export.samefile(file):
                raise UsageError(f"`--csv-export` would overwrite the profile {file}.", "Name a CSV file.")
    _remove_shared_folder(named_by_path)
    rename(runs if len(names) == len(runs) else named_by_path, names)
    return runs


def rename(columns: list[Column], names: Sequence[str]) -> None:
    """Give the columns these names, in order. With no names, they keep their own."""
    if not names:
        return
    if len(names) != len(columns):
        raise UsageError(
            f"`--csv-names` gives {plural(len(names), 'name')} for {plural(len(columns), 'run')}.",
            "Give one for each column, or for each input that is not a table.",
        )
    for column, name in zip(columns, names, strict=True):
        column.name = name


def _remove_shared_folder(runs: list[Column]) -> None:
    """Shorten names that are paths. The folder that they have in common says nothing about a run."""
    folders = [run.name.split("/")[:-1] for run in runs]
    shared = "/".join(os.path.commonprefix(folders))  # noqa: RUF071
    if shared:
        for run in runs:
            run.name = run.name.removeprefix(f"{shared}/")


def _load_all(files: Sequence[str], benchmark: str | None, cores: int) -> list[list[Column]]:
    """Return the runs in each file, using several processes where that saves time."""
    load_file = partial(_load_file, benchmark=benchmark)
    sizes = [_size_if_shareable(file) for file in files]
    # The largest file takes as long either way, so only the others can be saved.
    if not all(sizes) or sum(sizes) - max(sizes) < _BYTES_WORTH_A_PROCESS:
        return list(map(load_file, files))
    from cgci.process import workers

    return list(workers.parallel_map(load_file, files, cores))


def _size_if_shareable(file: str) -> int:
    """Return the size of a regular file, or else 0.

    A stream can be read only once, and perhaps only by this process.
    """
    if file == _STDIN or file.startswith(("/dev/", "/proc/")):
        return 0
    try:
        return Path(file).stat().st_size if Path(file).is_file() else 0
    except OSError:
        return 0


def _load_file(file: str, benchmark: str | None) -> list[Column]:
    try:
        with sys.stdin.buffer if file == _STDIN else Path(file).open("rb") as stream:
            return load(stream, file, detailed=True, benchmark=benchmark)
    except OSError as error:
        error_type = UsageError if isinstance(error, FileNotFoundError | IsADirectoryError) else ProfileError
        raise error_type(f"Cannot read {file}: {error.strerror}.", "Check the path.") from None
