"""The tools on this machine, and the environments in which a project meets them."""

import os
import platform
import re
import shutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property
from pathlib import Path
from typing import Self

from cgci import __version__
from cgci.config import HOST_VARIABLES, TOOLCHAIN_VARIABLES
from cgci.errors import CgciError
from cgci.process.commands import capture

_COMMON_VARIABLES = {"LANG": "C.UTF-8", "TZ": "UTC"}
_SOURCE_SUFFIXES = (".py", ".c", ".h")  # Of cgci's own files.
_BUILD_TOOLS = ("cc", "c++", "gcc", "g++", "clang", "clang++", "rustc", "ld", "cmake")
_FIRST_TO_READ_CLANGS_DWARF_5 = (3, 20)
# Raise this when the same program would get another count, so that history shows a break and not a step.
_COUNTING_VERSION = 2
_LONGEST_COMMAND = timedelta(days=1)


@dataclass(frozen=True)
class Toolchain:
    """Holds the paths of the tools that measuring needs."""

    valgrind: str
    valgrind_version: str
    c_compiler: str

    @classmethod
    def find(cls) -> Self:
        """Return this machine's tools, or raise an error that says how to install a missing one."""
        if sys.platform != "linux":
            raise CgciError(
                f"Measuring needs Linux, and this is {platform.system()}.",
                "Run cgci in a Linux container or virtual machine.",
            )
        valgrind = _require("valgrind", ["valgrind"], "valgrind")
        _require("addr2line", ["addr2line"], "binutils")
        version = (
            capture([valgrind, "--command-line-only=yes", "--version"]).strip().removeprefix("valgrind-")
        )
        return cls(valgrind, version, _require("A C compiler", ["cc", "gcc", "clang"], "gcc"))

    @cached_property
    def facts(self) -> dict[str, str]:
        """Return the versions and the CPU that a result records as its environment."""
        cpu = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
        facts = {
            "cgci": __version__,
            "valgrind": self.valgrind_version,
            "cpu": cpu[1] if cpu else platform.machine(),
            "architecture": platform.machine(),
            "libc": " ".join(platform.libc_ver()),
            "counting": f"version {_COUNTING_VERSION}, dated {pinned_date().year}",
        }
        with suppress(CgciError):  # CC may hold several words, or name a compiler that the build makes.
            facts["cc"] = capture([os.environ.get("CC") or self.c_compiler, "--version"]).partition("\n")[0]
        return facts

    def fingerprint(self, environment: Mapping[str, str]) -> list[str]:
        """Return texts that change whenever cgci does, or any tool that a build may use."""
        facts = list(self.facts.values())
        chosen = (word for name in ("CC", "CXX") for word in environment.get(name, "").split()[-1:])
        for tool in (*chosen, *_BUILD_TOOLS):
            with suppress(CgciError):
                facts.append(capture([tool, "--version"], env=environment))
        # The whole package is read, so that no file that bears on a count can be overlooked.
        package = Path(__file__).parents[1]
        sources = sorted(file for file in package.rglob("*") if file.suffix in _SOURCE_SUFFIXES)
        return [*facts, *(file.read_text(encoding="utf-8") for file in sources)]

    def build_environment(self, pass_env: list[str], jobs: int) -> dict[str, str]:
        """Return the variables that a build sees. No token is among them, unless `pass-env` names it."""
        variables = {
            **_COMMON_VARIABLES,
            "SOURCE_DATE_EPOCH": "1735732800",  # Both sides get the same __DATE__ and __TIME__.
            "CMAKE_BUILD_PARALLEL_LEVEL": str(jobs),
            # Cargo's optimised builds would have no lines, and often no symbols.
            **{f"CARGO_PROFILE_{profile}_DEBUG": "true" for profile in ("RELEASE", "BENCH")},
            **{f"CARGO_PROFILE_{profile}_STRIP": "none" for profile in ("RELEASE", "BENCH")},
        }
        if tuple(map(int, re.findall(r"\d+", self.valgrind_version)[:2])) < _FIRST_TO_READ_CLANGS_DWARF_5:
            # Clang reads this variable as edits to its command line. The code it makes is the same.
            variables["CCC_OVERRIDE_OPTIONS"] = "# ^-fdebug-default-version=4"
        return variables | inherit(*HOST_VARIABLES, *TOOLCHAIN_VARIABLES, *pass_env)

    def benchmark_environment(self, home: Path) -> dict[str, str]:
        """Return the few variables that a benchmark sees. Each costs instructions and moves the stack."""
        inherited = inherit("LD_LIBRARY_PATH", "VALGRIND_LIB") | {"PATH": _path_without_shims()}
        # A cache of byte code would make a run's count depend on which runs came before it.
        return {
            **_COMMON_VARIABLES,
            **inherited,
            "HOME": str(home),
            "TMPDIR": str(home),
            "PYTHONDONTWRITEBYTECODE": "1",
        }


@cache
def pinned_date() -> datetime:
    """Return where a benchmark's clock starts: noon on the next 1 January.

    No file is then from the future, and counts that depend on the date stay the same for a year.
    """
    return datetime((datetime.now(UTC) + _LONGEST_COMMAND).year + 1, 1, 1, 12, tzinfo=UTC)


def inherit(*names: str) -> dict[str, str]:
    """Return those of the named variables that are set for cgci itself."""
    return {name: os.environ[name] for name in names if name in os.environ}


@cache
def _path_without_shims() -> str:
    """Return PATH with the real Python first. A version manager's shim starts dozens of counted shells."""
    path, python = os.environ.get("PATH", os.defpath), Path(shutil.which("python3") or "")
    if python.parent.name == "shims":
        with suppress(CgciError):
            real = Path(capture([python, "-Ic", "import sys; print(sys.executable)"]).strip())
            return path.replace(str(python.parent), f"{real.parent}:{python.parent}", 1)
    return path


def _require(what: str, programs: list[str], package: str) -> str:
    for program in programs:
        if path := shutil.which(program):
            return str(Path(path).absolute())
    raise CgciError(
        f"{what} is needed, and is not on PATH.",
        f"Install it: on Debian or Ubuntu, `sudo apt-get update && sudo apt-get install {package}`.",
    )
