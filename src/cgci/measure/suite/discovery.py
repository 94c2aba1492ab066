"""Find the benchmarks of a built tree: resolve Cargo's commands, and list each framework's cases."""

import asyncio
import re
import shlex
from contextlib import suppress
from pathlib import Path

from cgci.config import Benchmark, Case, Config
from cgci.errors import CgciError, as_cgci_error
from cgci.measure.benchmark_command import BenchmarkCommand
from cgci.measure.frameworks import FRAMEWORKS
from cgci.measure.frameworks.framework import Framework
from cgci.measure.installed_copies import contains_any
from cgci.measure.session import Session, Tree
from cgci.measure.shell import names_a_file, words_of
from cgci.measure.suite import cargo

# By the name of each declared benchmark: what it expands to in one tree, or why that is unknown.
# A name may occur twice, which `names.clashes` finds.
Suite = dict[str, list[Benchmark] | CgciError]

_LIBTEST_SIGNATURE = b"RUST_TEST_THREADS"
_AS_WRITTEN = 'To count the command as it is, set `framework = "none"`.'


async def discover(session: Session, tree: Tree, config: Config) -> Suite:
    """Return what each declared benchmark expands to. An error in one does not affect the others."""
    cargo_builds = {
        declared.name: asyncio.create_task(cargo.programs_of(session, tree, declared, config.build_timeout))
        for declared in config.benchmarks
        if declared.framework != "none" and cargo.is_cargo(declared.run)
    }
    await asyncio.gather(*cargo_builds.values(), return_exceptions=True)

    async def expand(declared: Benchmark) -> list[Benchmark] | CgciError:
        try:
            programs = [declared]
            if cargo_build := cargo_builds.get(declared.name):
                programs = [program.as_benchmark(declared, tree) for program in cargo_build.result()]
            benchmarks = []
            for program in programs:
                benchmarks += await _cases(
                    BenchmarkCommand(session, tree, program, config.file_stem(declared))
                )
            _check_expansion(declared, benchmarks, tree)
        except Exception as error:
            return as_cgci_error(error)
        return benchmarks

    expansions = await asyncio.gather(*map(expand, config.benchmarks))
    return dict(zip((declared.name for declared in config.benchmarks), expansions, strict=True))


def _check_expansion(declared: Benchmark, benchmarks: list[Benchmark], tree: Tree) -> None:
    if not benchmarks:
        raise CgciError(
            f"`{declared.run}` has no benchmark to run.", f"Check its targets and its filter. {_AS_WRITTEN}"
        )
    if declared.iterations is None or any(isinstance(benchmark, Case) for benchmark in benchmarks):
        return
    # A missing program cannot show its framework. Running it gives the better error.
    program = _program_in(declared.run)
    if "/" not in program or names_a_file(tree.root / declared.cwd, program):
        raise CgciError(
            f"`iterations` is for a framework's cases, and `{declared.run}` has none.",
            "Remove it, and let the program repeat its own work. If a script hides the framework, name it in "
            "`framework`.",
        )


async def _cases(command: BenchmarkCommand) -> list[Benchmark]:
    """Return a benchmark for each case of a program. One that uses no framework is returned as it is."""
    benchmark = command.benchmark
    if benchmark.framework == "none":
        return [benchmark]
    words = words_of(benchmark.run) or []
    program = command.tree.root / benchmark.cwd / _program_in(benchmark.run)
    recognised = next((f for f in FRAMEWORKS.values() if contains_any(program, f.signatures)), None)
    framework = FRAMEWORKS[benchmark.framework] if benchmark.framework else recognised
    if framework is None:
        return [] if await _is_idle_test_runner(command, program, words) else [benchmark]
    if benchmark.function:
        raise CgciError(f"`function` cannot narrow a {framework.title} case.", f"Remove it. {_AS_WRITTEN}")
    run = shlex.join(framework.command_prefix(words)) if words and framework is recognised else benchmark.run
    names = await _case_names(command, framework)
    return [Case.of(benchmark, case=name, run=run, framework=framework.key) for name in names if name]


async def _is_idle_test_runner(command: BenchmarkCommand, program: Path, words: list[str]) -> bool:
    """Return whether a program holds only a crate's unit tests, which `cargo bench` starts to no effect."""
    is_test_runner = "--bench" in words and contains_any(program, [_LIBTEST_SIGNATURE])
    return is_test_runner and ": benchmark" not in await command.stdout_with(["--list"])


async def _case_names(command: BenchmarkCommand, framework: Framework) -> list[str]:
    try:
        return await framework.list_cases(command.benchmark.run, command.stdout_with)
    except CgciError as error:
        problem = f"Could not list its {framework.title} cases. {error.problem}"
        raise CgciError(problem, f"{error.remedy} {_AS_WRITTEN}", error.log) from None


def _program_in(command: str) -> str:
    """Return the program of a shell command's last part, since the arguments that cgci adds go there."""
    last = re.split(r"[|;\n]|&&", command.strip())[-1]
    with suppress(ValueError):
        return next((word for word in shlex.split(last) if not re.match(r"\w+=", word)), "")
    return ""
