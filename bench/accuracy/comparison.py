"""Put changes in a throw-away repository, a benchmark each, and run `cgci compare` on it."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any

from languages import Language

# The user's own settings might sign commits or run hooks.
_GIT_ENVIRONMENT = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
_GIT = ["git", "-c", "user.name=study", "-c", "user.email=study@example.invalid"]
# The variable CGCI chooses another cgci, such as a released one.
_CGCI = shlex.split(os.environ.get("CGCI", "")) or [sys.executable, "-m", "cgci"]


@dataclass(frozen=True)
class Change:
    """Two versions of a program that has one source file."""

    name: str
    file: str
    language: Language
    base: str
    head: str


class Comparison:
    def __init__(self, changes: list[Change], folder: Path) -> None:
        self.changes = changes
        self.folder = folder
        self.repository = folder / "repository"
        self.places = {change.name: f"{number:03}" for number, change in enumerate(changes)}

    def run(self) -> list[dict[str, Any]]:
        """Return each change's entry in result.json, under cgci's default settings."""
        self.repository.mkdir(parents=True)
        self._git("init", "--quiet")
        (self.repository / "cgci.toml").write_text(self._config())
        self._commit("base", [change.base for change in self.changes])
        self._commit("head", [change.head for change in self.changes])
        command = [*_CGCI, "compare", "HEAD~", "HEAD", f"--out={self.folder / 'out'}", "--format=json"]
        try:
            done = subprocess.run(command, cwd=self.repository, capture_output=True, text=True)
        except OSError as error:
            raise SystemExit(f"{error}. Set CGCI to the absolute path of a cgci, or unset it.") from None
        found = json.loads(done.stdout)["benchmarks"] if done.stdout else []
        results = {result["name"]: result for result in found}
        if results.keys() != self.places.keys() or not (self.folder / "head").exists():
            raise SystemExit(f"cgci gave no result for {self.folder.name}:\n{done.stderr}")
        return [results[change.name] for change in self.changes]

    def built(self, side: str, name: str) -> Path:
        """Return a copy of the folder in which cgci built the change of this name."""
        return self.folder / side / self.places[name]

    def _config(self) -> str:
        return 'build = "sh -e build.sh"\n' + "".join(
            f'[[benchmark]]\nname = {json.dumps(change.name)}\ncwd = "{self.places[change.name]}"\n'
            f"run = {json.dumps(change.language.run)}\n"
            for change in self.changes
        )

    def _commit(self, side: str, sources: list[str]) -> None:
        steps = []
        first_places: dict[tuple[str, str], str] = {}
        for change, source in zip(self.changes, sources, strict=True):
            place = self.places[change.name]
            (self.repository / place).mkdir(exist_ok=True)
            (self.repository / place / change.file).write_text(source)
            build = Template(change.language.build).substitute(source=change.file)
            # Many changes have the same base, which is compiled once.
            first = first_places.setdefault((build, source), place) if side == "base" else place
            steps.append(f"(cd {place}; {build})" if first == place else f"cp {first}/program {place}")
        # If cgci builds a side again, the first copy stays.
        copy = shlex.quote(str(self.folder / side))
        steps.append(f"test -e {copy} || cp -R . {copy}")
        (self.repository / "build.sh").write_text("\n".join(steps) + "\n")
        self._git("add", ".")
        self._git("commit", "--quiet", "--message", side)

    def _git(self, *arguments: str) -> None:
        subprocess.run([*_GIT, *arguments], cwd=self.repository, env=_GIT_ENVIRONMENT, check=True)
