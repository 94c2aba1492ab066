"""Real git repositories with small programs in them, and the real command run on those."""

import json
import os
import subprocess
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

GIT_ENV = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{role}_NAME": "cgci" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "cgci@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}
CC = "cc -O2 -g -pthread -o bench *.c"
PRELUDE = """\
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
__attribute__((noinline, unused)) static void spin(long n) { for (volatile long i = 0; i < n; i++); }
"""


def program(body, before=""):
    """C source whose main runs `body`. `spin(n)` costs a few instructions a round."""
    return f"{PRELUDE}{dedent(before)}\nint main(int argc, char **argv) {{\n{dedent(body)}\nreturn 0;\n}}\n"


def config(build=CC, top="", **benchmarks):
    """cgci.toml. A benchmark is a command, or a dict of its keys."""
    lines = [f"build = {json.dumps(build)}", top]
    for name, keys in (benchmarks or {"bench": "./bench"}).items():
        keys = {"name": name, **({"run": keys} if isinstance(keys, str) else keys)}
        lines += ["[[benchmark]]", *(f"{key.replace('_', '-')} = {_toml(v)}" for key, v in keys.items())]
    return "\n".join(lines) + "\n"


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(inner)}" for key, inner in value.items()) + "}"
    return json.dumps(value)


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    out: Path

    @property
    def result(self):
        return json.loads((self.out / "result.json").read_text())

    @property
    def comment(self):
        return (self.out / "comment.md").read_text()

    def __getitem__(self, name):
        found = [benchmark for benchmark in self.result["benchmarks"] if benchmark["name"] == name]
        assert found, self.stderr
        return found[0]

    @property
    def verdicts(self):
        return {benchmark["name"]: benchmark["verdict"] for benchmark in self.result["benchmarks"]}

    def delta(self, name="bench", event="Ir"):
        assert self[name]["error"] is None, self[name]
        return self[name]["head"][event] - self[name]["base"][event]

    def runs(self, name="bench"):
        """How often head's program was started."""
        return sum(line.endswith(f" {name} (head)") for line in self.stderr.splitlines())


class Project:
    def __init__(self, root):
        self.root = root
        self.out = root.with_name(f"{root.name}-out")
        root.mkdir(parents=True)
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *args):
        command = ["git", "-c", "protocol.file.allow=always", *args]
        # Tests share a cache, so no two of them may make the same commit.
        env = os.environ | GIT_ENV | {"GIT_COMMITTER_NAME": f"cgci {zlib.crc32(bytes(self.root))}"}
        return subprocess.check_output(command, cwd=self.root, env=env, text=True).strip()

    def write(self, files):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_text(text)

    def commit(self, files, message="Change"):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def start(self, *args, env=None, **options):
        command = [sys.executable, "-m", "cgci", *map(str, args)]
        env = os.environ | GIT_ENV | (env or {})
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.root, env=env, text=True, **pipes | options)

    def cgci(self, *args, env=None):
        process = self.start(*args, env=env)
        stdout, stderr = process.communicate()
        assert "Traceback" not in stderr, stderr
        return Outcome(process.returncode, stdout, stderr, self.out)

    def compare(self, *args, env=None):
        """The last commit against the one before, unless revisions are given."""
        revisions = () if args and not str(args[0]).startswith("-") else ("HEAD~1", "HEAD")
        return self.cgci("compare", *revisions, *args, "--out", self.out, "--jobs=2", env=env)

    def change(self, base, head, toml=None, *args, file="bench.c"):
        """Commit two versions of a file, and compare them."""
        self.commit({file: base, "cgci.toml": toml or config()})
        self.commit({file: head})
        return self.compare(*args)
