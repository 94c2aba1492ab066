"""What is true of a build, found without any of cgci's code."""

import ast
import os
import re
import shlex
import subprocess
from pathlib import Path
from statistics import median

from cases import Program
from languages import Language

# Seeds and clocks are left real, and each run has its stack somewhere else.
_PADDINGS = [0, 1360, 2720]
_CACHES = ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"]


def cost(program: Program, built: Path, event: str) -> float:
    """The median of a few runs under plain cachegrind."""
    return median(_count(program, built, event, padding) for padding in _PADDINGS)


def output(language: Language, built: Path) -> bytes:
    return subprocess.check_output(shlex.split(language.run), cwd=built)


def code(program: Program, built: Path) -> bytes:
    """The machine code, or Python's syntax tree."""
    if program.language.is_python:
        return ast.dump(ast.parse((built / program.file).read_text())).encode()
    subprocess.run(["objcopy", "-Obinary", "--only-section=.text", "program", "text"], cwd=built, check=True)
    return (built / "text").read_bytes()


def _count(program: Program, built: Path, event: str, padding: int) -> int:
    flags = ["--command-line-only=yes", "--tool=cachegrind", "--vex-guest-chase=no"]
    flags += ["--cache-sim=no"] if event == "Ir" else ["--cache-sim=yes", *_CACHES]
    inherited = {name: os.environ[name] for name in ("PATH", "VALGRIND_LIB") if name in os.environ}
    subprocess.run(
        ["valgrind", *flags, "--cachegrind-out-file=counts", *shlex.split(program.language.run)],
        cwd=built,
        env={**inherited, "LANG": "C.UTF-8", "PADDING": "x" * padding},
        capture_output=True,
        check=True,
    )
    names, totals = re.findall(r"(?m)^(?:events|summary): (.*)", (built / "counts").read_text())
    counts = dict(zip(names.split(), map(int, totals.split()), strict=True))
    return counts["Ir"] if event == "Ir" else _cycles(counts)


def _cycles(counts: dict[str, int]) -> int:
    """A first-level hit costs 1, a last-level hit 5, and a trip to memory 35."""
    accesses = counts["Ir"] + counts["Dr"] + counts["Dw"]
    first_level_misses = counts["I1mr"] + counts["D1mr"] + counts["D1mw"]
    last_level_misses = counts["ILmr"] + counts["DLmr"] + counts["DLmw"]
    return accesses + 4 * first_level_misses + 30 * last_level_misses
