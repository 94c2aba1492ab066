"""The two histories that a user's checkout leads to: its own branch, and its remote's."""

import re
from pathlib import Path

from cgci.errors import UsageError
from cgci.git.repository import Repository
from cgci.git.server import Server, with_settings
from cgci.history.remote import Address

_DEFAULT_REMOTE = "origin"
_ACCESS = r"^(http\.|credential\.|ssh\.|protocol\.|core\.(sshcommand|askpass|gitproxy)$)"


def own(repository: Repository) -> Address:
    """Reached like any remote, so that writing takes neither the index nor the working tree."""
    return Address(str((repository.root / repository.git("rev-parse", "--git-common-dir")).resolve()))


def remote(repository: Repository, name: str | None, *, to_push: bool = False) -> Address | None:
    """None if no remote was named, none is needed, and there is no `origin`."""
    url = repository.ask("remote", "get-url", *["--push"] * to_push, "--", name or _DEFAULT_REMOTE)
    if url is None:
        if name or to_push:
            raise UsageError(
                f"There is no remote named {name or _DEFAULT_REMOTE!r}.",
                "Add it with `git remote add`, or name another with `--remote`.",
            )
        return None
    if not re.match(r"[^/]+:", url):
        url = str(repository.root / Path(url).expanduser())
    # A temporary repository would not see these, and actions/checkout keeps its token among them.
    listing = repository.ask("config", "--local", "--includes", "--null", "--get-regexp", _ACCESS) or ""
    entries = (entry.partition("\n") for entry in listing.split("\0")[:-1])
    return Address(
        url, with_settings({}, [(key, value if given else "true") for key, given, value in entries])
    )


def website(address: Address) -> str | None:
    """Where a forge shows the repository, without any credential."""
    url = Server("", "").locate(str(address), "")
    return url.rstrip("/").removesuffix(".git") if url.startswith(("https://", "http://")) else None
