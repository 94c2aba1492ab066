"""A real Gitea on loopback, and projects hosted on it."""

import os
import secrets
import shutil
import subprocess
import tempfile
import time
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import requests
from e2e.rig import TOOLS

WEB = "http://127.0.0.1:3900"
API = f"{WEB}/api/v1"
OWNER = "cgci"

_SETTINGS = """
RUN_USER = nobody
WORK_PATH = {home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = 3900
ROOT_URL = {web}/
DISABLE_SSH = true
LFS_START_SERVER = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {home}/gitea.db
[security]
INSTALL_LOCK = true
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Error
"""


def eventually(attempt: Callable):
    """Wait for background work, such as Gitea starting or digesting a push."""
    for _ in range(150):
        with suppress(requests.RequestException):
            if answer := attempt():
                return answer
        time.sleep(0.2)
    raise TimeoutError("nothing came of it in 30 s")


def credential(token: str) -> str:
    return b64encode(f"x-access-token:{token}".encode()).decode()


class Event(NamedTuple):
    name: str
    payload: dict
    sha: str


@dataclass
class Forge:
    token: str
    read_only_token: str

    def call(self, method: str, path: str, **body):
        headers = {"Authorization": f"Bearer {self.token}"}
        response = requests.request(method, API + path, json=body or None, headers=headers, timeout=30)
        response.raise_for_status()
        return response.json()


@contextmanager
def serve() -> Iterator[Forge]:
    with tempfile.TemporaryDirectory() as home:
        settings = Path(home, "app.ini")
        settings.write_text(_SETTINGS.format(home=home, web=WEB))
        for path in (home, settings):
            shutil.chown(path, "nobody")
        gitea = [TOOLS / "gitea", "--config", settings]
        env = {"HOME": home, "USER": "nobody", "PATH": "/usr/bin:/bin"}
        unprivileged = {"user": "nobody", "group": "nogroup", "extra_groups": [], "env": env, "cwd": home}

        def administer(command: str) -> str:
            return subprocess.check_output([*gitea, *command.split()], text=True, **unprivileged).strip()

        def token(name: str, scopes: str) -> str:
            options = f"--raw --username {OWNER} --token-name {name} --scopes {scopes}"
            return administer(f"admin user generate-access-token {options}").split()[-1]

        administer("migrate")
        administer(
            f"admin user create --username {OWNER} --email cgci@example.invalid "
            f"--password {secrets.token_hex()} --must-change-password=false"
        )
        forge = Forge(token("write", "all"), token("read", "read:issue,read:repository"))
        with subprocess.Popen([*gitea, "web"], stdout=subprocess.DEVNULL, **unprivileged) as server:
            try:
                eventually(lambda: forge.call("GET", "/version"))
                yield forge
            finally:
                server.kill()


@dataclass
class Project:
    """A private repository on the forge, and its author's clone."""

    forge: Forge
    clone: Path

    def __post_init__(self) -> None:
        self.name = f"{OWNER}/{self.clone.name}"
        self.caches = self.clone.with_name("caches")
        self.forge.call("POST", "/user/repos", name=self.clone.name, private=True, default_branch="main")
        self.git("remote", "add", "origin", f"{WEB}/{self.name}")

    def git(self, *args: str) -> str:
        header = f"http.{WEB}/.extraheader=Authorization: Basic {credential(self.forge.token)}"
        argv = ["git", "-c", header, "-c", "user.name=cgci", "-c", "user.email=cgci@example.invalid", *args]
        env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
        return subprocess.check_output(argv, cwd=self.clone, env=env, text=True).strip()

    def commit(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.clone / name).write_text(text)
        self.git("add", "--", *files)
        self.git("commit", "--quiet", f"--message=Change {', '.join(files)}")

    def open_pull_request(self, base: str = "HEAD~1", body: str = "") -> None:
        self.git("push", "--quiet", "--tags", "origin", f"{base}:refs/heads/main", "HEAD:refs/heads/topic")
        pull = {"title": self.git("log", "-1", "--format=%s"), "head": "topic", "base": "main", "body": body}
        eventually(lambda: self.forge.call("POST", f"/repos/{self.name}/pulls", **pull))

    def push_event(self) -> Event:
        self.git("push", "--quiet", "origin", "HEAD:refs/heads/main")
        before, after = self.git("rev-parse", "HEAD~1", "HEAD").split()
        payload = {"ref": "refs/heads/main", "before": before, "after": after}
        return Event("push", payload | {"repository": self.forge.call("GET", f"/repos/{self.name}")}, after)

    def pull_request_event(self) -> Event:
        """For the clone's HEAD, with a test merge such as GitHub makes and Gitea does not."""
        head = self.git("rev-parse", "HEAD")
        merge = self.git("commit-tree", "-p", "origin/main", "-p", head, "-m", "Test merge", "HEAD^{tree}")
        self.git("push", "--quiet", "--force", "origin", "HEAD:topic", f"{merge}:refs/heads/test-merge")

        def updated() -> dict | None:
            pull = self.forge.call("GET", f"/repos/{self.name}/pulls/1")
            return pull if pull["head"]["sha"] == head else None

        pull = eventually(updated)
        payload = {"action": "synchronize", "pull_request": pull, "repository": pull["base"]["repo"]}
        return Event("pull_request", payload, merge)

    def comments(self) -> list[dict]:
        return self.forge.call("GET", f"/repos/{self.name}/issues/1/comments")
