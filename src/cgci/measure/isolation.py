"""Catch a run of code that is not its tree's own. It would be compared with itself, and stay green."""

from pathlib import Path

from cgci.build.binaries.provenance import is_python_environment
from cgci.errors import CgciError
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


def _source_of_another_tree(session: Session, tree: Tree, run: Run) -> str | None:
    """Return a source file of another revision whose code ran, as happens when builds share a folder."""
    others = tuple(f"{other.root}/" for other in session.trees if other != tree)
    return next(
        (function.file for function in run.profile.self_costs if function.file.startswith(others)), None
    )
