"""Look at what the builds left: their logs, and whether costly code is optimised and has lines."""

import threading
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cgci.build.binaries import machine_code, provenance
from cgci.build.binaries.build_flaws import Builder, Flaw, FlawedBinary
from cgci.build.binaries.compiler_output import CompilerOutput
from cgci.build.binaries.elf import Binary
from cgci.build.binaries.machine_code import Unoptimised
from cgci.formats import remarks
from cgci.model.profile import Function, Profile
from cgci.model.source import Codebase
from cgci.profiles import names
from cgci.profiles.scope import Scope

_REAL_SHARE = 0.15  # of a benchmark's instructions
_TRACE = 0.01  # with more than this, a side is not free of a flaw
_DUST = 0.001
_MOST_READ = 16  # functions of a binary, for each benchmark
_MOST_NAMESAKES = 3

Shares = dict[Function, float]


class ExecutedCode(NamedTuple):
    """What one side of a benchmark ran."""

    codebase: Codebase
    profile: Profile
    objects: list[list[str]]  # for each program that it started: that program, then its libraries


class Inspector:
    """Reads each log, binary and function once, however many benchmarks need it."""

    def __init__(self) -> None:
        self.findings: set[FlawedBinary] = set()
        self._binary = cache(Binary)
        self._judge = cache(_judge)
        self._remarks = cache(_remarks)
        self._is_own = cache(provenance.is_built_by)
        self._lock = threading.Lock()  # benchmarks finish in threads

    def compiler_output(self, log: Path) -> CompilerOutput:
        with self._lock:
            return CompilerOutput(self._remarks(log), lambda path, span: self._binary(path).disassemble(span))

    def inspect(self, sides: Mapping[str, ExecutedCode], started: float) -> set[Flaw]:
        """Add one benchmark's findings, and return their flaws. The builds began after `started`."""
        with self._lock:
            shares = {name: self._shares(side, started) for name, side in sides.items()}
            findings = {
                FlawedBinary(*key, side=name * any(other.get(key, 0) < _TRACE for other in shares.values()))
                for name, own in shares.items()
                for key, share in own.items()
                if share >= _REAL_SHARE
            }
            self.findings |= findings
        return {finding.flaw for finding in findings}

    def _shares(self, run: ExecutedCode, started: float) -> dict[tuple[str, Builder, Flaw], float]:
        shares: dict[tuple[str, Builder, Flaw], float] = defaultdict(float)
        for binary, functions in self._functions(run, started).items():
            builder = provenance.builder_of(
                Path(binary.path), Path(run.codebase.root), is_rust=_is_rust(binary)
            )
            name = names.object_name(binary.path)
            shares[name, builder, Flaw.UNOPTIMISED] += self._unoptimised(binary, functions)
            lack = Flaw.STRIPPED if _is_stripped(binary) else Flaw.NO_DEBUG_INFO
            shares[name, builder, lack] += _without_lines(binary, functions)
        return shares

    def _functions(self, run: ExecutedCode, started: float) -> dict[Binary, Shares]:
        loaded = {path for objects in run.objects for path in objects}
        own = [
            self._binary(path) for path in sorted(loaded) if self._is_own(run.codebase, Path(path), started)
        ]
        programs = {path for objects in run.objects for path in objects[:1]}
        runs_only_its_own = programs <= {binary.path for binary in own}
        column, total = run.profile.events.index("Ir"), max(run.profile.total("Ir"), 1)
        functions: dict[Binary, Shares] = defaultdict(dict)
        for function, costs in run.profile.self_costs.items():
            # Cachegrind names no objects. Its unnamed code may as well be an interpreter's.
            if function.object:
                holders = [binary for binary in own if binary.path == function.object]
            elif names.fold(function.name) == names.UNNAMED:
                holders = [binary for binary in own if runs_only_its_own and _is_stripped(binary)]
            else:
                holders = [binary for binary in own if function.name in binary.functions]
            if len(holders) == 1:
                functions[holders[0]][function] = costs[column] / total
        return functions

    def _unoptimised(self, binary: Binary, functions: Shares) -> float:
        by_name: dict[str, float] = defaultdict(float)
        for function, share in functions.items():
            by_name[function.name if function.name in binary.functions else names.fold(function.name)] += (
                share
            )
        costliest = sorted(by_name, key=by_name.__getitem__, reverse=True)[:_MOST_READ]
        judged = {name: self._judge(binary, name) for name in costliest if by_name[name] >= _DUST}
        if Unoptimised.SURELY not in judged.values():
            return 0
        return sum(by_name[name] for name, answer in judged.items() if answer != Unoptimised.NO)


def _remarks(log: Path) -> list[remarks.Remark]:
    if not log.exists():  # nothing was built
        return []
    with log.open("rb") as lines:
        return remarks.vectorised_loops(lines)


def _judge(binary: Binary, name: str) -> Unoptimised:
    """Which of several functions of one name ran is unknown, so the best of them answers."""
    is_rust = _is_rust(binary) and "::" in name
    return min(
        (
            machine_code.judge(binary.disassemble(span), is_rust=is_rust)
            for span in binary.functions.get(name, [])[:_MOST_NAMESAKES]
        ),
        default=Unoptimised.NO,
    )


def _without_lines(binary: Binary, functions: Shares) -> float:
    """Beside code that has lines, code without them may be assembly, or a static library of the system's."""
    files = {function.file for function in functions if function.file}
    if any(map(Scope("").has_file, files)):  # Rust's standard library brings its own, which do not count
        return 0
    if not files and (binary.has_debug_sections or not binary.sections):
        return 0  # valgrind could not read them, and `-g` is no cure
    return sum(share for function, share in functions.items() if not function.file)


def _is_rust(binary: Binary) -> bool:
    return "rust_eh_personality" in binary.functions or "std::rt::lang_start_internal" in binary.functions


def _is_stripped(binary: Binary) -> bool:
    return ".symtab" not in binary.sections
