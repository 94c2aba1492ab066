"""Which files are the benchmarks' own. A wrong one would hide regressions, so a doubtful one is left out."""

import re
from pathlib import PurePosixPath

from cgci.scaffold import naming
from cgci.scaffold.plan import Plan
from cgci.scaffold.site import Site

_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inl")
_ENTRY = re.compile(r"\bmain!?\s*\(|^\s*(BENCHMARK\w*\(|criterion_main!)", re.MULTILINE)


def patterns(plan: Plan, site: Site) -> list[str]:
    sources = {source for program in plan.programs for source in program.sources}
    headers = {file for file in site.files if file.suffix in _HEADERS}
    # A header that a target lists is as likely to be the library's.
    candidates = sources - headers - plan.product
    paths = set(filter(None, (_owned(source, site.folder, plan.product) for source in candidates)))
    paths |= {s for s in candidates if not any(map(s.is_relative_to, paths)) and _is_driver(s, site)}
    if all(any(map(file.is_relative_to, paths)) for file in sources | headers | plan.product):
        return []  # the benchmarks are all the code there is, and both sides would be the same
    return sorted(_literal(path) + ("" if path in sources else "/**") for path in paths)


def notes(plan: Plan) -> list[str]:
    def is_shared(source: PurePosixPath) -> bool:
        return not {_literal(source), *(f"{_literal(f)}/**" for f in source.parents)}.isdisjoint(plan.harness)

    names = dict.fromkeys(f"`{p.name}`" for p in plan.programs if not any(map(is_shared, p.sources)))
    note = f"`harness` has no source of {', '.join(names)}. Add any that holds no code under test"
    return [f"{note}, or a larger workload will count as a regression."] if names else []


def _is_driver(source: PurePosixPath, site: Site) -> bool:
    """Where a program among benchmarks or tests starts is its own, whatever lies beside it."""
    is_apart = any(map(naming.is_apart_from_product, source.parts[:-1]))
    return is_apart and bool(_ENTRY.search(site.read(source)))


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
