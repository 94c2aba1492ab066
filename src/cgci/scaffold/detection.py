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
from cgci.scaffold.plan import ProjectPlan
from cgci.scaffold.project_copy import ProjectCopy
from cgci.scaffold.systems import bazel, cargo, cmake, make, meson


class BuildSystem(Protocol):
    """Lists what a build system's module in `systems` must provide."""

    @property
    def NAME(self) -> str:
        """Return the name for messages. In lower case, it is the value of `--build-system`."""

    @property
    def BUILD_FILES(self) -> tuple[str, ...]:
        """Return the names of the files that mark a folder as a project. The last is used in messages."""

    def propose(self, project: ProjectCopy) -> ProjectPlan | None:
        """Return how to build and run the benchmarks. With none, return None or a plan with no programs."""


# A Makefile beside another system's files is usually a wrapper, and Bazel needs the most of a runner.
_SYSTEMS_IN_ORDER: tuple[BuildSystem, ...] = (cargo, cmake, meson, make, bazel)
_BY_HAND = "write cgci.toml by hand: any command that does a fixed amount of work will do as its `run`."


@dataclass(frozen=True)
class CandidateProject:
    """Names a folder that has a build system's file, and so may have benchmarks."""

    system: BuildSystem
    folder: PurePosixPath

    def __str__(self) -> str:
        place = f" in {self.folder}" if self.folder.parts else ""
        return f"the {self.system.NAME} project{place}"

    def is_part_of(self, other: "CandidateProject") -> bool:
        """Return whether this lies within `other`, and has the same build system."""
        return self.system is other.system and self.folder.is_relative_to(other.folder)


def detect_benchmarks(
    repository: Repository, cwd: Path, build_system: str | None, show_progress: Callable[[str], None]
) -> tuple[CandidateProject, ProjectPlan]:
    """Return the first project that has benchmarks, and its plan. All the work is done in a private copy."""
    commit = repository.find("HEAD")
    if not commit:
        raise UsageError(f"{repository.root} has no commit yet.", "Commit the project first.")
    with tempfile.TemporaryDirectory(prefix="cgci-init-", ignore_cleanup_errors=True) as temporary:
        scratch = Path(temporary).resolve()
        tree = trees.check_out(repository, commit, scratch / "tree", with_edits=True)
        listed = map(PurePosixPath, tree.records("ls-files", "--cached", "--others"))
        files = frozenset(
            path for path in listed if (tree.root / path).is_file() and not naming.is_vendored(path)
        )
        user_folder = PurePosixPath(cwd.resolve().relative_to(repository.root.resolve()))
        systems = [system for system in _SYSTEMS_IN_ORDER if build_system in (None, system.NAME.lower())]
        candidates = list(_find_candidates(systems, files))
        if not candidates:
            names = ", ".join(system.BUILD_FILES[-1] for system in systems)
            raise UsageError(f"Found no build system: looked for {names}.", f"For another, {_BY_HAND}")
        candidates.sort(key=lambda candidate: _search_order(candidate.folder, user_folder))
        env = {"LANG": "C.UTF-8", **inherit(*HOST_VARIABLES, *TOOLCHAIN_VARIABLES)}
        copy = ProjectCopy(tree=tree.root, folder=user_folder, files=files, scratch=scratch, env=env)
        return _first_with_benchmarks(candidates, copy, show_progress)


def _find_candidates(
    systems: list[BuildSystem], files: frozenset[PurePosixPath]
) -> Iterator[CandidateProject]:
    """Yield each build system's outermost folders, and those within them that seem to hold a benchmark.

    A folder within a project may be a project too, but most are not worth asking about.
    """
    with_benchmarks: set[PurePosixPath] = set()
    for file in files:
        if naming.says_benchmark(file.name) or any(map(naming.is_benchmark_folder, file.parent.parts)):
            with_benchmarks.update(file.parents)
    for system in systems:
        folders = {file.parent for file in files if file.name in system.BUILD_FILES}
        for folder in sorted(folders):
            is_outermost = folders.isdisjoint(folder.parents)
            if is_outermost or folder in with_benchmarks:
                yield CandidateProject(system, folder)


def _search_order(folder: PurePosixPath, user_folder: PurePosixPath) -> tuple[bool, int]:
    """Return a sort key that puts first the outermost project around or below the user's folder."""
    is_around_or_below = folder.is_relative_to(user_folder) or user_folder.is_relative_to(folder)
    return not is_around_or_below, len(folder.parts)


def _first_with_benchmarks(
    candidates: list[CandidateProject], copy: ProjectCopy, show_progress: Callable[[str], None]
) -> tuple[CandidateProject, ProjectPlan]:
    """Ask each candidate's build system in turn, and complete the first plan that has a benchmark."""
    failures: dict[CandidateProject, CgciError] = {}
    notes_without_benchmarks: list[str] = []
    for candidate in candidates:
        if any(candidate.is_part_of(failed) for failed in failures):
            continue  # A part of a broken project would seem to work, and then not build.
        show_progress(f"Looking for benchmarks in {candidate}.")
        project = replace(copy, folder=candidate.folder)
        try:
            plan = candidate.system.propose(project)
        except CgciError as error:
            failures[candidate] = error
            continue
        if plan and plan.programs:
            skipped = [f"Passed over {failed}: {error.problem}" for failed, error in failures.items()]
            plan = replace(plan, harness=harness.choose_patterns(plan, project))
            return candidate, replace(plan, notes=[*skipped, *plan.notes, *harness.notes_on_omissions(plan)])
        if plan:
            notes_without_benchmarks += plan.notes
    if failures:
        first_failed, failure = next(iter(failures.items()))
        problem = f"Found no benchmark, and could not read {first_failed}: {failure.problem}"
        raise CgciError(problem, failure.remedy, failure.log)
    problem = "\n".join(["Found no benchmark.", *dict.fromkeys(notes_without_benchmarks)])
    raise UsageError(problem, f"Add a program with `bench` in its name, or {_BY_HAND}")
