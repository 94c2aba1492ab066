"""Put a program's cases in a throw-away repository, a benchmark each, and run `cgci compare` on it."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from string import Template
from typing import Any

from cases import Case, Program

# The user's own settings might sign commits or run hooks.
_GIT_ENVIRONMENT = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
_GIT = ["git", "-c", "user.name=study", "-c", "user.email=study@example.invalid"]


class Comparison:
    def __init__(self, program: Program, cases: list[Case], folder: Path) -> None:
        self.program = program
        self.cases = cases
        self.folder = folder
        self.repository = folder / "repository"
        self.places = {case: f"{number:03}" for number, case in enumerate(cases)}

    def run(self) -> list[dict[str, Any]]:
        """Each case's entry in result.json, under cgci's default limits."""
        self.repository.mkdir(parents=True)
        self._git("init", "--quiet")
        (self.repository / "cgci.toml").write_text(self._config())
        self._commit("base", [self.program.source] * len(self.cases))
        self._commit("head", [case.source for case in self.cases])
        out = self.folder / "out"
        command = [sys.executable, "-m", "cgci", "compare", "HEAD~", "HEAD", f"--out={out}", "--format=json"]
        done = subprocess.run(command, cwd=self.repository, capture_output=True, text=True)
        if not done.stdout:
            raise SystemExit(f"cgci gave no result for {self.program.name}:\n{done.stderr}")
        results = {result["name"]: result for result in json.loads(done.stdout)["benchmarks"]}
        return [results[case.name] for case in self.cases]

    def built(self, side: str, case: Case) -> Path:
        """A copy of the folder in which cgci built this case."""
        return self.folder / side / self.places[case]

    def _config(self) -> str:
        run = json.dumps(self.program.language.run)
        return 'build = "sh -e build.sh"\n' + "".join(
            f'[[benchmark]]\nname = {json.dumps(case.name)}\ncwd = "{place}"\nrun = {run}\n'
            for case, place in self.places.items()
        )

    def _commit(self, side: str, sources: list[str]) -> None:
        build = Template(self.program.language.build).substitute(source=self.program.file)
        steps = []
        for place, source in zip(self.places.values(), sources, strict=True):
            (self.repository / place).mkdir(exist_ok=True)
            (self.repository / place / self.program.file).write_text(source)
            # Every case has the same base, so it is compiled once.
            steps.append(f"cp 000/program {place}" if side == "base" and steps else f"(cd {place}; {build})")
        steps.append(shlex.join(["cp", "-R", ".", str(self.folder / side)]))
        (self.repository / "build.sh").write_text("\n".join(steps) + "\n")
        self._git("add", ".")
        self._git("commit", "--quiet", "--message", side)

    def _git(self, *arguments: str) -> None:
        subprocess.run([*_GIT, *arguments], cwd=self.repository, env=_GIT_ENVIRONMENT, check=True)
