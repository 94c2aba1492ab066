"""Look at what the builds left: their logs, and whether costly code is optimised and has source lines."""

import threading
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cgci.build.binaries import machine_code, provenance
from cgci.build.binaries.build_flaws import Flaw, FlawedBinary
from cgci.build.binaries.compiler_output import CompilerOutput
from cgci.build.binaries.elf import Binary
from cgci.build.binaries.machine_code import Unoptimised
from cgci.formats import compiler_remarks
from cgci.model.events import INSTRUCTIONS
from cgci.model.profile import Function, Profile
from cgci.model.source import Codebase
from cgci.profiles import names
from cgci.profiles.project_code import ProjectCode

# A share is a fraction of the instructions that one side of a benchmark ran.
_LEAST_REPORTED_SHARE = 0.15  # A flaw in less of the work, such as a test driver, is not worth a note.
_FLAW_FREE_SHARE = 0.01  # A side counts as free of a flaw that touches less than this.
_LEAST_DISASSEMBLED_SHARE = 0.001  # A cheaper function is not worth a run of objdump.
_MOST_DISASSEMBLED_NAMES = 16  # for each binary of each benchmark
_MOST_FUNCTIONS_OF_ONE_NAME = 3

FunctionShares = dict[Function, float]


class ExecutedCode(NamedTuple):
    """Describes the code that one side of a benchmark ran."""

    codebase: Codebase
    profile: Profile
    objects: list[list[str]]  # for each program that it started: that program, then its libraries


class BuildInspector:
    """Collects the flaws of the builds, and gives access to their compilers' output.

    It reads each log, binary and function once, however many benchmarks need it.
    """

    def __init__(self) -> None:
        self.findings: set[FlawedBinary] = set()
        self._binary = cache(Binary)
        self._classify = cache(_classify)
        self._read_remarks = cache(_read_remarks)
        self._is_built_by = cache(provenance.is_built_by)
        self._lock = threading.Lock()  # Benchmarks finish in threads.

    def compiler_output(self, log: Path) -> CompilerOutput:
        """Return the remarks in one side's build log, with a way to disassemble what was built."""
        with self._lock:
            return CompilerOutput(
                remarks=self._read_remarks(log),
                disassemble=lambda path, addresses: self._binary(path).disassemble(addresses),
            )

    def inspect(self, sides: Mapping[str, ExecutedCode], started: float) -> set[Flaw]:
        """Add one benchmark's flawed binaries to `findings`, and return their flaws.

        `sides` has an entry for each side that ran, by name. The builds began after the time `started`.
        """
        with self._lock:
            shares_by_side = {side: self._flaw_shares(code, started) for side, code in sides.items()}
            findings = _worth_reporting(shares_by_side)
            self.findings |= findings
        return {finding.flaw for finding in findings}

    def _flaw_shares(self, code: ExecutedCode, started: float) -> dict[FlawedBinary, float]:
        """Return the share of the work that each possible flaw of each binary touches."""
        shares: dict[FlawedBinary, float] = defaultdict(float)
        for binary, functions in self._functions_by_binary(code, started).items():
            name = names.object_name(binary.path)
            builder = provenance.builder_of(
                Path(binary.path), Path(code.codebase.root), is_rust=binary.is_rust
            )
            shares[FlawedBinary(name, builder, Flaw.UNOPTIMISED)] += self._share_unoptimised(
                binary, functions
            )
            debug_flaw = Flaw.STRIPPED if binary.is_stripped else Flaw.NO_DEBUG_INFO
            shares[FlawedBinary(name, builder, debug_flaw)] += _share_without_lines(binary, functions)
        return shares

    def _functions_by_binary(self, code: ExecutedCode, started: float) -> dict[Binary, FunctionShares]:
        """Group the functions that ran by the project's binary that holds them, and leave out all others."""
        loaded = sorted({path for objects in code.objects for path in objects})
        built_paths = [path for path in loaded if self._is_built_by(code.codebase, Path(path), started)]
        built = [self._binary(path) for path in built_paths]
        built_every_program = all(objects[0] in built_paths for objects in code.objects if objects)

        column = code.profile.events.index(INSTRUCTIONS)
        total = max(code.profile.total(INSTRUCTIONS), 1)
        functions: dict[Binary, FunctionShares] = defaultdict(dict)
        for function, costs in code.profile.self_costs.items():
            # Cachegrind names no objects. Its unnamed code may as well be an interpreter's.
            if function.object:
                candidates = [binary for binary in built if binary.path == function.object]
            elif names.fold(function.name) == names.UNNAMED:
                candidates = [binary for binary in built if built_every_program and binary.is_stripped]
            else:
                candidates = [binary for binary in built if function.name in binary.functions]
            if len(candidates) == 1:
                functions[candidates[0]][function] = costs[column] / total
        return functions

    def _share_unoptimised(self, binary: Binary, functions: FunctionShares) -> float:
        """Return the share of the work that the binary's costliest functions did in unoptimised code.

        Doubtful functions count only beside one that is surely unoptimised.
        """
        shares: dict[str, float] = defaultdict(float)
        for function, share in functions.items():
            symbol = function.name if function.name in binary.functions else names.fold(function.name)
            shares[symbol] += share
        costliest = sorted(shares, key=lambda name: shares[name], reverse=True)[:_MOST_DISASSEMBLED_NAMES]
        answers = {
            name: self._classify(binary, name)
            for name in costliest
            if shares[name] >= _LEAST_DISASSEMBLED_SHARE
        }
        if Unoptimised.SURELY not in answers.values():
            return 0
        return sum(shares[name] for name, answer in answers.items() if answer != Unoptimised.NO)


def _worth_reporting(shares_by_side: Mapping[str, dict[FlawedBinary, float]]) -> set[FlawedBinary]:
    """Return the flaws that touch much of a side's work. Each names its side if the other is free of it."""
    findings = set()
    for side, shares in shares_by_side.items():
        for flawed, share in shares.items():
            if share >= _LEAST_REPORTED_SHARE:
                least_share = min(other.get(flawed, 0) for other in shares_by_side.values())
                findings.add(flawed._replace(side=side) if least_share < _FLAW_FREE_SHARE else flawed)
    return findings


def _read_remarks(log: Path) -> list[compiler_remarks.Remark]:
    """Return what a build log says about vectorised loops. There is no log if nothing was built."""
    if not log.exists():
        return []
    with log.open("rb") as lines:
        return compiler_remarks.vectorised_loops(lines)


def _classify(binary: Binary, name: str) -> Unoptimised:
    """Tell whether the function of that name is unoptimised.

    Which of several functions of one name ran is unknown, so the best optimised of them gives the answer.
    """
    is_rust = binary.is_rust and "::" in name
    address_ranges = binary.functions.get(name, [])[:_MOST_FUNCTIONS_OF_ONE_NAME]
    return min(
        (
            machine_code.classify(binary.disassemble(addresses), is_rust=is_rust)
            for addresses in address_ranges
        ),
        default=Unoptimised.NO,
    )


def _share_without_lines(binary: Binary, functions: FunctionShares) -> float:
    """Return the share of the work that has no source lines because the binary was built without them."""
    files = {function.file for function in functions if function.file}
    # Beside code that has lines, code without them may be assembly, or a static library of the system's.
    # The scope leaves out Rust's standard library, which brings its own lines to every build.
    if any(map(ProjectCode("").has_file, files)):
        return 0
    if not files and (binary.has_debug_sections or not binary.sections):
        return 0  # Valgrind could not read the lines, and `-g` would not help.
    return sum(share for function, share in functions.items() if not function.file)
