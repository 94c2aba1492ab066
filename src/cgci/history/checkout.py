"""Find the two histories that a user's checkout leads to: its own branch, and its remote's."""

import re
from pathlib import Path

from cgci.errors import UsageError
from cgci.git.repository import Repository
from cgci.git.server import Server, with_settings
from cgci.history.remote import Address

_DEFAULT_REMOTE = "origin"
_ACCESS_SETTINGS = r"^(http\.|credential\.|ssh\.|protocol\.|core\.(sshcommand|askpass|gitproxy)$)"


def local_address(repository: Repository) -> Address:
    """Return the address of the checkout itself.

    It is reached like any remote, so that writing takes neither the index nor the working tree.
    """
    return Address(str((repository.root / repository.git("rev-parse", "--git-common-dir")).resolve()))


def remote_address(repository: Repository, name: str | None, *, to_push: bool = False) -> Address | None:
    """Return the address of the named remote, or else of `origin`.

    Return None if there is no `origin`, unless it was named or is needed for a push: that is an error.
    """
    options = ["--push"] if to_push else []
    url = repository.try_git("remote", "get-url", *options, "--", name or _DEFAULT_REMOTE)
    if url is None:
        if name or to_push:
            raise UsageError(
                f"There is no remote named {name or _DEFAULT_REMOTE!r}.",
                "Add it with `git remote add`, or name another with `--remote`.",
            )
        return None
    is_local_path = not re.match(r"[^/]+:", url)
    if is_local_path:
        url = str(repository.root / Path(url).expanduser())
    return Address(url, with_settings({}, _access_settings(repository)))


def website(address: Address) -> str | None:
    """Return the web address of the repository, without any credential, or None if it has none."""
    url = Server(url="", token="").locate(str(address), parent="")
    return url.rstrip("/").removesuffix(".git") if url.startswith(("https://", "http://")) else None


def _access_settings(repository: Repository) -> list[tuple[str, str]]:
    """Return the checkout's own git settings for reaching remotes.

    A temporary repository would not see these, and actions/checkout keeps its token among them.
    """
    listing = repository.try_git(
        "config", "--local", "--includes", "--null", "--get-regexp", _ACCESS_SETTINGS
    )
    settings = []
    for entry in (listing or "").split("\0")[:-1]:
        key, has_value, value = entry.partition("\n")
        settings.append((key, value if has_value else "true"))
    return settings
