"""Which of the files that a run loaded were built by the project, and by what."""

import os
from importlib import metadata
from pathlib import Path

from cgci.build.binaries.build_flaws import Builder
from cgci.model.source import Codebase

_BUILD_FOLDER_MARKS = {"CMakeCache.txt": Builder.CMAKE, "meson-info": Builder.MESON}


def is_built_by(codebase: Codebase, binary: Path, since: float) -> bool:
    tree = Path(codebase.root)
    if not binary.is_file() or binary.stat().st_mtime < since:  # what was unpacked keeps its date
        return False
    if not binary.is_relative_to(tree):
        # Bazel builds elsewhere, and leaves links in the tree.
        links = (entry.resolve() for entry in tree.iterdir() if entry.is_symlink())
        return any(map(binary.is_relative_to, links))
    return str(binary.relative_to(tree)) not in codebase.files and not _is_installed_dependency(binary, tree)


def builder_of(binary: Path, tree: Path, *, is_rust: bool) -> Builder:
    """By what the build left behind, since a project may offer several build systems."""
    if "bazel-out" in binary.parts:
        return Builder.BAZEL
    for folder in _folders(binary, tree):
        for mark, builder in _BUILD_FOLDER_MARKS.items():
            if (folder / mark).exists():
                return builder
        if is_rust and (folder / "Cargo.toml").exists():
            return Builder.CARGO
    return Builder.RUSTC if is_rust else Builder.COMPILER


def is_environment(folder: Path) -> bool:
    return any((folder / mark).exists() for mark in ("pyvenv.cfg", "conda-meta"))


def _is_installed_dependency(binary: Path, tree: Path) -> bool:
    """A Python environment in the tree holds other people's wheels, and perhaps the project's own."""
    folders = _folders(binary, tree)
    if not any(map(is_environment, folders)):
        return False
    sites = [str(folder) for folder in folders if folder.name == "site-packages"]
    return not any(
        os.path.normpath(file.locate()) == str(binary)
        for package in metadata.distributions(path=sites)
        if tree.as_uri() in (package.read_text("direct_url.json") or "")
        for file in package.files or ()
    )


def _folders(binary: Path, tree: Path) -> list[Path]:
    return [folder for folder in binary.parents if folder.is_relative_to(tree)]
