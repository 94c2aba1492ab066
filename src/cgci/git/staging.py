"""A repository that holds all a comparison needs and no credential, so it can go to untrusted code.

It has every commit and tag, for `git describe` and trailers, but the files of the measured commits only.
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


class FetchError(CgciError):
    """A remote would not give what was asked of it."""


@dataclass(frozen=True)
class Stage:
    git_dir: Path
    origin: str
    server: Server
    checkout: Path  # the git folder of the user's copy, which may not exist and is only read

    @classmethod
    def create(cls, git_dir: Path, origin: str, server: Server, checkout: Path, *, like: str) -> Self:
        """Start with whatever the checkout has. `like` is any commit id, and tells the hash function."""
        stage = cls(git_dir, origin, server, checkout)
        if not (git_dir / "HEAD").exists():
            git_dir.mkdir(parents=True, exist_ok=True)
            hash_function = "sha1" if len(like) == 40 else "sha256"
            stage.local.git("init", "--bare", "--template=", f"--object-format={hash_function}", ".")
            stage._copy_checkout()
        return stage

    @property
    def local(self) -> Repository:
        """It knows of no remote, so asking about a missing object fetches nothing."""
        return Repository(self.git_dir, {"GIT_DIR": str(self.git_dir)})

    def add_history(self, commit: str) -> None:
        """The commit and its ancestors, without their files."""
        if self.local.ask("rev-list", "--quiet", commit, "--") is not None:
            return
        try:
            self._fetch(f"commit {commit}", "tree:0", [f"{commit}:refs/fetched/{commit}", _TAGS])
        except FetchError:
            if not self.local.find(commit):
                raise
            for parent in self.parents(commit):  # it was made in the checkout, and never pushed
                self.add_history(parent)

    def add_branch(self, name: str) -> str | None:
        """The tip of a branch, with its history, if the branch can be had."""
        ref = f"refs/remotes/origin/{name}"
        if not self.local.find(ref):
            try:
                self._fetch(f"branch {name}", "tree:0", [f"refs/heads/{name}:{ref}"])
            except FetchError:
                return None
        return self.local.find(ref)

    def add_files(self, commit: str) -> None:
        """All that checking the commit out takes, down to its submodules' LFS files."""
        for _ in ("trees", "blobs"):  # only a tree can tell which blobs are missing
            listing = self.local.git("rev-list", "--objects", "--no-walk", "--missing=print", commit, "--")
            if missing := re.findall(r"^\?([0-9a-f]+)$", listing, re.MULTILINE):
                self._fetch(f"the files of {commit}", "blob:none", missing, negotiation="noop")
        if self.local.ask("grep", "--quiet", "filter=lfs", commit, "--", ":(glob)**/.gitattributes") == "":
            self._add_large_files(commit)
        for name, url, pinned in self._submodules(commit):
            store = Path("modules", name)
            origin = self.server.locate(url, self.origin)
            module = self.create(
                self.git_dir / store, origin, self.server, self.checkout / store, like=pinned
            )
            module.add_history(pinned)
            module.add_files(pinned)
        self.local.git("update-ref", f"refs/heads/staged/{commit}", commit)

    def open_working_tree(self, commit: str) -> None:
        """Make the folder around `git_dir` a working tree at `commit`, with no files checked out."""
        self.local.git("update-ref", "--no-deref", "HEAD", commit)
        self.local.git("config", "core.bare", "false")

    def parents(self, commit: str) -> list[str]:
        """Read from the commit itself, which works before the parents are here."""
        headers = self.local.git("cat-file", "commit", commit).partition("\n\n")[0]
        return re.findall(r"^parent ([0-9a-f]+)$", headers, re.MULTILINE)

    def line_shifts(self, base: str, merge: str, head: str) -> dict[str, list[tuple[int, int]]]:
        """In each file that `merge` changes: from which line on, and by how much, `head`'s numbers differ."""
        self.add_files(head)
        edited = self.local.records("diff-tree", "-r", "--name-only", base, merge)
        drifted = self.local.records("diff-tree", "-r", "--name-only", "--diff-filter=M", merge, head)
        shifts = {}
        for path in set(edited) & set(drifted):
            patch = self.local.git("diff", "--unified=0", f"{merge}:{path}", f"{head}:{path}")
            hunks = re.findall(r"^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@", patch, re.MULTILINE)
            shifts[path] = [
                (int(at) + (int(old or 1) or 1), int(new or 1) - int(old or 1)) for at, old, new in hunks
            ]
        return shifts

    def _copy_checkout(self) -> None:
        objects = self.checkout / "objects"
        if not objects.is_dir() or (objects / "info/alternates").exists():
            return
        # Copies, because through a hard link a build could change the user's objects.
        # A .promisor file would tell git that a shallow commit's history need not be fetched.
        skipped = shutil.ignore_patterns("info", "*.promisor", "multi-pack-index*")
        for store in ("objects", "lfs/objects"):
            if (self.checkout / store).is_dir():
                shutil.copytree(
                    self.checkout / store, self.git_dir / store, ignore=skipped, dirs_exist_ok=True
                )
        if not (self.checkout / "shallow").exists():  # a ref promises its whole history
            checkout = Repository(self.checkout, {"GIT_DIR": str(self.checkout)})
            layout = "--format=create %(refname) %(objectname)"
            if refs := checkout.ask("for-each-ref", layout, "refs/tags", "refs/remotes/origin"):
                self.local.git("update-ref", "--stdin", stdin=f"{refs}\n")

    def _submodules(self, commit: str) -> Iterator[tuple[str, str, str]]:
        """The name, URL and pinned commit of each one that `git submodule update` would check out."""
        modules: dict[str, dict[str, str]] = {}
        listing = self.local.ask("config", "--null", "--list", "--blob", f"{commit}:.gitmodules") or ""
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

    def _add_large_files(self, commit: str) -> None:
        if self.local.ask("lfs", "install", "--local", "--skip-repo") is None:
            raise CgciError(f"{self.origin} uses Git LFS, which the runner lacks.", "Install git-lfs there.")
        try:
            self._online(f"the LFS files of {commit}", "lfs", "fetch", "origin", commit)
        finally:
            shutil.rmtree(self.git_dir / "lfs/logs", ignore_errors=True)  # they list the environment

    def _fetch(self, what: str, omit: str, wanted: list[str], negotiation: str = "default") -> None:
        self._online(
            what,
            *("-c", f"fetch.negotiationAlgorithm={negotiation}", "fetch", "origin", "--stdin", "--quiet"),
            *(f"--filter={omit}", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"),
            stdin="\n".join(wanted) + "\n",
        )

    def _online(self, what: str, *args: str, stdin: str = "") -> None:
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
