"""Find out how a CMake project's tests start its programs."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from cgci.scaffold.project_copy import ProjectCopy

# A test with one of these does not show how the program runs well by itself.
_UNSUITABLE_PROPERTIES = ("WILL_FAIL", "DISABLED", "DEPENDS", "FIXTURES_REQUIRED")
_UNSUITABLE_ARGUMENTS = frozenset({"-h", "--help", "--version"})


@dataclass(frozen=True, kw_only=True)
class CTestCommand:
    """Describes how one test starts a program."""

    name: str
    program: Path
    args: list[str]
    cwd: Path
    env: dict[str, str]


def list_commands(project: ProjectCopy, build: Path, programs: Iterable[Path]) -> Iterator[CTestCommand]:
    """Yield the command of each test that could serve as a benchmark.

    CTest gives no command for a program that is not there, so an empty file stands in for each of `programs`.
    """
    for placeholder in programs:
        placeholder.parent.mkdir(parents=True, exist_ok=True)
        placeholder.touch(0o755)
    listing = project.in_folder(build).run(["ctest", "--show-only=json-v1"], may_fail=True)
    if not listing.startswith("{"):
        return
    for test in json.loads(listing)["tests"]:
        properties = {entry["name"]: entry["value"] for entry in test.get("properties", [])}
        if "command" not in test or any(map(properties.get, _UNSUITABLE_PROPERTIES)):
            continue
        program, *args = test["command"]
        if not _UNSUITABLE_ARGUMENTS.isdisjoint(args):
            continue
        assignments = [assignment.partition("=") for assignment in properties.get("ENVIRONMENT", [])]
        yield CTestCommand(
            name=test["name"],
            program=Path(program),
            # A test gives Google Benchmark these only to be over quickly.
            args=[arg for arg in args if not arg.startswith("--benchmark_")],
            cwd=Path(properties.get("WORKING_DIRECTORY", build)),
            env={name: value for name, _, value in assignments},
        )
