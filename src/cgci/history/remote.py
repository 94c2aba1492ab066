"""Reach another repository through a temporary one, which fetches only what it is asked for."""

import re
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from cgci.errors import CgciError
from cgci.git.repository import Repository
from cgci.git.server import with_settings
from cgci.history.model import Commit
from cgci.process.commands import CommandError

_REMOTE_NAME = "history"
# Hosts allow partial fetches. A repository on this machine must be told to.
_UPLOAD_PACK = "git -c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true upload-pack"


class PushError(CgciError):
    """The remote did not take a commit."""


@dataclass(frozen=True)
class Address:
    """Holds a repository's URL, and the variables that git needs to reach it.

    Either may hold a credential, so `repr` shows neither and `str` gives the URL without it.
    """

    url: str = field(repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)

    def __str__(self) -> str:
        return re.sub(r"(?<=://)[^/]*@", "", self.url)


@dataclass(frozen=True)
class Remote:
    """Reads from and pushes to the repository at `address`. `connect` makes one."""

    address: Address
    # Both are the temporary repository. The offline one knows of no remote, so that a missing object is an
    # error and not a slow fetch.
    _offline: Repository
    _online: Repository

    def tip(self, ref: str) -> str | None:
        """Return the commit that `ref` points at, or None if the remote answers that it has no such ref."""
        for line in self._query("ls-remote", _REMOTE_NAME, ref).splitlines():
            commit, name, *_ = line.split()
            if name == ref:
                return commit
        return None

    def first_parents(self, tip: str, depth: int | None = None) -> list[Commit]:
        """Fetch `tip` and its ancestors without their files, and return its first parents, oldest first."""
        self._fetch([tip], omit="tree:0", depth=depth)
        return first_parents(self._offline, tip)

    def blob_ids(self, commit: str) -> dict[str, str]:
        """Map each path in `commit` to its blob's id. No blob is fetched."""
        # The ref lets a later fetch leave out the trees that are here.
        self._fetch([f"+{commit}:refs/listed"], omit="blob:none", depth=1)
        entries = (entry.split(maxsplit=3) for entry in self._offline.records("ls-tree", "-r", commit))
        return {path: blob for _, _, blob, path in entries}

    def read_blobs(self, blobs: Sequence[str]) -> list[bytes]:
        """Fetch the blobs with these ids, and return their contents in the same order."""
        if not blobs:
            return []
        self._fetch(list(dict.fromkeys(blobs)), omit="blob:none", negotiation="noop")
        # For each blob, git prints its size, a newline, its content and another newline.
        batch = self._offline.git("cat-file", "--batch=%(objectsize)", stdin="\n".join(blobs) + "\n")
        output = batch.encode(errors="surrogateescape")
        offset, contents = 0, []
        for blob in blobs:
            start = output.find(b"\n", offset) + 1
            size = output[offset:start].strip()
            if not size.isdigit():
                raise CgciError(f"{self.address} did not send the file {blob}.", "Run `git fsck` there.")
            end = start + int(size)
            contents.append(output[start:end])
            offset = end + 1
        return contents

    def push_files(self, ref: str, files: Mapping[str, bytes], *, parent: str | None, message: str) -> None:
        """Add the files to `ref` in one commit and one push that is never forced, so it gains all or none."""
        script = [
            "commit refs/draft",
            f"committer cgci <cgci@invalid> {int(time.time())} +0000",
            _fast_import_data(message.encode()),
        ]
        if parent:
            script.append(f"from {parent}")
        for path, content in files.items():
            script += [f"M 100644 inline {path}", _fast_import_data(content)]
        self._offline.git("fast-import", "--quiet", "--force", stdin="\n".join(script) + "\n")
        try:
            # A thin pack would be made against blobs that are not here.
            self._online.git("push", "--quiet", "--no-thin", "--no-verify", _REMOTE_NAME, f"refs/draft:{ref}")
        except CommandError as error:
            raise PushError(
                f"Could not push {ref} to {self.address}.",
                "Check that you may write there, that no rule protects the branch, and that it is not "
                "checked out. In a workflow, the job needs `contents: write`.",
                error.log,
            ) from None

    def _fetch(
        self, wanted: list[str], *, omit: str, depth: int | None = None, negotiation: str = "default"
    ) -> None:
        """Fetch the refspecs or object ids in `wanted`, less what the partial-clone filter `omit` names."""
        command = ["-c", f"fetch.negotiationAlgorithm={negotiation}", "fetch", _REMOTE_NAME, "--stdin"]
        command += ["--quiet", f"--filter={omit}", "--no-tags", "--no-recurse-submodules", "--no-auto-gc"]
        if depth:
            command.append(f"--depth={depth}")
        self._query(*command, stdin="\n".join(wanted) + "\n")

    def _query(self, *args: str, stdin: str = "") -> str:
        """Run a git command that reads from the remote, and return its output."""
        try:
            return self._online.git(*args, stdin=stdin)
        except CommandError as error:
            raise CgciError(
                f"Could not read the history at {self.address}.",
                "Check the network, and that you may read that repository; then try again.",
                error.log,
            ) from None


@contextmanager
def connect(address: Address, *, example_commit: str) -> Iterator[Remote]:
    """Give access to `address` through a temporary repository, with the hash function of `example_commit`."""
    settings = {"url": address.url, "promisor": "true", "partialclonefilter": "tree:0"}
    if address.url.startswith(("/", "file://")):
        settings["uploadpack"] = _UPLOAD_PACK
    remote_settings = [(f"remote.{_REMOTE_NAME}.{key}", value) for key, value in settings.items()]
    env = with_settings(address.env, remote_settings)
    with tempfile.TemporaryDirectory(prefix="cgci-history-") as folder:
        offline = Repository(Path(folder), {"GIT_DIR": folder})
        offline.init_bare(example_commit)
        yield Remote(address, offline, Repository(offline.root, {**env, **offline.env}))


def first_parents(repository: Repository, tip: str) -> list[Commit]:
    """Return the chain of first parents that ends at `tip`, oldest first."""
    options = ("--first-parent", "--reverse", "--no-show-signature", "--format=%H %cs %s")
    return [Commit(*entry.split(" ", 2)) for entry in repository.records("log", *options, tip, "--")]


def _fast_import_data(content: bytes) -> str:
    """Return the `data` command that gives `content` to `git fast-import`."""
    return f"data {len(content)}\n{content.decode(errors='surrogateescape')}"
