"""Catch a side that ran code which is not its own. It would be compared with itself, and stay green."""

from pathlib import Path

from cgci.errors import CgciError
from cgci.measure.valgrind import Image
from cgci.measure.workshop import Side, Workshop
from cgci.model.profile import Profile

_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_REMEDY = "Build into the tree, with no shared build or install folder, and run it by a relative path."


def check(workshop: Workshop, side: Side, images: list[Image], profile: Profile) -> None:
    loaded = {Path(path) for image in images for path in image.objects}
    outside = [path for path in sorted(loaded) if not path.is_relative_to(workshop.scratch) and path.exists()]
    runs_its_own = any(path.is_relative_to(side.tree) for path in loaded)
    # An interpreter or a system tool may be shared. A file just built, or the user's own build, may not.
    shared = [
        path
        for path in outside
        if not runs_its_own
        and (path.stat().st_ctime > workshop.started or path.is_relative_to(workshop.checkout))
        and not any((folder / mark).exists() for folder in path.parents for mark in _ENVIRONMENT_MARKS)
    ]
    if shared:
        raise CgciError(f"Both sides ran the same file, `{shared[0]}`.", _REMEDY)
    siblings = tuple(
        f"{tree}/" for tree in workshop.scratch.iterdir() if tree != side.tree and (tree / ".git").exists()
    )
    if foreign := next((f.file for f in profile.self_costs if f.file.startswith(siblings)), None):
        raise CgciError(
            f"Both sides ran the same file: {side.name} ran code built from `{foreign}`.", _REMEDY
        )
