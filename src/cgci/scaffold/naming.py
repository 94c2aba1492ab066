"""Guess from their names what targets, files and folders are for."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePosixPath
from typing import TypeVar

Candidate = TypeVar("Candidate")

_BENCH = re.compile(r"(?<!work)(?<!test)bench", re.IGNORECASE)
_BENCH_FOLDER = re.compile(r"(micro[-_]?)?bench(es|s|marks?|marking)?", re.IGNORECASE)
_TEST_FOLDER = re.compile(r"test(s|ing)?", re.IGNORECASE)
_SPEED = re.compile(r"(?<![a-z])(perf|performance|speed|bm)(tests?)?(?![a-z])", re.IGNORECASE)
_VENDOR_FOLDER = re.compile(
    r"(third|3rd)[-_]?party|vendor(ed)?|extern(als?)?|_?deps|subprojects|node_modules", re.IGNORECASE
)


def says_benchmark(name: str) -> bool:
    """Return whether `name` holds `bench`, other than in `workbench` or `testbench`."""
    return bool(_BENCH.search(name))


def hints_at_benchmark(name: str) -> bool:
    """Return whether `name` holds `bench`, or a less certain word such as `perf` or `speed`."""
    return says_benchmark(name) or bool(_SPEED.search(name))


def is_benchmark_folder(name: str) -> bool:
    """Return whether the whole of `name` is a word such as `bench`, `benches` or `microbenchmarks`."""
    return bool(_BENCH_FOLDER.fullmatch(name))


def is_benchmark_or_test_folder(name: str) -> bool:
    """Return whether a folder of this name holds code that is not a part of the product."""
    return is_benchmark_folder(name) or bool(_TEST_FOLDER.fullmatch(name))


def is_vendored(file: PurePosixPath) -> bool:
    """Return whether `file` lies in a folder for other people's code, such as `third_party`."""
    return any(map(_VENDOR_FOLDER.fullmatch, file.parent.parts))


def descriptive_names(program: str, sources: Sequence[PurePosixPath]) -> list[str]:
    """Return the names that may mark a program as a benchmark: its own, its folders' and its only source's.

    One source among several says nothing, because a tool can have a `bench.c` among its files.
    """
    folders = [folder for source in sources for folder in source.parent.parts]
    names = [program, *(folder for folder in folders if is_benchmark_folder(folder) or folder == "perf")]
    if len(sources) == 1:
        names.append(sources[0].stem)
    return names


def likely_benchmarks(
    candidates: Iterable[Candidate], names_of: Callable[[Candidate], Iterable[str]]
) -> list[Candidate]:
    """Return the candidates that have a name with `bench` in it, or if none has, those with a weaker hint.

    `perf` and `speed` have other meanings, so they count only where nothing says `bench`.
    """
    named = [(candidate, list(names_of(candidate))) for candidate in candidates]
    certain = [candidate for candidate, names in named if any(map(says_benchmark, names))]
    return certain or [candidate for candidate, names in named if any(map(hints_at_benchmark, names))]
