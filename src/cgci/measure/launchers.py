"""Refuse a benchmark that starts a build tool, whose work would be counted with the program's."""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from cgci.errors import CgciError
from cgci.process.commands import capture

LAUNCHERS = (
    *("make", "gmake", "ninja", "cmake", "ctest", "meson", "just"),
    *("bazel", "bazelisk", "cargo", "cargo-*"),
)
_MOST_SUGGESTIONS = 5


class _Test(BaseModel):
    command: list[str] = []


class _Tests(BaseModel):
    tests: list[_Test]


def refusal(record: Path, tree: Path, env: dict[str, str]) -> CgciError:
    """`record` holds the folder in which the tool was started, and its words."""
    cwd, program, *arguments = os.fsdecode(record.read_bytes()).split("\0")[:-1]
    tool, commands = Path(program).name, []
    with suppress(CgciError, ValidationError):
        commands = _what_it_runs(tool, [program, *arguments], Path(cwd), env)
    shown = ", ".join(f"`{command.replace(f'{tree}/', './')}`" for command in commands[:_MOST_SUGGESTIONS])
    if tool.startswith("cargo"):
        remedy = (
            "Begin `run` with `cargo run` or `cargo bench`, once a benchmark. Use `cwd` in place of `cd`."
        )
    else:
        remedy = f"Build in `build`, and give the program itself as `run`{f': {shown}' if shown else ''}."
    return CgciError(
        f"It starts `{tool}`, which would be counted with the program.",
        f'{remedy} If `{tool}` is meant to be counted, set `framework = "none"`.',
    )


def _what_it_runs(tool: str, argv: list[str], cwd: Path, env: dict[str, str]) -> list[str]:
    match tool:
        case "ctest":
            listing = _Tests.model_validate_json(capture([*argv, "--show-only=json-v1"], cwd=cwd, env=env))
            return [shlex.join(test.command) for test in listing.tests if test.command]
        case "make" | "gmake":
            recipe = capture([*argv, "--dry-run", "--no-print-directory"], cwd=cwd, env=env).splitlines()
            programs = ((line, Path(line.strip().partition(" ")[0])) for line in recipe)
            return [line for line, path in programs if not path.is_absolute() and (cwd / path).is_file()]
        case "bazel" | "bazelisk":
            own = argv.index("--") if "--" in argv else len(argv)
            labels = [
                found for word in argv[1:own] if (found := re.fullmatch(r"(?://|(?=:))([^:]*):?(.*)", word))
            ]
            paths = [Path("bazel-bin", label[1], label[2] or Path(label[1]).name) for label in labels]
            return [shlex.join([str(path), *argv[own + 1 :]]) for path in paths]
    return []
