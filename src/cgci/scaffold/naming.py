"""What names say about targets, files and folders."""

import re
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath
from typing import TypeVar

T = TypeVar("T")

_BENCH = re.compile(r"(?<!work)(?<!test)bench", re.IGNORECASE)
_BENCH_FOLDER = re.compile(r"(micro[-_]?)?bench(es|s|marks?|marking)?", re.IGNORECASE)
_TEST_FOLDER = re.compile(r"test(s|ing)?", re.IGNORECASE)
_SPEED = re.compile(r"(?<![a-z])(perf|performance|speed|bm)(tests?)?(?![a-z])", re.IGNORECASE)
_VENDOR_FOLDER = re.compile(
    r"(third|3rd)[-_]?party|vendor(ed)?|extern(als?)?|_?deps|subprojects|node_modules", re.IGNORECASE
)


def says_benchmark(name: str) -> bool:
    return bool(_BENCH.search(name))


def hints_at_benchmark(name: str) -> bool:
    return says_benchmark(name) or bool(_SPEED.search(name))


def is_benchmark_folder(name: str) -> bool:
    return bool(_BENCH_FOLDER.fullmatch(name))


def is_apart_from_product(folder: str) -> bool:
    return is_benchmark_folder(folder) or bool(_TEST_FOLDER.fullmatch(folder))


def is_vendored(path: PurePosixPath) -> bool:
    return any(map(_VENDOR_FOLDER.fullmatch, path.parts[:-1]))


def likeliest(candidates: Iterable[T], names: Callable[[T], Iterable[str]]) -> list[T]:
    """`perf` and `speed` have other meanings, so they count only where nothing says `bench`."""
    named = [(candidate, list(names(candidate))) for candidate in candidates]
    sure = [candidate for candidate, words in named if any(map(says_benchmark, words))]
    return sure or [candidate for candidate, words in named if any(map(hints_at_benchmark, words))]
