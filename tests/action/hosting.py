"""Real repositories on a file:// server, and a runner that takes the action's steps against them."""

import json
import re
import signal
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from click.testing import CliRunner, Result

from cgci.action.__main__ import main
from cgci.action.job_folder import JobFolder

API = "https://api.github.example"
TOKEN = "ghs_not-a-real-token"


def git(folder: Path, *args: str | Path) -> str:
    identity = ["-c", "user.name=cgci", "-c", "user.email=cgci@example.invalid"]
    return subprocess.check_output(["git", *identity, *args], cwd=folder, text=True).strip()


@dataclass
class Hosted:
    root: Path

    def __post_init__(self) -> None:
        self.root.mkdir(parents=True)
        self.git("init", "--quiet", "--initial-branch=main")
        self.git("config", "uploadpack.allowFilter", "true")

    def git(self, *args: str | Path) -> str:
        return git(self.root, *args)

    def commit(self, name: str, text: str = "text") -> str:
        (self.root / name).parent.mkdir(exist_ok=True)
        (self.root / name).write_text(text)
        self.git("add", name)
        self.git("commit", "--quiet", f"--message=Change {name}")
        return self.git("rev-parse", "HEAD")

    def pin(self, name: str, url: str, commit: str) -> str:
        self.git("update-index", "--add", "--cacheinfo", f"160000,{commit},lib")
        return self.commit(".gitmodules", f'[submodule "{name}"]\npath = lib\nurl = {url}\n')


@dataclass
class Runner:
    folder: Path
    env: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.workspace = self.folder / "workspace"
        self.job = JobFolder(self.folder / "job")
        self.workspace.mkdir()
        self.job.root.mkdir()

    def check_out(self, commit: str) -> None:
        """At depth 1, with the token left in .git/config."""
        git(self.workspace, "init", "--quiet")
        git(self.workspace, "config", "http.extraheader", f"Authorization: Bearer {TOKEN}")
        git(self.workspace, "fetch", "--quiet", "--depth=1", f"file://{self.folder}/server/o/r", commit)
        git(self.workspace, "checkout", "--quiet", commit)

    def start(self, event: str, sha: str, **payload) -> None:
        (self.folder / "event.json").write_text(
            json.dumps({"repository": {"default_branch": "main"}, **payload})
        )
        self.env |= {
            "GITHUB_API_URL": API,
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(self.folder / "event.json"),
            "GITHUB_OUTPUT": str(self.folder / "outputs"),
            "GITHUB_REPOSITORY": "o/r",
            "GITHUB_RUN_ID": "5",
            "GITHUB_SERVER_URL": f"file://{self.folder}/server",
            "GITHUB_SHA": sha,
            "GITHUB_STEP_SUMMARY": str(self.folder / "summary"),
            "GITHUB_WORKSPACE": str(self.workspace),
        }

    def step(self, name: str, /, **inputs: str) -> Result:
        given = {f"CGCI_{key.upper()}": value for key, value in {"token": TOKEN, **inputs}.items()}
        handler = signal.getsignal(signal.SIGTERM)
        try:
            env = {**self.env, **given}
            return CliRunner().invoke(main, [name, str(self.job.root)], env=env, catch_exceptions=False)
        finally:
            signal.signal(signal.SIGTERM, handler)

    def fetch(self, **inputs: str) -> tuple[str, str]:
        done = self.step("fetch", **inputs)
        assert done.exit_code == 0, done.output
        return self.job.fetch_outcome().base, self.job.fetch_outcome().head

    def outputs(self) -> dict[str, str]:
        return dict(re.findall(r"(.+)<<\w+\n(.*)\n", (self.folder / "outputs").read_text()))

    def summary(self) -> str:
        return (self.folder / "summary").read_text()


def pull_request(base: str, head: str, body: str | None = None) -> dict:
    sides = {"base": {"ref": "main", "sha": base}, "head": {"ref": "topic", "sha": head}}
    return {"number": 7, "body": body, **sides}
