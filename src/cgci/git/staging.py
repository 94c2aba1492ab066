"""Fetch all that a comparison needs into a repository that holds no credential.

That repository can be handed to untrusted code. It has every commit and tag, for `git describe` and trailers,
but the files of the measured commits only.
"""

import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from cgci.errors import CgciError
from cgci.git.repository import Repository
from cgci.git.server import Server
from cgci.process.commands import CommandError

_TAGS = "+refs/tags/*:refs/tags/*"
# The groups are the first old line, the number of old lines and the number of new ones.
_HUNK_HEADER = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@", re.MULTILINE)


class FetchError(CgciError):
    """A remote would not give what was asked of it."""


@dataclass(frozen=True)
class StagingRepository:
    """Fills the bare repository at `git_dir` from the user's checkout, and from the URL `origin`."""

    git_dir: Path
    origin: str
    server: Server
    checkout: Path  # This is the git folder of the user's copy, which may not exist and is only read.

    @classmethod
    def create(
        cls, git_dir: Path, origin: str, server: Server, checkout: Path, *, example_commit: str
    ) -> Self:
        """Open the repository at `git_dir`, first creating it from the checkout's objects if it is missing.

        `example_commit` is any commit id of the project, whose length tells the hash function.
        """
        stage = cls(git_dir, origin, server, checkout)
        if not (git_dir / "HEAD").exists():
            git_dir.mkdir(parents=True, exist_ok=True)
            stage.local.init_bare(example_commit)
            stage._copy_checkout()
        return stage

    @property
    def local(self) -> Repository:
        """Return the repository without a remote, so that asking about a missing object fetches nothing."""
        return Repository(self.git_dir, {"GIT_DIR": str(self.git_dir)})

    def add_history(self, commit: str) -> None:
        """Fetch the commit and its ancestors, without their files."""
        if self.local.try_git("rev-list", "--quiet", commit, "--") is not None:
            return
        try:
            self._fetch(f"commit {commit}", [f"{commit}:refs/fetched/{commit}", _TAGS], omit="tree:0")
        except FetchError:
            if not self.local.find(commit):
                raise
            # The commit was made in the checkout, and never pushed.
            for parent in self.parents(commit):
                self.add_history(parent)

    def add_branch(self, name: str) -> str | None:
        """Fetch a branch's history and return its tip, or None if the branch cannot be fetched."""
        ref = f"refs/remotes/origin/{name}"
        if not self.local.find(ref):
            try:
                self._fetch(f"branch {name}", [f"refs/heads/{name}:{ref}"], omit="tree:0")
            except FetchError:
                return None
        return self.local.find(ref)

    def add_files(self, commit: str) -> None:
        """Fetch all that checking the commit out takes, down to its submodules' LFS files."""
        # It takes two rounds, because only a tree can tell which blobs are missing.
        for _ in ("trees", "blobs"):
            listing = self.local.git("rev-list", "--objects", "--no-walk", "--missing=print", commit, "--")
            if missing := re.findall(r"^\?([0-9a-f]+)$", listing, re.MULTILINE):
                self._fetch(f"the files of {commit}", missing, omit="blob:none", negotiation="noop")
        if (
            self.local.try_git("grep", "--quiet", "filter=lfs", commit, "--", ":(glob)**/.gitattributes")
            == ""
        ):
            self._add_lfs_files(commit)
        for name, url, pinned in self._submodules(commit):
            store = Path("modules", name)
            origin = self.server.locate(url, self.origin)
            module = self.create(
                self.git_dir / store, origin, self.server, self.checkout / store, example_commit=pinned
            )
            module.add_history(pinned)
            module.add_files(pinned)
        self.local.git("update-ref", f"refs/heads/staged/{commit}", commit)

    def open_working_tree(self, commit: str) -> None:
        """Make the folder around `git_dir` a working tree at `commit`, with no files checked out."""
        self.local.git("update-ref", "--no-deref", "HEAD", commit)
        self.local.git("config", "core.bare", "false")

    def parents(self, commit: str) -> list[str]:
        """Return the commit's parents. They are read from its own text, so they need not be fetched yet."""
        headers = self.local.git("cat-file", "commit", commit).partition("\n\n")[0]
        return re.findall(r"^parent ([0-9a-f]+)$", headers, re.MULTILINE)

    def line_shifts(self, base: str, merge: str, head: str) -> dict[str, list[tuple[int, int]]]:
        """Return how line numbers in `head` differ from those in `merge`, in each file that `merge` changes.

        A pair (line, shift) moves all of merge's lines from that one on. The shifts of a file add up.
        """
        self.add_files(head)
        edited = self.local.records("diff-tree", "-r", "--name-only", base, merge)
        unlike_head = self.local.records("diff-tree", "-r", "--name-only", "--diff-filter=M", merge, head)
        shifts = {}
        for path in set(edited) & set(unlike_head):
            patch = self.local.git("diff", "--unified=0", f"{merge}:{path}", f"{head}:{path}")
            shifts[path] = [_shift_after(hunk) for hunk in _HUNK_HEADER.finditer(patch)]
        return shifts

    def _copy_checkout(self) -> None:
        """Copy the checkout's objects and refs, so that they need not be fetched again."""
        objects = self.checkout / "objects"
        if not objects.is_dir() or (objects / "info/alternates").exists():
            return
        # The files are copied, because through a hard link a build could change the user's objects.
        # A .promisor file would tell git that a shallow commit's history need not be fetched.
        skipped = shutil.ignore_patterns("info", "*.promisor", "multi-pack-index*")
        for store in ("objects", "lfs/objects"):
            if (self.checkout / store).is_dir():
                shutil.copytree(
                    self.checkout / store, self.git_dir / store, ignore=skipped, dirs_exist_ok=True
                )
        # A ref promises its whole history, which a shallow checkout lacks.
        if not (self.checkout / "shallow").exists():
            checkout = Repository(self.checkout, {"GIT_DIR": str(self.checkout)})
            ref_format = "--format=create %(refname) %(objectname)"
            if refs := checkout.try_git("for-each-ref", ref_format, "refs/tags", "refs/remotes/origin"):
                self.local.git("update-ref", "--stdin", stdin=f"{refs}\n")

    def _submodules(self, commit: str) -> Iterator[tuple[str, str, str]]:
        """Yield the name, URL and pinned commit of each submodule that git would check out."""
        modules: dict[str, dict[str, str]] = {}
        listing = self.local.try_git("config", "--null", "--list", "--blob", f"{commit}:.gitmodules") or ""
        for name, key, value in re.findall(r"(?:^|\0)submodule\.([^\n\0]+)\.(\w+)\n([^\0]*)", listing):
            modules.setdefault(name, {})[key] = value
        if not modules:
            return
        entries = (entry.split(maxsplit=3) for entry in self.local.records("ls-tree", "-r", commit))
        pins = {path: pinned for _, kind, pinned, path in entries if kind == "commit"}
        for name, module in modules.items():
            if module.get("path") not in pins or "url" not in module or module.get("update") == "none":
                continue
            if {"", ".", ".."} & set(name.split("/")):
                raise FetchError(f"The submodule name {name!r} is not safe.", "Rename it in .gitmodules.")
            yield name, module["url"], pins[module["path"]]

    def _add_lfs_files(self, commit: str) -> None:
        if self.local.try_git("lfs", "install", "--local", "--skip-repo") is None:
            raise CgciError(f"{self.origin} uses Git LFS, which the runner lacks.", "Install git-lfs there.")
        try:
            self._git_with_origin(f"the LFS files of {commit}", "lfs", "fetch", "origin", commit)
        finally:
            shutil.rmtree(self.git_dir / "lfs/logs", ignore_errors=True)  # They list the environment.

    def _fetch(self, what: str, wanted: list[str], *, omit: str, negotiation: str = "default") -> None:
        """Fetch the refspecs or object ids in `wanted`, less what the partial-clone filter `omit` names."""
        self._git_with_origin(
            what,
            *("-c", f"fetch.negotiationAlgorithm={negotiation}", "fetch", "origin", "--stdin", "--quiet"),
            *(f"--filter={omit}", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"),
            stdin="\n".join(wanted) + "\n",
        )

    def _git_with_origin(self, what: str, *args: str, stdin: str = "") -> None:
        """Run git with the remote and its token. `what` names the thing fetched, for the error message."""
        online = Repository(self.git_dir, {**self.local.env, **self.server.environment(self.origin)})
        try:
            online.git(*args, stdin=stdin)
        except CommandError as error:
            raise FetchError(
                f"Could not fetch {what} from {self.origin}.",
                "Check that it was pushed, and that the `token` input may read that repository: the default "
                "needs `contents: read`, and cannot read other private repositories.",
                error.log,
            ) from None


def _shift_after(hunk: re.Match[str]) -> tuple[int, int]:
    """Return the first old line after a hunk, and the number of lines that the hunk adds."""
    start, old_count, new_count = map(int, hunk.groups(default="1"))  # A diff leaves out a count of 1.
    # A hunk that only inserts has no old lines, and names the line before it.
    return start + max(old_count, 1), new_count - old_count
