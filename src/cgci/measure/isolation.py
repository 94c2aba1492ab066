"""Catch a run of code that is not its tree's own. It would be compared with itself, and stay green."""

import os
from pathlib import Path

from cgci.build.binaries.provenance import is_python_environment
from cgci.errors import CgciError
from cgci.measure import installed_copies
from cgci.measure.run import Run
from cgci.measure.session import Session, Tree

_REMEDY = (
    "Build into the tree, with no shared build or install folder, and run it by a relative path. "
    "Keep your own build off PATH and LD_LIBRARY_PATH."
)


def check_ran_own_code(session: Session, tree: Tree, run: Run) -> None:
    """Raise an error if the run used a build or a Python module that another revision would use too."""
    if run.observed.borrowed_module:
        raise CgciError(
            f"Both sides ran the same file, `{run.observed.borrowed_module}`.",
            'It is probably installed as editable. Put the tree first, as with `env = {PYTHONPATH = "src"}`.',
        )
    if binary := _shared_binary(session, tree, run):
        raise CgciError(f"Both sides ran the same file, `{binary}`.", _REMEDY)
    if source := _source_of_another_tree(session, tree, run):
        raise CgciError(f"Both sides ran the same file: {tree.name} ran code built from `{source}`.", _REMEDY)
    if copies := _installed_copy(session, tree, run):
        installed, own = copies
        raise CgciError(
            f"It ran the installed `{installed}`, and not `{own.relative_to(tree.root)}` from the build.",
            "Run a program by its path in the tree. Put a library's folder first, with `-Wl,-rpath` or with "
            "`LD_LIBRARY_PATH` in `env`. Or remove the installed copy.",
        )


def _shared_binary(session: Session, tree: Tree, run: Run) -> Path | None:
    """Return a program or library of the project's that the run loaded from outside the trees."""
    loaded = sorted(map(Path, run.objects))
    runs_its_own = any(path.is_relative_to(tree.root) for path in loaded)
    for path in loaded:
        if path.is_relative_to(session.scratch) or not path.exists():
            continue
        # A tool or a fetched dependency may be shared. The user's build, or the only thing built, may not.
        is_users_build = path.is_relative_to(session.checkout)
        is_only_build = not runs_its_own and path.stat().st_ctime > session.started
        if (is_users_build or is_only_build) and not any(map(is_python_environment, path.parents)):
            return path
    return None


def _installed_copy(session: Session, tree: Tree, run: Run) -> tuple[Path, Path] | None:
    """Return a program or library that the run loaded from outside, and the tree's own version of it."""
    loaded = sorted(map(Path, run.objects))
    own = [path for path in loaded if path.is_relative_to(tree.root)]
    own_stems = set(map(installed_copies.library_stem, own))
    for path in loaded:
        stem = installed_copies.library_stem(path)
        if path.is_relative_to(session.scratch) or (stem and stem in own_stems):
            continue
        # Beside the project's own code, a tool or a dependency may well use the system's copy.
        if stem is None:
            if not own and (program := installed_copies.program_replaced_by(path, tree.root)):
                return path, program
        elif library := installed_copies.library_replaced_by(path, tree.root):
            names = [os.fsencode(f"{stem}.so"), os.fsencode(path.name)]
            if not own or any(installed_copies.contains_any(file, names) for file in own):
                return path, library
    return None


def _source_of_another_tree(session: Session, tree: Tree, run: Run) -> str | None:
    """Return a source file of another revision whose code ran, as happens when builds share a folder."""
    others = tuple(f"{other.root}/" for other in session.trees if other != tree)
    return next(
        (function.file for function in run.profile.self_costs if function.file.startswith(others)), None
    )
