"""Find what a working tree holds beyond its commit, and copy files between trees."""

import shutil
from pathlib import Path

from cgci.git.repository import Repository

# A build system leaves one of these in its untracked folder. A copy of that folder would point a private
# tree's build at the user's tree.
_BUILD_FOLDER_MARKERS = {"CMakeCache.txt", "build.ninja", "CACHEDIR.TAG", "config.status", "pyvenv.cfg"}
# These are the first four bytes of ELF, an archive, LLVM bitcode, and GCC's and Clang's precompiled headers.
_COMPILED_MAGIC = (b"\x7fELF", b"!<ar", b"BC\xc0\xde", b"gpch", b"CPCH")
# `git ls-files -v` gives these tags to files that are marked assume-unchanged, skip-worktree or both.
_UNWATCHED_TAGS = ("h", "S", "s")
_REGULAR_FILE_MODE_PREFIX = "100"


def edited_files(repository: Repository) -> list[str]:
    """Return the tracked files that differ from HEAD, sorted."""
    # Unlike `git diff`, this does not refresh the user's index.
    statuses = repository.records("status", "--porcelain", "--untracked-files=no", "--no-renames")
    edited = [status[len("XY ") :] for status in statuses]
    # `git status` does not look at the files that are unwatched.
    for entry in repository.records("ls-files", "-v", "--stage"):
        details, path = entry.split("\t", 1)
        tag, mode, blob, _ = details.split()
        if (
            tag in _UNWATCHED_TAGS
            and mode.startswith(_REGULAR_FILE_MODE_PREFIX)
            and (repository.root / path).is_file()
            and repository.git("hash-object", "--", path) != blob
        ):
            edited.append(path)
    return sorted(edited)


def untracked_sources(repository: Repository, *pathspecs: str) -> list[str]:
    """Return the untracked files, less those that are ignored or were left by a build."""
    listing = repository.records("ls-files", "--others", "--exclude-standard", "--", *pathspecs)
    untracked = [Path(path) for path in listing]
    markers = {path for path in untracked if path.name in _BUILD_FOLDER_MARKERS}
    # The root holds the source, even if a build was made there.
    build_folders = {marker.parent for marker in markers} - {Path()}
    return [
        str(path)
        for path in untracked
        if path not in markers
        and build_folders.isdisjoint(path.parents)
        and _is_source(repository.root / path)
    ]


def copy_edits(source: Repository, folder: Path) -> None:
    """Apply all that `source` has not committed to the checkout in `folder`."""
    for path in edited_files(source):
        mirror_file(source.root, folder, path)
    for path in untracked_sources(source):
        mirror_file(source.root, folder, path)
        # Keeping its age lets make see that a stale generated file is older than the fresh sources.
        shutil.copystat(source.root / path, folder / path, follow_symlinks=False)


def mirror_file(source: Path, target: Path, path: str) -> None:
    """Give `target` the same file at `path` as `source`, or none. A submodule's folder is left alone."""
    original, copy = source / path, target / path
    for parent in reversed(Path(path).parents[:-1]):
        # A link in the way would lead the write out of the tree.
        if _is_file_or_link(target / parent):
            if not original.is_file() or (source / parent).is_symlink():
                return
            (target / parent).unlink()
    if _is_file_or_link(copy):
        copy.unlink()
    if _is_file_or_link(original):
        if copy.is_dir():
            shutil.rmtree(copy)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(original, copy, follow_symlinks=False)


def _is_file_or_link(path: Path) -> bool:
    return path.is_symlink() or path.is_file()


def _is_source(file: Path) -> bool:
    """Return whether `file` is a link, or a regular file that no compiler made."""
    if file.is_symlink():
        return True
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(4) not in _COMPILED_MAGIC
