"""Which files are the benchmarks' own. A wrong one would hide regressions, so a doubtful one is left out."""

import re
from pathlib import PurePosixPath

from cgci.scaffold import naming
from cgci.scaffold.plan import Plan
from cgci.scaffold.site import Site

_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inl")


def patterns(plan: Plan, site: Site) -> list[str]:
    sources = {source for program in plan.programs for source in program.sources}
    headers = {file for file in site.files if file.suffix in _HEADERS}
    # A header that a target lists is as likely to be the library's.
    owned = (_owned(source, site.folder, plan.product) for source in sources - headers - plan.product)
    paths = set(filter(None, owned))
    if all(any(map(file.is_relative_to, paths)) for file in sources | headers | plan.product):
        return []  # the benchmarks are all the code there is, and both sides would be the same
    return sorted(_literal(path) + ("" if path in sources else "/**") for path in paths)


def _owned(
    source: PurePosixPath, project: PurePosixPath, product: frozenset[PurePosixPath]
) -> PurePosixPath | None:
    """A whole folder brings the benchmarks' headers and inputs with it."""
    inside = (folder for folder in source.parents if not project.is_relative_to(folder))
    folder = next((folder for folder in inside if naming.is_benchmark_folder(folder.name)), None)
    if folder and not any(file.is_relative_to(folder) for file in product):
        return folder
    return source if naming.says_benchmark(source.stem) else None


def _literal(path: PurePosixPath) -> str:
    return re.sub(r"[*?[\\]", r"\\\g<0>", str(path))
