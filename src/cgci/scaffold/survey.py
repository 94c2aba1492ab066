"""Find the projects in a repository, and take the first that has benchmarks."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Protocol

from cgci.build.toolchain import inherit
from cgci.config import HOST_VARIABLES, TOOLCHAIN_VARIABLES
from cgci.errors import CgciError, UsageError
from cgci.git import trees
from cgci.git.repository import Repository
from cgci.scaffold import harness, naming
from cgci.scaffold.plan import Plan
from cgci.scaffold.site import Site
from cgci.scaffold.systems import bazel, cargo, cmake, make, meson


class BuildSystem(Protocol):
    @property
    def NAME(self) -> str: ...
    @property
    def MARKERS(self) -> tuple[str, ...]: ...
    def propose(self, site: Site) -> Plan | None: ...


# A Makefile beside another system's files is usually a wrapper, and Bazel needs the most of a runner.
_SYSTEMS: tuple[BuildSystem, ...] = (cargo, cmake, meson, make, bazel)
_BY_HAND = "write cgci.toml by hand: any command that does a fixed amount of work will do as its `run`."


@dataclass(frozen=True)
class Project:
    system: BuildSystem
    folder: PurePosixPath

    def __str__(self) -> str:
        return f"the {self.system.NAME} project" + (f" in {self.folder}" if self.folder.parts else "")


def survey(
    repository: Repository, here: Path, only: str | None, tell: Callable[[str], None]
) -> tuple[Project, Plan]:
    if not (commit := repository.find("HEAD")):
        raise UsageError(f"{repository.root} has no commit yet.", "Commit the project first.")
    with tempfile.TemporaryDirectory(prefix="cgci-init-", ignore_cleanup_errors=True) as folder:
        scratch = Path(folder).resolve()
        tree = trees.check_out(repository, commit, scratch / "tree", with_edits=True)
        paths = map(PurePosixPath, tree.records("ls-files", "--cached", "--others"))
        files = frozenset(p for p in paths if (tree.root / p).is_file() and not naming.is_vendored(p))
        env = {"LANG": "C.UTF-8", **inherit(*HOST_VARIABLES, *TOOLCHAIN_VARIABLES)}
        start = PurePosixPath(here.resolve().relative_to(repository.root.resolve()))
        systems = [system for system in _SYSTEMS if only in (None, system.NAME.lower())]
        projects = sorted(_projects(systems, files), key=lambda project: _distance(project.folder, start))
        if not projects:
            names = ", ".join(system.MARKERS[-1] for system in systems)
            raise UsageError(f"Found no build system: looked for {names}.", f"For another, {_BY_HAND}")
        return _first(projects, Site(tree.root, start, files, scratch, env), tell)


def _projects(systems: list[BuildSystem], files: frozenset[PurePosixPath]) -> Iterator[Project]:
    """A folder within a project may be one too, but is worth asking only if it seems to hold a benchmark."""
    promising = {
        folder
        for file in files
        if naming.says_benchmark(file.name) or any(map(naming.is_benchmark_folder, file.parts[:-1]))
        for folder in file.parents
    }
    for system in systems:
        folders = {file.parent for file in files if file.name in system.MARKERS}
        for folder in sorted(folders):
            if folder in promising or folders.isdisjoint(folder.parents):
                yield Project(system, folder)


def _distance(folder: PurePosixPath, start: PurePosixPath) -> tuple[bool, int]:
    """The outermost project around or below the user's folder comes first."""
    return not (folder.is_relative_to(start) or start.is_relative_to(folder)), len(folder.parts)


def _first(projects: list[Project], site: Site, tell: Callable[[str], None]) -> tuple[Project, Plan]:
    failures: dict[Project, CgciError] = {}
    notes: dict[str, None] = {}
    for project in projects:
        if any(f.system is project.system and project.folder.is_relative_to(f.folder) for f in failures):
            continue  # a part of a broken project would seem to work, and then not build
        tell(f"Looking for benchmarks in {project}.")
        site = replace(site, folder=project.folder)
        try:
            plan = project.system.propose(site)
        except CgciError as error:
            failures[project] = error
            continue
        if plan and plan.programs:
            skipped = [f"Passed over {failed}: {error.problem}" for failed, error in failures.items()]
            plan = replace(plan, harness=harness.patterns(plan, site))
            return project, replace(plan, notes=[*skipped, *plan.notes, *harness.notes(plan)])
        notes |= dict.fromkeys(plan.notes if plan else ())
    for project, failure in failures.items():
        problem = f"Found no benchmark, and could not read {project}: {failure.problem}"
        raise CgciError(problem, failure.remedy, failure.log)
    raise UsageError(
        "\n".join(["Found no benchmark.", *notes]), f"Add a program with `bench` in its name, or {_BY_HAND}"
    )
