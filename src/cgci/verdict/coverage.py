"""Refuse a comparison whose runs could not have shown the change. It would be green whatever happened."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cgci.build.binaries.elf import Binary
from cgci.build.binaries.loaded_bytes import loaded_digest
from cgci.config import Benchmark, Case
from cgci.errors import CgciError
from cgci.languages.registry import SOURCE_SUFFIXES, UNIT_SUFFIXES
from cgci.measure import build_inputs, installed_copies
from cgci.measure.run import Run
from cgci.model.metrics import INSTRUCTIONS
from cgci.model.profile import Function
from cgci.model.sides import Sides
from cgci.model.source import Change, Codebase
from cgci.profiles.project_code import ProjectCode
from cgci.verdict.library_parts import is_in_loader
from cgci.verdict.refusal import Refusal, RefusalCode

# A `main` that returns at once, or prints its usage, stays under these numbers of instructions: in the
# project's own code, and in all code but the loader's. The C++ library adds its own start to the second.
_LEAST_OWN_WORK, _LEAST_WORK, _START_OF_CPP_LIBRARY = 500, 15_000, 60_000
# Two files of one name are versions of one if this share of the words in either is in both.
_SHARED_WORDS = 0.6


def check_change_ran(runs: Sides[Run], change: Change, benchmark: Benchmark) -> Refusal | None:
    """Return why a run of each side says nothing about the change, if that is so."""
    codebases = Sides(change.base, change.head)
    programs = [_programs(run, codebase) for run, codebase in zip(runs, codebases, strict=True)]
    digests = [
        sorted(loaded_digest(file, Path(codebase.root)) for file in files)
        for files, codebase in zip(programs, codebases, strict=True)
    ]
    are_alike = digests[0] == digests[1]
    error = _installed_archive(runs.head, change) if are_alike else None
    error = error or _installed_source(runs, change, are_alike=are_alike)
    if not are_alike or any(path.endswith(SOURCE_SUFFIXES) for path in change.paths):
        error = error or _nothing_ran(runs, change, benchmark)
    return Refusal(RefusalCode.CHANGE_NOT_RUN, error) if error else None


def _programs(run: Run, codebase: Codebase) -> list[Path]:
    """Return the programs and libraries that a run loaded from its tree."""
    return [path for path in map(Path, run.objects) if path.is_relative_to(codebase.root)]


# A copy that stood in


def _installed_source(runs: Sides[Run], change: Change, *, are_alike: bool) -> CgciError | None:
    """Return an error if both programs were made from one copy of a changed file, outside the trees."""
    tree, programs = Path(change.head.root), _programs(runs.head, change.head)
    changed = defaultdict(list)
    for path in change.paths:
        changed[Path(path).name].append(path)
    ran = _sources_that_ran(runs.head)
    in_base = _sources_that_ran(runs.base) | build_inputs.files_read(Path(change.base.root))
    for copy in sorted(file for file in ran | build_inputs.files_read(tree) if file.name in changed):
        # A build may work on a private copy of its tree, which the other side never sees.
        if copy not in in_base or copy.is_relative_to(tree.parent):
            continue
        # The build may have read it for another program. Debug information names the folders of this one's.
        folder = [os.fsencode(copy.parent)]
        is_used = copy in ran or (
            bool(programs) and (are_alike or any(installed_copies.contains_any(p, folder) for p in programs))
        )
        if is_used and (original := _original_of(copy, changed[copy.name], change)):
            return _stood_in(copy, original)
    return None


def _sources_that_ran(run: Run) -> set[Path]:
    files = {function.file for function in run.profile.self_costs}
    return {Path(file) for file in files if file.startswith("/")}


def _original_of(copy: Path, paths: Iterable[str], change: Change) -> str | None:
    """Return the changed file of which `copy` is a version. A name such as `string.h` does not prove that."""
    with suppress(OSError):
        words = _words(copy.read_text(errors="replace"))
        for path in paths:
            base, head = change.base.read(change.paths[path]), change.head.read(path)
            if base == head or not head:
                continue
            if any(
                len(words & own) > _SHARED_WORDS * len(words | own) for own in (_words(base), _words(head))
            ):
                return path
    return None


def _words(text: str) -> set[str]:
    return set(re.findall(r"[A-Za-z_]\w*", text))


def _installed_archive(run: Run, change: Change) -> CgciError | None:
    """Return an error if the change is to sources, and an installed static library ran in their place."""
    if not any(path.endswith(UNIT_SUFFIXES) for path in change.paths):
        return None
    tree = Path(change.head.root)
    ran = {function.name for function in run.profile.self_costs}
    for archive in sorted(file for file in build_inputs.files_read(tree) if file.suffix == ".a"):
        own = installed_copies.library_replaced_by(archive, tree)
        if own and not ran.isdisjoint(Binary(str(own)).functions):
            return _stood_in(archive, str(own.relative_to(tree)))
    return None


def _stood_in(copy: Path, path: str) -> CgciError:
    return CgciError(
        f"The build used the installed `{copy}` in place of `{path}`, so the change was not measured.",
        "Put the tree's own folders first, with `-I` and `-L`. "
        "If `build` installs, give it a prefix in the tree.",
    )


# A run that did nothing


def _nothing_ran(runs: Sides[Run], change: Change, benchmark: Benchmark) -> CgciError | None:
    """Return an error if each side did no more than start and end."""
    if isinstance(benchmark, Case) or benchmark.function or benchmark.valgrind_args:
        return None  # Only a chosen part is counted, which may well be small.
    if not (_is_idle(runs.base, change.base) and _is_idle(runs.head, change.head)):
        return None
    return CgciError(
        "Almost none of the project's code ran on either side, so the count would not show a change.",
        "Check that `run` gives the program its arguments and input, and that the compiler keeps its work.",
    )


def _is_idle(run: Run, codebase: Codebase) -> bool:
    column = run.profile.events.index(INSTRUCTIONS.key)
    work = {f: costs[column] for f, costs in run.profile.self_costs.items() if not is_in_loader(f)}
    has_cpp_library = any("/libstdc++" in path or "/libc++" in path for path in run.objects)
    if sum(work.values()) >= _LEAST_WORK + (_START_OF_CPP_LIBRARY if has_cpp_library else 0):
        return False
    # Cachegrind does not say which program a function is in, so the programs' own symbols tell.
    binaries = [Binary(str(path)) for path in _programs(run, codebase)]
    if any(binary.is_stripped for binary in binaries):
        return False
    project = ProjectCode(codebase.root, codebase)
    own_names = {name for binary in binaries for name in binary.functions}

    def is_own(function: Function) -> bool:
        in_our_binary = function._replace(object=f"{codebase.root}/")
        return project.has_file(function.file) or (
            function.name in own_names and project.may_have(in_our_binary)
        )

    return sum(cost for function, cost in work.items() if is_own(function)) < _LEAST_OWN_WORK
