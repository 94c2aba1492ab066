"""Which files are the benchmarks' own. A wrong one would hide regressions, so a doubtful one is left out."""

import re
from pathlib import PurePosixPath

from cgci.scaffold import naming
from cgci.scaffold.plan import Plan

_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inl")


def patterns(plan: Plan, project: PurePosixPath) -> list[str]:
    # A header that a target lists is as likely to be the library's.
    sources = {s for program in plan.programs for s in program.sources if s.suffix not in _HEADERS}
    found = {_pattern(source, project, plan.product) for source in sources - plan.product}
    return sorted(filter(None, found))


def _pattern(source: PurePosixPath, project: PurePosixPath, product: frozenset[PurePosixPath]) -> str | None:
    """A whole folder brings the benchmarks' headers and inputs with it."""
    inside = (folder for folder in source.parents if not project.is_relative_to(folder))
    folder = next((folder for folder in inside if naming.is_benchmark_folder(folder.name)), None)
    if folder and not any(file.is_relative_to(folder) for file in product):
        return f"{_literal(folder)}/**"
    return _literal(source) if naming.says_benchmark(source.stem) else None


def _literal(path: PurePosixPath) -> str:
    return re.sub(r"[*?[\\]", r"\\\g<0>", str(path))
