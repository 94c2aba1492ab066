"""The files given to `cgci diff`, as named columns."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from cgci.errors import ProfileError, UsageError
from cgci.formats.load import load
from cgci.model.profile import Column


def read(
    files: Sequence[str], names: Sequence[str], benchmark: str | None, export: Path | None
) -> list[Column]:
    columns, unnamed = [], []
    for file in files:
        loaded = _load(file, benchmark)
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
            f"`--csv-names` gives {len(names)} names for {len(columns)} runs.",
            "Give one for each column, or for each input that is not a table.",
        )
    for column, name in zip(columns, names, strict=False):
        column.name = name


def _load(file: str, benchmark: str | None) -> list[Column]:
    try:
        with sys.stdin.buffer if file == "-" else Path(file).open("rb") as stream:
            return load(stream, file, detailed=True, benchmark=benchmark)
    except OSError as error:
        kind = UsageError if isinstance(error, FileNotFoundError | IsADirectoryError) else ProfileError
        raise kind(f"Cannot read {file}: {error.strerror}.", "Check the path.") from None
