"""Private, clean checkouts. The user's repository is only ever read."""

import shutil
from dataclasses import replace
from pathlib import Path

from cgci.errors import CgciError
from cgci.git.repository import Repository
from cgci.process.commands import CommandError

# Left in an untracked folder by a build system. Copied into a tree, they would point its build at the user's.
_BUILD_FOLDER_MARKS = {"CMakeCache.txt", "build.ninja", "CACHEDIR.TAG", "config.status", "pyvenv.cfg"}
_COMPILED_MAGIC = (b"\x7fELF", b"!<ar", b"BC\xc0\xde", b"gpch", b"CPCH")
# Settings of the user's that would leave files out, or write to their repository.
_PLAIN_CHECKOUT = [
    *("-c", "core.sparseCheckout=false", "-c", "index.sparse=false", "-c", "core.splitIndex=false"),
    *("-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"),
]


def check_out(source: Repository, commit: str, folder: Path, *, with_edits: bool = False) -> Repository:
    """A repository at `commit`, submodules included. `with_edits` adds what `source` has not committed."""
    folder.mkdir(parents=True, exist_ok=True)
    tree = _borrowing_repository(source, commit, folder)
    # Run from the source, so that its filters (LFS) and its remote (in a partial clone) supply the files.
    into_tree = {
        "GIT_DIR": source.git("rev-parse", "--absolute-git-dir"),
        "GIT_WORK_TREE": str(folder),
        "GIT_INDEX_FILE": str(folder / ".git/index"),
    }
    try:
        Repository(folder, {**source.env, **into_tree}).git(
            *_PLAIN_CHECKOUT, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit
        )
    except CommandError as error:
        raise CgciError(
            f"Could not check out {commit[:10]}.", "Fetch what is missing, LFS files included.", error.log
        ) from None
    if with_edits:
        _copy_edits(source, folder)
    for path, pinned in _submodules(source if with_edits else tree).items():
        working = Repository(source.root / path)
        if with_edits and (working.root / ".git").exists():
            check_out(working, working.resolve("HEAD"), folder / path, with_edits=True)
        elif holder := _submodule_source(source, tree, path, pinned):
            check_out(holder, pinned, folder / path)
    return tree


def has_edits(repository: Repository) -> bool:
    return bool(_edited(repository) or _new_sources(repository))


def share_files(patterns: list[str], giver: Repository, taker: Repository) -> None:
    """Make the files that match the patterns the same in `taker` as in `giver`."""
    for path in sorted({*matching(giver, patterns), *matching(taker, patterns)}):
        _mirror(giver.root, taker.root, path)


def matching(repository: Repository, patterns: list[str]) -> list[str]:
    """Source files, tracked or not."""
    if not patterns:
        return []
    globs = [f":(glob){pattern}" for pattern in patterns]
    return sorted([*repository.records("ls-files", "--", *globs), *_new_sources(repository, *globs)])


def _borrowing_repository(source: Repository, commit: str, folder: Path) -> Repository:
    """Shares the source's objects and tags, so that `git describe` works, but none of its configuration."""
    tree = Repository(folder)
    object_format = source.git("rev-parse", "--show-object-format")
    tree.git("init", "--quiet", "--template=", f"--object-format={object_format}")
    (folder / ".git/objects/info/alternates").write_bytes(bytes(source.git_path("objects").resolve()))
    if (shallow := source.git_path("shallow")).exists():
        shutil.copyfile(shallow, folder / ".git/shallow")
    tags = source.git("for-each-ref", "--format=%(objectname) %(refname)%0a", "refs/tags")
    (folder / ".git/packed-refs").write_text(tags.replace("\n\n", "\n"), errors="surrogateescape")
    (folder / ".git/HEAD").write_text(f"{commit}\n")
    return tree


def _submodules(repository: Repository) -> dict[str, str]:
    entries = (entry.split("\t", 1) for entry in repository.records("ls-files", "--stage"))
    return {path: about.split()[1] for about, path in entries if about.startswith("160000 ")}


