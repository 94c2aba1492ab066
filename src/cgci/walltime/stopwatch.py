"""Run one benchmark once, natively: no valgrind, no preload, and the real clock."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cgci.config import Case
from cgci.errors import CgciError
from cgci.measure import frameworks, harvest
from cgci.measure.frameworks.framework import Invocation
from cgci.measure.runner import Runner
from cgci.measure.valgrind import words_of
from cgci.model.timing import LEAST_SECONDS
from cgci.process.supervised import in_shell

_SOURCE = Path(__file__).with_name("stopwatch.c")


class NativeRun(NamedTuple):
    seconds: float
    peak_memory: int  # bytes


def usable_cpus(wanted: Sequence[int]) -> set[int]:
    """The kernel would drop the ones that are missing without a word."""
    allowed = os.sched_getaffinity(0)
    if missing := set(wanted) - allowed:
        raise CgciError(
            f"This machine offers no CPU {min(missing)}.",
            f"Choose `cpus` from {', '.join(map(str, sorted(allowed)))}, or leave it out.",
        )
    return set(wanted) or allowed


async def take_sample(runner: Runner, cpus: set[int]) -> NativeRun:
    with tempfile.TemporaryDirectory(dir=runner.workshop.scratch, ignore_cleanup_errors=True) as folder:
        case = runner.benchmark
        if not isinstance(case, Case):
            return await run_natively(runner, Invocation([]), Path(folder), cpus)
        # The framework chooses how long the process lasts, so only its own time for an iteration tells.
        framework = frameworks.of(case)
        sample = await run_natively(runner, framework.timing(case.case, Path(folder)), Path(folder), cpus)
        return sample._replace(seconds=max(framework.seconds(Path(folder)), LEAST_SECONDS))


async def run_natively(
    runner: Runner, added: Invocation, folder: Path, cpus: set[int], under: Sequence[str] = ()
) -> NativeRun:
    """What it printed is left in `folder`, as `stdout` and `stderr`. `under` is a tool that starts it."""
    benchmark, report = runner.benchmark, folder / "stopwatch"
    if not (stopwatch := runner.workshop.scratch / "cgci-stopwatch").exists():
        await runner.workshop.compile(_SOURCE, stopwatch)
    command = runner.command_with(added.arguments)
    words = words_of(command)
    timed = ["program", *words] if words else ["shell", *in_shell(f"kill -STOP $$; {command}")]
    done = await runner.launch([*under, str(stopwatch), str(report), *timed], added.env, folder, cpus=cpus)
    remedy = "It passed under valgrind, so look for a race, for use of the real clock, or for leftovers."
    if done.timed_out:
        remedy = "Look for a deadlock, or raise `timeout`. Processes left in the background must end too."
    elif report.exists():
        status, nanoseconds, kibibytes = map(int, report.read_text().split())
        if status == benchmark.exit_code:
            return NativeRun(nanoseconds / 1e9, kibibytes * 1024)
        done = replace(done, status=status)
    output = harvest.last_words(folder)
    with runner.log.open("a") as log:
        print(f"--- native: {done}", output, sep="\n", file=log)
    raise CgciError(f"`{benchmark.run}` {done}.", remedy, output)
