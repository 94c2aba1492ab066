"""Find one side's benchmarks: resolve Cargo's commands, and list each framework's cases."""

import asyncio
import mmap
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from cgci.config import Benchmark, Case, Config
from cgci.errors import CgciError
from cgci.measure.frameworks import FRAMEWORKS
from cgci.measure.frameworks.framework import Framework
from cgci.measure.runner import Runner
from cgci.measure.suite import cargo
from cgci.measure.valgrind import words_of
from cgci.measure.workshop import Side, Workshop

# By the name that the configuration gives: what that comes to on one side, or why it comes to nothing.
Suite = dict[str, list[Benchmark] | CgciError]

_LIBTEST = b"RUST_TEST_THREADS"
_AS_WRITTEN = 'To count the command as it is, set `framework = "none"`.'


async def discover(workshop: Workshop, side: Side, config: Config) -> Suite:
    through_cargo = [b for b in config.benchmarks if b.framework != "none" and cargo.is_cargo(b.run)]
    builds = {
        benchmark.name: asyncio.create_task(cargo.launches(workshop, side, benchmark, config.build_timeout))
        for benchmark in through_cargo
    }
    await asyncio.gather(*builds.values(), return_exceptions=True)

    async def expand(benchmark: Benchmark) -> list[Benchmark] | CgciError:
        stem = config.file_stem(benchmark)
        try:
            if benchmark.name not in builds:
                found = await _cases(Runner(workshop, benchmark, stem, side))
            else:
                programs = [launch.benchmark(benchmark, side) for launch in builds[benchmark.name].result()]
                found = [case for one in programs for case in await _cases(Runner(workshop, one, stem, side))]
        except CgciError as error:
            return error
        return found or CgciError(
            f"`{benchmark.run}` has no benchmark to run.", f"Check its targets and its filter. {_AS_WRITTEN}"
        )

    expansions = await asyncio.gather(*map(expand, config.benchmarks))
    return {benchmark.name: found for benchmark, found in zip(config.benchmarks, expansions, strict=True)}


async def _cases(runner: Runner) -> list[Benchmark]:
    """A program that uses no framework is its own only case."""
    benchmark = runner.benchmark
    if benchmark.framework == "none":
        return [benchmark]
    words = words_of(benchmark.run) or []
    program = runner.side.tree / benchmark.cwd / _program_in(benchmark.run)
    recognised = next((f for f in FRAMEWORKS.values() if _holds(program, f.signatures)), None)
    framework = FRAMEWORKS[benchmark.framework] if benchmark.framework else recognised
    if framework is None:
        # `cargo bench` also starts each crate's unit tests, which then do nothing.
        is_test_runner = "--bench" in words and _holds(program, [_LIBTEST])
        return [] if is_test_runner and ": benchmark" not in await runner.ask(["--list"]) else [benchmark]
    if benchmark.function:
        raise CgciError(f"`function` cannot narrow a {framework.title} case.", f"Remove it. {_AS_WRITTEN}")
    run = shlex.join(framework.kept(words)) if words and framework is recognised else benchmark.run
    make = partial(Case.of, benchmark, run=run, framework=framework.key)
    return [make(case=name) for name in dict.fromkeys(await _listed(runner, framework)) if name]


async def _listed(runner: Runner, framework: Framework) -> list[str]:
    try:
        return await framework.cases(runner.benchmark.run, runner.ask)
    except CgciError as error:
        problem = f"Could not list its {framework.title} cases. {error.problem}"
        raise CgciError(problem, f"{error.remedy} {_AS_WRITTEN}", error.log) from None


def _program_in(command: str) -> str:
    """That of a shell's last command, since arguments that cgci adds go there."""
    last = re.split(r"[|;\n]|&&", command.strip())[-1]
    with suppress(ValueError):
        return next((word for word in shlex.split(last) if not re.match(r"\w+=", word)), "")
    return ""


def _holds(program: Path, signatures: Sequence[bytes]) -> bool:
    with suppress(OSError, ValueError):
        if program.is_file():
            with program.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
                return content[:4] == b"\x7fELF" and any(content.find(text) >= 0 for text in signatures)
    return False