def _submodule_source(source: Repository, tree: Repository, path: str, commit: str) -> Repository | None:
    """A repository that has the submodule's commit: the user's copy, or else a fresh clone."""
    settings = tree.ask("config", "--null", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    sections = dict(entry.split("\n", 1)[::-1] for entry in (settings or "").split("\0") if "\n" in entry)
    if path not in sections:
        return None  # git, too, leaves an undeclared one empty
    section = sections[path].removesuffix(".path")
    name = section.removeprefix("submodule.")
    for git_dir in (source.root / path / ".git", source.git_path(f"modules/{name}")):
        if git_dir.exists():
            copy = replace(source, env={"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(source.root / path)})
            copy = replace(copy, root=source.root / path if (source.root / path).is_dir() else git_dir)
            if copy.find(commit):
                return copy
    try:
        # Git resolves a relative address against the origin, or else against the checkout itself.
        origin = source.ask("config", "remote.origin.url") or str(source.root)
        tree.git("-c", f"remote.origin.url={origin}", "submodule", "init", "--", path)
        url = source.ask("config", f"{section}.url") or tree.git("config", f"{section}.url")
        tree.git("config", "--remove-section", section)  # the address may hold a password
        clone = Repository(tree.root / ".git/modules" / commit)
        tree.git("-c", "protocol.ext.allow=never", "clone", "--quiet", "--no-checkout", "--", url, clone.root)
        if not clone.find(commit):
            clone.git("fetch", "--quiet", "origin", commit)
    except CommandError as error:
        raise CgciError(
            f"Could not get commit {commit[:10]} of the submodule {path}.",
            "Push that commit, or fetch it into your copy of the submodule.",
            error.log,
        ) from None
    return clone


def _copy_edits(source: Repository, folder: Path) -> None:
    for path in _edited(source):
        _mirror(source.root, folder, path)
    for path in _new_sources(source):
        _mirror(source.root, folder, path)
        # Keeping its age lets make see that a stale generated file is older than the fresh sources.
        shutil.copystat(source.root / path, folder / path, follow_symlinks=False)


def _edited(repository: Repository) -> list[str]:
    # Unlike `git diff`, this does not refresh the user's index.
    changes = repository.records("status", "--porcelain", "--untracked-files=no", "--no-renames")
    edited = [change[3:] for change in changes]
    # Git does not look at files marked assume-unchanged or skip-worktree.
    for about, path in (entry.split("\t", 1) for entry in repository.records("ls-files", "-v", "--stage")):
        mark, mode, blob, _ = about.split()
        is_hidden = mark in "hSs" and mode.startswith("100") and (repository.root / path).is_file()
        if is_hidden and repository.git("hash-object", "--", path) != blob:
            edited.append(path)
    return sorted(edited)


def _new_sources(repository: Repository, *patterns: str) -> list[str]:
    """Untracked files, less those that are ignored or were left by a build."""
    untracked = list(
        map(Path, repository.records("ls-files", "--others", "--exclude-standard", "--", *patterns))
    )
    marks = {path for path in untracked if path.name in _BUILD_FOLDER_MARKS}
    build_folders = {mark.parent for mark in marks} - {Path()}
    return [
        str(path)
        for path in untracked
        if path not in marks and build_folders.isdisjoint(path.parents) and _is_source(repository.root / path)
    ]


def _is_source(file: Path) -> bool:
    if file.is_symlink() or not file.is_file():
        return file.is_symlink()
    with file.open("rb") as stream:
        return stream.read(4) not in _COMPILED_MAGIC


def _mirror(source: Path, target: Path, path: str) -> None:
    """Give `target` the same file at `path` as `source`, or none. A submodule's folder is left alone."""
    original, copy = source / path, target / path
    for parent in reversed(Path(path).parents[:-1]):
        # A link in the way would lead the write out of the tree.
        if (target / parent).is_symlink() or (target / parent).is_file():
            if not original.is_file() or (source / parent).is_symlink():
                return
            (target / parent).unlink()
    if copy.is_symlink() or copy.is_file():
        copy.unlink()
    if original.is_symlink() or original.is_file():
        if copy.is_dir():
            shutil.rmtree(copy)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(original, copy, follow_symlinks=False)
