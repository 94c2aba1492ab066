"""Make private, clean checkouts. The user's repository is only ever read."""

import shutil
from pathlib import Path

from cgci.errors import CgciError
from cgci.git import working_tree
from cgci.git.repository import Repository
from cgci.process.commands import CommandError

# These override the settings of the user's that would leave files out, or write to their repository.
_PLAIN_CHECKOUT = [
    *("-c", "core.sparseCheckout=false", "-c", "index.sparse=false", "-c", "core.splitIndex=false"),
    *("-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"),
]
_SUBMODULE_MODE = "160000"


def check_out(source: Repository, commit: str, folder: Path, *, with_edits: bool = False) -> Repository:
    """Check `commit` and its submodules out into `folder`, and return the new repository there.

    `with_edits` adds what `source` has not committed.
    """
    folder.mkdir(parents=True, exist_ok=True)
    tree = _init_sharing_objects(source, commit, folder)
    # Git runs in the source's repository, so that its filters (LFS) and its remote (in a partial clone)
    # supply the files.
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
        working_tree.copy_edits(source, folder)
    for path, pinned in _submodule_commits(source if with_edits else tree).items():
        users_copy = Repository(source.root / path)
        if with_edits and (users_copy.root / ".git").exists():
            check_out(users_copy, users_copy.resolve("HEAD"), folder / path, with_edits=True)
        elif submodule := _submodule_source(source, tree, path, pinned):
            check_out(submodule, pinned, folder / path)
    return tree


def has_edits(repository: Repository) -> bool:
    """Return whether the working tree has uncommitted edits or untracked source files."""
    return bool(working_tree.edited_files(repository) or working_tree.untracked_sources(repository))


def share_files(patterns: list[str], source: Repository, target: Repository) -> None:
    """Make the files that match the patterns the same in `target` as in `source`."""
    for path in sorted({*matching_files(source, patterns), *matching_files(target, patterns)}):
        working_tree.mirror_file(source.root, target.root, path)


def matching_files(repository: Repository, patterns: list[str]) -> list[str]:
    """Return the source files, tracked or not, that match any of the glob patterns."""
    if not patterns:
        return []
    globs = [f":(glob){pattern}" for pattern in patterns]
    tracked = repository.records("ls-files", "--", *globs)
    return sorted([*tracked, *working_tree.untracked_sources(repository, *globs)])


def _init_sharing_objects(source: Repository, commit: str, folder: Path) -> Repository:
    """Create a repository in `folder` whose HEAD is `commit`, with no files checked out.

    It shares the source's objects and tags, so that `git describe` works, but none of its configuration.
    """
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


def _submodule_commits(repository: Repository) -> dict[str, str]:
    """Map each submodule's path to the commit that the index pins it at."""
    commits = {}
    for entry in repository.records("ls-files", "--stage"):
        details, path = entry.split("\t", 1)
        mode, commit, _ = details.split()
        if mode == _SUBMODULE_MODE:
            commits[path] = commit
    return commits


def _submodule_source(source: Repository, tree: Repository, path: str, commit: str) -> Repository | None:
    """Return a repository that has the submodule's commit: the user's copy, or else a fresh clone.

    Return None for a submodule that .gitmodules does not declare, which git leaves empty too.
    """
    name = _submodule_names(tree).get(path)
    if name is None:
        return None
    work_tree = source.root / path
    for git_dir in (work_tree / ".git", source.git_path(f"modules/{name}")):
        if git_dir.exists():
            env = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(work_tree)}
            users_copy = Repository(work_tree if work_tree.is_dir() else git_dir, env)
            if users_copy.find(commit):
                return users_copy
    try:
        return _clone_submodule(source, tree, name=name, path=path, commit=commit)
    except CommandError as error:
        raise CgciError(
            f"Could not get commit {commit[:10]} of the submodule {path}.",
            "Push that commit, or fetch it into your copy of the submodule.",
            error.log,
        ) from None


def _submodule_names(tree: Repository) -> dict[str, str]:
    """Map the path of each submodule in .gitmodules to its name."""
    settings = tree.try_git(
        "config", "--null", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$"
    )
    names = {}
    for setting in (settings or "").split("\0"):
        key, has_value, path = setting.partition("\n")
        if has_value:
            names[path] = key.removesuffix(".path").removeprefix("submodule.")
    return names


def _clone_submodule(
    source: Repository, tree: Repository, *, name: str, path: str, commit: str
) -> Repository:
    """Clone a submodule into the tree's git folder, and make sure that the clone has `commit`."""
    section = f"submodule.{name}"
    # Git resolves a relative address against the origin, or else against the checkout itself.
    origin = source.try_git("config", "remote.origin.url") or str(source.root)
    tree.git("-c", f"remote.origin.url={origin}", "submodule", "init", "--", path)
    url = source.try_git("config", f"{section}.url") or tree.git("config", f"{section}.url")
    tree.git("config", "--remove-section", section)  # The address may hold a password.
    clone = Repository(tree.root / ".git/modules" / commit)
    tree.git("-c", "protocol.ext.allow=never", "clone", "--quiet", "--no-checkout", "--", url, clone.root)
    if not clone.find(commit):
        clone.git("fetch", "--quiet", "origin", commit)
    return clone
