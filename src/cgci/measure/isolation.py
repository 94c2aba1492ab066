"""Catch a side that ran code which is not its own. It would be compared with itself, and stay green."""

from pathlib import Path

from cgci.build.binaries.provenance import is_environment
from cgci.errors import CgciError
from cgci.measure.pinning import Observed
from cgci.measure.valgrind import Image
from cgci.measure.workshop import Side, Workshop
from cgci.model.profile import Profile

_REMEDY = (
    "Build into the tree, with no shared build or install folder, and run it by a relative path. "
    "Keep your own build off PATH and LD_LIBRARY_PATH."
)


def check(workshop: Workshop, side: Side, images: list[Image], profile: Profile, observed: Observed) -> None:
    if observed.borrowed_module:
        raise CgciError(
            f"Both sides ran the same file, `{observed.borrowed_module}`.",
            'It is probably installed as editable. Put the tree first, as with `env = {PYTHONPATH = "src"}`.',
        )
    loaded = {Path(path) for image in images for path in image.objects}
    runs_its_own = any(path.is_relative_to(side.tree) for path in loaded)
    for path in sorted(loaded):
        if path.is_relative_to(workshop.scratch) or not path.exists():
            continue
        # A tool or a fetched dependency may be shared. The user's build, or the only thing built, may not.
        is_built = path.is_relative_to(workshop.checkout) or (
            not runs_its_own and path.stat().st_ctime > workshop.started
        )
        if is_built and not any(map(is_environment, path.parents)):
            raise CgciError(f"Both sides ran the same file, `{path}`.", _REMEDY)
    siblings = tuple(
        f"{tree}/" for tree in workshop.scratch.iterdir() if tree != side.tree and (tree / ".git").exists()
    )
    if foreign := next((f.file for f in profile.self_costs if f.file.startswith(siblings)), None):
        raise CgciError(
            f"Both sides ran the same file: {side.name} ran code built from `{foreign}`.", _REMEDY
        )
