"""Time one benchmark once, natively: no valgrind, no preload, and the real clock."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cgci.config import Case
from cgci.errors import CgciError, IncomparableError
from cgci.measure import frameworks, run_output
from cgci.measure.benchmark_command import BenchmarkCommand
from cgci.measure.frameworks.framework import Invocation
from cgci.measure.helpers import Preload
from cgci.measure.shell import words_of
from cgci.model.timing import LEAST_SECONDS
from cgci.process.supervised import in_shell

_SOURCE = Path(__file__).with_name("stopwatch.c")


class NativeRun(NamedTuple):
    """What one timed run took."""

    seconds: float
    peak_memory: int  # In bytes.
    cpu_seconds: float
    kernel_seconds: float
    page_faults: float
    queued_seconds: float = 0  # Its first thread was ready to run, and had no CPU.

    def without_queueing(self, cpus: int) -> "NativeRun":
        """Return the run as an idle machine would have had it.

        Its own threads still have to share the CPUs.
        """
        least = min(self.seconds, self.cpu_seconds / cpus)
        return self._replace(seconds=max(self.seconds - self.queued_seconds, least), queued_seconds=0)

    def scaled_to(self, seconds: float) -> "NativeRun":
        """Return the part of the run that lasted so long, taking its work to be evenly spread."""
        share = seconds / self.seconds
        return NativeRun(
            seconds,
            self.peak_memory,
            share * self.cpu_seconds,
            share * self.kernel_seconds,
            share * self.page_faults,
            share * self.queued_seconds,
        )


def usable_cpus(wanted: Sequence[int]) -> set[int]:
    """Return the CPUs to run on. A missing one is an error, since the kernel would drop it without a word."""
    allowed = os.sched_getaffinity(0)
    if missing := set(wanted) - allowed:
        raise IncomparableError(
            f"This machine offers no CPU {min(missing)}.",
            f"Choose `cpus` from {', '.join(map(str, sorted(allowed)))}, or leave it out.",
        )
    return set(wanted) or allowed


async def time_once(command: BenchmarkCommand, cpus: set[int], *, is_brief: bool = False) -> NativeRun:
    """Return the time of one run, or for a framework's case that of one iteration."""
    with tempfile.TemporaryDirectory(dir=command.session.scratch, ignore_cleanup_errors=True) as name:
        benchmark, folder = command.benchmark, Path(name)
        if not isinstance(benchmark, Case):
            return await run_natively(command, Invocation([]), folder, cpus)
        # The framework chooses how long the process lasts, so only its own time for an iteration tells.
        framework = frameworks.for_case(benchmark)
        added = (
            await brief_invocation(command, folder)
            if is_brief
            else framework.native_invocation(benchmark.case, folder)
        )
        run = await run_natively(command, added, folder, cpus)
        clock_speed = framework.clock_speed_of_brief_run if is_brief else 1
        return run.scaled_to(max(framework.seconds_per_iteration(folder) / clock_speed, LEAST_SECONDS))


async def brief_invocation(command: BenchmarkCommand, folder: Path) -> Invocation:
    """Return how to have a framework time a case in a few hundredths of a second."""
    case = command.benchmark
    assert isinstance(case, Case)
    framework = frameworks.for_case(case)
    added = framework.native_invocation(case.case, folder, is_brief=True)
    if framework.clock_speed_of_brief_run == 1:
        return added
    preload = f"{await command.session.helpers.library(Preload.FAST_CLOCK)}:{case.env.get('LD_PRELOAD', '')}"
    clock = {"LD_PRELOAD": preload, "CGCI_CLOCK_SPEED": str(framework.clock_speed_of_brief_run)}
    return replace(added, env=added.env | clock)


async def run_natively(
    command: BenchmarkCommand, added: Invocation, folder: Path, cpus: set[int], wrapper: Sequence[str] = ()
) -> NativeRun:
    """Run a benchmark under the stopwatch, and leave its output in `folder`.

    `wrapper` may start them both.
    """
    benchmark, report = command.benchmark, folder / "stopwatch"
    stopwatch = await command.session.helpers.program(_SOURCE)
    script = command.with_arguments(added.arguments)
    words = words_of(script)
    # A shell stops itself once it is up, and only then does the stopwatch start.
    timed = ["program", *words] if words else ["shell", *in_shell(f"kill -STOP $$; {script}")]
    done = await command.start([*wrapper, str(stopwatch), str(report), *timed], added.env, folder, cpus=cpus)
    remedy = "It passed under valgrind, so look for a race, for use of the real clock, or for leftovers."
    if done.timed_out:
        remedy = "Look for a deadlock, or raise `timeout`. Processes left in the background must end too."
    elif report.exists():
        status, nanoseconds, kibibytes, user, kernel, faults, queued = map(int, report.read_text().split())
        if status == benchmark.exit_code:
            return NativeRun(
                nanoseconds / 1e9, kibibytes * 1024, (user + kernel) / 1e6, kernel / 1e6, faults, queued / 1e9
            )
        done = replace(done, status=status)
    output = run_output.output_tail(folder)
    command.write_log(f"native: {done}", output)
    raise CgciError(f"`{benchmark.run}` {done}.", remedy, output)
