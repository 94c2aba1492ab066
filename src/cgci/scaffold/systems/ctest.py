"""How a CMake project's tests start its programs."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from cgci.scaffold.site import Site

# Such a test does not show how the program runs well by itself.
_UNFIT = ("WILL_FAIL", "DISABLED", "DEPENDS", "FIXTURES_REQUIRED")


@dataclass(frozen=True)
class Use:
    name: str
    program: Path
    args: list[str]
    cwd: Path
    env: dict[str, str]


def uses(site: Site, build: Path, programs: Iterable[Path]) -> Iterator[Use]:
    for program in programs:  # CTest gives no command for a program that is not there
        program.parent.mkdir(parents=True, exist_ok=True)
        program.touch(0o755)
    listing = site.within(build).ask(["ctest", "--show-only=json-v1"], may_fail=True)
    for test in json.loads(listing)["tests"] if listing.startswith("{") else []:
        about = {entry["name"]: entry["value"] for entry in test.get("properties", [])}
        if "command" not in test or any(map(about.get, _UNFIT)):
            continue
        program, *args = test["command"]
        if {"-h", "--help", "--version"}.isdisjoint(args):
            yield Use(
                test["name"],
                Path(program),
                # A test gives Google Benchmark these only to be over quickly.
                [arg for arg in args if not arg.startswith("--benchmark_")],
                Path(about.get("WORKING_DIRECTORY", build)),
                dict(setting.partition("=")[::2] for setting in about.get("ENVIRONMENT", [])),
            )
