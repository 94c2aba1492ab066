"""Refuse a benchmark that starts a build tool, whose work would be counted with the program's."""

import os
import re
import shlex
from pathlib import Path

from pydantic import BaseModel, ValidationError

from cgci.errors import CgciError
from cgci.process.commands import capture

# These are shell patterns for the names of the tools that are refused.
BUILD_TOOLS = (
    *("make", "gmake", "ninja", "cmake", "ctest", "meson", "just"),
    *("bazel", "bazelisk", "cargo", "cargo-*"),
)
_MOST_SUGGESTIONS = 5  # keeps the message short
# This matches `//package:target`, `//package` and `:target`.
_BAZEL_LABEL = re.compile(r"(?://|(?=:))(?P<package>[^:]*):?(?P<target>.*)")


class _CtestTest(BaseModel):
    command: list[str] = []


class _CtestListing(BaseModel):
    """Holds the part of `ctest --show-only=json-v1` that cgci reads."""

    tests: list[_CtestTest]


def error_for(record: Path, tree: Path, env: dict[str, str]) -> CgciError:
    """Return the error for a benchmark that started a build tool, with what to run instead.

    The file `record` holds the folder in which the tool was started and then its command line, with a NUL
    after each word.
    """
    cwd, *argv = os.fsdecode(record.read_bytes()).split("\0")[:-1]
    tool = Path(argv[0]).name
    if tool.startswith("cargo"):
        remedy = "Begin `run` with `cargo run` or `cargo bench`, once a benchmark. Use `cwd` in place of `cd`"
    else:
        remedy = "Build in `build`, and give the program itself as `run`"
        if commands := _commands_run_by(tool, argv, Path(cwd), env):
            relative = [command.replace(f"{tree}/", "./") for command in commands[:_MOST_SUGGESTIONS]]
            remedy += ": " + ", ".join(f"`{command}`" for command in relative)
    return CgciError(
        f"It starts `{tool}`, which would be counted with the program.",
        f'{remedy}. If `{tool}` is meant to be counted, set `framework = "none"`.',
    )


def _commands_run_by(tool: str, argv: list[str], cwd: Path, env: dict[str, str]) -> list[str]:
    """Return the commands that the tool would run, or none if they cannot be found out."""
    try:
        match tool:
            case "ctest":
                return _ctest_commands(argv, cwd, env)
            case "make" | "gmake":
                return _make_commands(argv, cwd, env)
            case "bazel" | "bazelisk":
                return _bazel_commands(argv)
            case _:
                return []
    except (CgciError, ValidationError):
        return []


def _ctest_commands(argv: list[str], cwd: Path, env: dict[str, str]) -> list[str]:
    listing = _CtestListing.model_validate_json(capture([*argv, "--show-only=json-v1"], cwd=cwd, env=env))
    return [shlex.join(test.command) for test in listing.tests if test.command]


def _make_commands(argv: list[str], cwd: Path, env: dict[str, str]) -> list[str]:
    """Return the lines of the recipe that start one of the project's programs, and not a system tool."""
    commands = []
    for line in capture([*argv, "--dry-run", "--no-print-directory"], cwd=cwd, env=env).splitlines():
        program = Path(line.strip().partition(" ")[0])
        if not program.is_absolute() and (cwd / program).is_file():
            commands.append(line)
    return commands


def _bazel_commands(argv: list[str]) -> list[str]:
    """Return a command for each label: `run //bench:wrap -- -n 3` gives `bazel-bin/bench/wrap -n 3`."""
    separator = argv.index("--") if "--" in argv else len(argv)
    bazel_arguments, program_arguments = argv[1:separator], argv[separator + 1 :]
    commands = []
    for word in bazel_arguments:
        if label := _BAZEL_LABEL.fullmatch(word):
            target = label["target"] or Path(label["package"]).name
            program = Path("bazel-bin", label["package"], target)
            commands.append(shlex.join([str(program), *program_arguments]))
    return commands
