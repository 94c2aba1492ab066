"""Choose the `harness`: the files that belong to the benchmarks, and not to the code that they measure.

Head's copy of these is used on both sides. A wrong one would hide regressions, so a doubtful one is left out.
"""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from cgci.scaffold import naming
from cgci.scaffold.plan import ProjectPlan
from cgci.scaffold.project_copy import ProjectCopy

_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".inl")
_ENTRY_POINT = re.compile(r"\bmain!?\s*\(|^\s*(BENCHMARK\w*\(|criterion_main!)", re.MULTILINE)


def choose_patterns(plan: ProjectPlan, project: ProjectCopy) -> list[str]:
    """Return the globs for `harness`, each of which is one source file or a whole folder."""
    sources = {source for program in plan.programs for source in program.sources}
    headers = {file for file in project.files if file.suffix in _HEADER_SUFFIXES}
    # A header that a target lists is as likely to be the library's.
    candidates = sources - headers - plan.product_sources
    paths = set()
    for source in candidates:
        if folder := _benchmark_folder(source, project.folder, plan.product_sources):
            paths.add(folder)  # A whole folder brings the benchmarks' headers and inputs with it.
        elif naming.says_benchmark(source.stem):
            paths.add(source)
    undecided = [source for source in candidates if not _is_within(source, paths)]
    paths.update(source for source in undecided if _is_entry_point(source, project))
    if all(_is_within(file, paths) for file in sources | headers | plan.product_sources):
        return []  # The benchmarks are all the code there is, so both sides would be the same.
    return sorted(_file_pattern(path) if path in sources else _folder_pattern(path) for path in paths)


def notes_on_omissions(plan: ProjectPlan) -> list[str]:
    """Return a note to the user if any benchmark has none of its sources in the plan's harness."""

    def is_in_harness(source: PurePosixPath) -> bool:
        patterns = {_file_pattern(source), *map(_folder_pattern, source.parents)}
        return not patterns.isdisjoint(plan.harness)

    omitted = [program for program in plan.programs if not any(map(is_in_harness, program.sources))]
    if not omitted:
        return []
    names = ", ".join(dict.fromkeys(f"`{program.name}`" for program in omitted))
    return [
        f"`harness` has no source of {names}. Add any that holds no code under test, "
        "or a larger workload will count as a regression."
    ]


def _benchmark_folder(
    source: PurePosixPath, project_folder: PurePosixPath, product_sources: frozenset[PurePosixPath]
) -> PurePosixPath | None:
    """Return the nearest benchmark folder around `source`, unless it holds some of the product too.

    The project's own folder and those above it do not count, whatever they are called.
    """
    for folder in source.parents:
        if naming.is_benchmark_folder(folder.name) and not project_folder.is_relative_to(folder):
            holds_product = any(file.is_relative_to(folder) for file in product_sources)
            return None if holds_product else folder
    return None


def _is_entry_point(source: PurePosixPath, project: ProjectCopy) -> bool:
    """Return whether `source` lies among benchmarks or tests, and is where a program starts.

    Such a file is the program's own, whatever lies beside it.
    """
    is_outside_product = any(map(naming.is_benchmark_or_test_folder, source.parent.parts))
    return is_outside_product and bool(_ENTRY_POINT.search(project.read(source)))


def _is_within(file: PurePosixPath, paths: Iterable[PurePosixPath]) -> bool:
    """Return whether `file` is one of `paths`, or lies below one of them."""
    return any(file.is_relative_to(path) for path in paths)


def _file_pattern(path: PurePosixPath) -> str:
    """Return a glob that matches only `path`."""
    return re.sub(r"[*?[\\]", r"\\\g<0>", str(path))


def _folder_pattern(folder: PurePosixPath) -> str:
    return f"{_file_pattern(folder)}/**"
