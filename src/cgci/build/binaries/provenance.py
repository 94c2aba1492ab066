"""Tell which of the files that a run loaded were built by the project, and with which tool."""

import os
from importlib import metadata
from pathlib import Path

from cgci.build.binaries.build_flaws import Builder
from cgci.model.source import Codebase

_BUILD_FOLDER_MARKERS = {"CMakeCache.txt": Builder.CMAKE, "meson-info": Builder.MESON}
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")


def is_built_by(codebase: Codebase, binary: Path, since: float) -> bool:
    """Tell whether the project's build, which began after the time `since`, made `binary`."""
    tree = Path(codebase.root)
    if not binary.is_file() or binary.stat().st_mtime < since:  # A file that was unpacked keeps its date.
        return False
    if not binary.is_relative_to(tree):
        # Bazel builds elsewhere, and leaves links in the tree.
        linked_folders = (entry.resolve() for entry in tree.iterdir() if entry.is_symlink())
        return any(binary.is_relative_to(folder) for folder in linked_folders)
    is_committed = str(binary.relative_to(tree)) in codebase.files
    return not is_committed and not _is_installed_dependency(binary, tree)


def builder_of(binary: Path, tree: Path, *, is_rust: bool) -> Builder:
    """Return the tool that built `binary`.

    This goes by what the build left behind, since a project may offer several build systems.
    """
    if "bazel-out" in binary.parts:
        return Builder.BAZEL
    for folder in _parents_within(binary, tree):
        for marker, builder in _BUILD_FOLDER_MARKERS.items():
            if (folder / marker).exists():
                return builder
        if is_rust and (folder / "Cargo.toml").exists():
            return Builder.CARGO
    return Builder.RUSTC if is_rust else Builder.COMPILER


def is_python_environment(folder: Path) -> bool:
    """Tell whether `folder` is the root of a Python virtual environment or a conda environment."""
    return any((folder / marker).exists() for marker in _ENVIRONMENT_MARKERS)


def _is_installed_dependency(binary: Path, tree: Path) -> bool:
    """Tell whether `binary` is in a Python environment in the tree, and is not the project's own.

    Such an environment holds other people's wheels, and perhaps one that was installed from the tree.
    """
    folders = _parents_within(binary, tree)
    if not any(map(is_python_environment, folders)):
        return False
    site_packages = [str(folder) for folder in folders if folder.name == "site-packages"]
    for package in metadata.distributions(path=site_packages):
        is_from_tree = tree.as_uri() in (package.read_text("direct_url.json") or "")
        if is_from_tree and any(
            os.path.normpath(file.locate()) == str(binary) for file in package.files or ()
        ):
            return False
    return True


def _parents_within(binary: Path, tree: Path) -> list[Path]:
    """Return the folders from the binary's own up to `tree`."""
    return [folder for folder in binary.parents if folder.is_relative_to(tree)]
