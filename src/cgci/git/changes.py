"""Find which files differ between base's tree and head's."""

from pathlib import Path

from cgci.git.repository import Repository
from cgci.model.source import Change, Codebase, replace_invalid_utf8


def between(base: Repository, head: Repository, base_commit: str, shared: list[str]) -> Change:
    """Return each side's source files, and which of them may differ.

    Call it before building, while the trees hold only source. Files that match the globs in `shared` are
    the same in both trees, so they never count as changed.
    """
    files = {*base.records("ls-files"), *head.records("ls-files", "--cached", "--others")}
    base_paths = _changed_paths(head, base_commit, shared)
    # A submodule counts as a dependency, unless the change is to that submodule.
    for submodule in [path for path in base_paths if (head.root / path / ".git").exists()]:
        for name in Repository(head.root / submodule).records("ls-files"):
            path = f"{submodule}/{name}"
            files.add(path)
            base_paths[path] = path
    return Change(
        base=_codebase(base.root, files),
        head=_codebase(head.root, files),
        paths={
            replace_invalid_utf8(head_path): replace_invalid_utf8(base_path)
            for head_path, base_path in base_paths.items()
        },
    )


def _changed_paths(head: Repository, base_commit: str, shared: list[str]) -> dict[str, str]:
    """Map the path in head of each changed or untracked file to its path in base."""
    exclusions = [f":(exclude,glob){pattern}" for pattern in shared]
    # Each entry is a status and a path. A rename has a second path, which is the new one.
    fields = iter(
        head.records("diff-index", "--name-status", "--find-renames", base_commit, "--", *exclusions)
    )
    base_paths = {path: path for path in head.records("ls-files", "--others", "--", *exclusions)}
    for status in fields:
        base_path = next(fields)
        head_path = next(fields) if status.startswith("R") else base_path
        base_paths[head_path] = base_path
    return base_paths


def _codebase(root: Path, files: set[str]) -> Codebase:
    """Return a reader of the files under `root`, which takes paths as a profile spells them."""
    paths_on_disk = {replace_invalid_utf8(path): path for path in files}

    def read(path: str) -> str:
        file = root / paths_on_disk.get(path, path)
        return file.read_text(errors="replace") if file.is_file() else ""

    return Codebase(str(root), frozenset(paths_on_disk), read)
