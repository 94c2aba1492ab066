"""Give git a token for one server, and for no other."""

import os
import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import urljoin, urlsplit

# Each alternative captures a host and a path.
_SSH_URL = re.compile(
    r"ssh://(?:[^@/]+@)?([^:/]+)(?::\d+)?/(.+)"  # ssh://user@host:port/path
    r"|[^@/:]+@([^:/]+):/?(.+)"  # user@host:path
)


def with_settings(env: Mapping[str, str], settings: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Return `env` with git settings added after any that it has.

    Settings that travel in the environment appear in no file and on no command line.
    """
    first = int(env.get("GIT_CONFIG_COUNT") or os.environ.get("GIT_CONFIG_COUNT") or 0)
    extended = {**env, "GIT_CONFIG_COUNT": str(first + len(settings))}
    for index, (key, value) in enumerate(settings, first):
        extended |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return extended


@dataclass(frozen=True)
class Server:
    """Holds a token, and the URL of the one server that may see it."""

    url: str
    token: str = field(repr=False)

    def environment(self, origin: str) -> dict[str, str]:
        """Return the variables under which a git command has the URL `origin` as its remote of that name."""
        settings = [
            ("remote.origin.url", origin),
            ("remote.origin.promisor", "true"),
            ("remote.origin.partialclonefilter", "tree:0"),
            ("maintenance.auto", "false"),
            ("gc.auto", "0"),
        ]
        if self.token:
            header = f"http.{self.url.rstrip('/')}/.extraheader"
            credential = b64encode(f"x-access-token:{self.token}".encode()).decode()
            # The empty value drops any headers that were configured before.
            settings += [(header, ""), (header, f"Authorization: Basic {credential}")]
        # A pull request chooses its submodules' URLs, and must not reach the runner's files or keys.
        return with_settings({"GIT_ALLOW_PROTOCOL": f"https:http:git:{urlsplit(self.url).scheme}"}, settings)

    def locate(self, url: str, parent: str) -> str:
        """Return the URL from which to fetch a submodule that the repository at `parent` declares as `url`.

        An ssh address becomes a web address, because the runner has a token but no ssh key.
        """
        if url.startswith(("./", "../")):
            return urljoin(f"{parent}/", url)
        ssh = _SSH_URL.fullmatch(url)
        if not ssh:
            return url
        host, path = filter(None, ssh.groups())
        root = self.url.rstrip("/") if host == urlsplit(self.url).hostname else f"https://{host}"
        return f"{root}/{path}"
