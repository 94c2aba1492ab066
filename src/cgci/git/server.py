"""Give git a token for one server, and for no other."""

import os
import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import urljoin, urlsplit


def with_settings(env: Mapping[str, str], settings: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Add git settings to those that an environment has. There they reach no file or argv."""
    first = int(env.get("GIT_CONFIG_COUNT") or os.environ.get("GIT_CONFIG_COUNT") or 0)
    added = {**env, "GIT_CONFIG_COUNT": str(first + len(settings))}
    for index, (key, value) in enumerate(settings, first):
        added |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return added


@dataclass(frozen=True)
class Server:
    """The one server that may see the token."""

    url: str
    token: str = field(repr=False)

    def environment(self, origin: str) -> dict[str, str]:
        """Make `origin` a remote for one command."""
        header = f"http.{self.url.rstrip('/')}/.extraheader"
        credential = b64encode(f"x-access-token:{self.token}".encode()).decode()
        settings = [
            ("remote.origin.url", origin),
            ("remote.origin.promisor", "true"),
            ("remote.origin.partialclonefilter", "tree:0"),
            ("maintenance.auto", "false"),
            ("gc.auto", "0"),
        ]
        if self.token:
            settings += [(header, ""), (header, f"Authorization: Basic {credential}")]  # "" drops others
        # A pull request chooses its submodules' URLs, and must not reach the runner's files or keys.
        return with_settings({"GIT_ALLOW_PROTOCOL": f"https:http:git:{urlsplit(self.url).scheme}"}, settings)

    def locate(self, url: str, parent: str) -> str:
        """Where to fetch a submodule of `parent` from. The runner has a token, but no ssh key."""
        if url.startswith(("./", "../")):
            return urljoin(f"{parent}/", url)
        ssh = re.fullmatch(r"ssh://(?:[^@/]+@)?([^:/]+)(?::\d+)?/(.+)|[^@/:]+@([^:/]+):/?(.+)", url)
        if not ssh:
            return url
        host, path = filter(None, ssh.groups())
        root = self.url.rstrip("/") if host == urlsplit(self.url).hostname else f"https://{host}"
        return f"{root}/{path}"
