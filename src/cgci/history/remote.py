"""Another repository, reached through a temporary one that fetches only what it is asked for."""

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

_NAME = "history"
# Hosts allow partial fetches. A repository on this machine must be told to.
_UPLOAD_PACK = "git -c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true upload-pack"


class PushError(CgciError):
    """The remote did not take a commit."""


@dataclass(frozen=True)
class Address:
    url: str = field(repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)  # either may hold a credential

    def __str__(self) -> str:
        return re.sub(r"(?<=://)[^/]*@", "", self.url)


@dataclass(frozen=True)
class Remote:
    address: Address
    _offline: Repository  # knows of no remote, so that a missing object is an error and not a slow fetch
    _online: Repository

    def tip(self, ref: str) -> str | None:
        """None only if the remote answered, and has no such ref."""
        lines = self._ask("ls-remote", _NAME, ref).splitlines()
        return next((line.split()[0] for line in lines if line.split()[1] == ref), None)

    def line(self, tip: str, depth: int | None = None) -> list[Commit]:
        self._fetch([tip], "tree:0", *([f"--depth={depth}"] if depth else []))
        return first_parents(self._offline, tip)

    def files(self, commit: str) -> dict[str, str]:
        """Each path's blob id. No blob is fetched."""
        # The ref lets a later fetch leave out the trees that are here.
        self._fetch([f"+{commit}:refs/listed"], "blob:none", "--depth=1")
        entries = (entry.split(maxsplit=3) for entry in self._offline.records("ls-tree", "-r", commit))
        return {path: blob for _, _, blob, path in entries}

    def read(self, blobs: Sequence[str]) -> list[bytes]:
        if not blobs:
            return []
        self._fetch(list(dict.fromkeys(blobs)), "blob:none", negotiation="noop")
        batch = self._offline.git("cat-file", "--batch=%(objectsize)", stdin="\n".join(blobs) + "\n")
        data, at, contents = batch.encode(errors="surrogateescape"), 0, []
        for blob in blobs:
            start = data.find(b"\n", at) + 1
            if not (size := data[at:start].strip()).isdigit():
                raise CgciError(f"{self.address} did not send the file {blob}.", "Run `git fsck` there.")
            contents.append(data[start : start + int(size)])
            at = start + int(size) + 1
        return contents

    def add(self, ref: str, parent: str | None, files: Mapping[str, bytes], message: str) -> None:
        """One commit, in one push that is never forced: the ref gains all of the files or none."""
        script = ["commit refs/draft", f"committer cgci <cgci@invalid> {int(time.time())} +0000"]
        script += [_data(message.encode()), *([f"from {parent}"] if parent else [])]
        script += (f"M 100644 inline {path}\n{_data(content)}" for path, content in files.items())
        self._offline.git("fast-import", "--quiet", "--force", stdin="\n".join(script) + "\n")
        try:
            # A thin pack would be made against blobs that are not here.
            self._online.git("push", "--quiet", "--no-thin", "--no-verify", _NAME, f"refs/draft:{ref}")
        except CommandError as error:
            raise PushError(
                f"Could not push {ref} to {self.address}.",
                "Check that you may write there, that no rule protects the branch, and that it is not "
                "checked out. In a workflow, the job needs `contents: write`.",
                error.log,
            ) from None

    def _fetch(self, wanted: list[str], omit: str, *options: str, negotiation: str = "default") -> None:
        self._ask(
            *("-c", f"fetch.negotiationAlgorithm={negotiation}", "fetch", _NAME, "--stdin", "--quiet"),
            *(f"--filter={omit}", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", *options),
            stdin="\n".join(wanted) + "\n",
        )

    def _ask(self, *args: str, stdin: str = "") -> str:
        try:
            return self._online.git(*args, stdin=stdin)
        except CommandError as error:
            raise CgciError(
                f"Could not read the history at {self.address}.",
                "Check the network, and that you may read that repository; then try again.",
                error.log,
            ) from None


@contextmanager
def reaching(address: Address, *, like: str) -> Iterator[Remote]:
    """`like` is any commit id, and tells the hash function."""
    settings = {"url": address.url, "promisor": "true", "partialclonefilter": "tree:0"}
    if address.url.startswith(("/", "file://")):
        settings["uploadpack"] = _UPLOAD_PACK
    env = with_settings(address.env, [(f"remote.{_NAME}.{key}", value) for key, value in settings.items()])
    with tempfile.TemporaryDirectory(prefix="cgci-history-") as folder:
        offline = Repository(Path(folder), {"GIT_DIR": folder})
        hash_function = "sha1" if len(like) == 40 else "sha256"
        offline.git("init", "--bare", "--template=", f"--object-format={hash_function}", ".")
        yield Remote(address, offline, Repository(offline.root, {**env, **offline.env}))


def first_parents(repository: Repository, tip: str) -> list[Commit]:
    """Oldest first, ending at `tip`."""
    layout = ("--first-parent", "--reverse", "--no-show-signature", "--format=%H %cs %s")
    return [Commit(*entry.split(" ", 2)) for entry in repository.records("log", *layout, tip, "--")]


def _data(content: bytes) -> str:
    return f"data {len(content)}\n{content.decode(errors='surrogateescape')}"
