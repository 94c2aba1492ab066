"""Which files differ between two trees."""

from pathlib import Path

from cgci.git.repository import Repository
from cgci.model.source import Change, Codebase, legible


def between(base: Repository, head: Repository, base_commit: str, shared: list[str]) -> Change:
    """Call before building, while the trees hold only source. Files matching `shared` are alike in both."""
    files = {*base.records("ls-files"), *head.records("ls-files", "--cached", "--others")}
    unshared = [f":(exclude,glob){pattern}" for pattern in shared]
    listing = iter(
        head.records("diff-index", "--name-status", "--find-renames", base_commit, "--", *unshared)
    )
    paths = {path: path for path in head.records("ls-files", "--others", "--", *unshared)}
    for status in listing:
        old = next(listing)
        paths[next(listing) if status.startswith("R") else old] = old
    # A submodule is a dependency, until the change is to it.
    for submodule in [path for path in paths if (head.root / path / ".git").exists()]:
        inside = [f"{submodule}/{path}" for path in Repository(head.root / submodule).records("ls-files")]
        files.update(inside)
        paths.update(zip(inside, inside, strict=True))
    paths = {legible(new): legible(old) for new, old in paths.items()}
    return Change(_codebase(base.root, files), _codebase(head.root, files), paths)


def _codebase(root: Path, files: set[str]) -> Codebase:
    spellings = {legible(path): path for path in files}

    def read(path: str) -> str:
        file = root / spellings.get(path, path)
        return file.read_text(errors="replace") if file.is_file() else ""

    return Codebase(str(root), frozenset(spellings), read)
