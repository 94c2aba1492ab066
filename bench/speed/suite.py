"""A repository of benchmarks of any size, from the accuracy study's C programs."""

import json
import subprocess
from pathlib import Path

_PROGRAMS = Path(__file__).parents[1] / "accuracy/programs"
# Rounds of each that come to a billion instructions.
_A_BILLION = {"tokenizer": 53, "image": 67}
_DRIVER = """
#include <stdlib.h>
#undef main
int main(int argc, char **argv) {{
  long rounds = atol(argv[1]);
  if (atoi(argv[2]) < {slower}) rounds += rounds / 10 + 1;
  while (rounds--) run();
  return {version};
}}
"""


class Suite:
    def __init__(self, root: Path, benchmarks: int, billions: float) -> None:
        self.root = root
        self.build = " && ".join(f"cc -O2 -g -o {name} {name}.c" for name in _A_BILLION)
        kinds = list(_A_BILLION.items()) * benchmarks
        self.commands = [
            f"./{name} {max(round(billions * rounds), 1)} {number}"
            for number, (name, rounds) in enumerate(kinds[:benchmarks])
        ]
        self._edits = 0
        root.mkdir()
        git(root, "init", "--quiet")
        tables = (f'[[benchmark]]\nname = "b{n}"\nrun = "{run}"\n' for n, run in enumerate(self.commands))
        (root / "cgci.toml").write_text(f"build = {json.dumps(self.build)}\n{''.join(tables)}")

    def commit(self, slower: int = 0) -> str:
        """Each has other code than the last. The first `slower` benchmarks do a tenth more work."""
        self._edits += 1
        for name in _A_BILLION:
            driver = _DRIVER.format(slower=slower, version=f"argc > {3 + self._edits}")
            source = (_PROGRAMS / f"{name}.c").read_text()
            (self.root / f"{name}.c").write_text(f"#define main unused_main\n{source}{driver}")
        return commit(self.root)


def git(root: Path, *arguments: str) -> str:
    identity = ["-c", "user.name=cgci", "-c", "user.email=cgci@example.invalid"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=root, text=True).strip()


def commit(root: Path) -> str:
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--message=Change")
    return git(root, "rev-parse", "HEAD")
