"""Read the machine's own counters with `perf stat`.

That takes a run of its own, since counting costs time.
"""

import shutil
import tempfile
from pathlib import Path

from cgci.config import Case
from cgci.errors import CgciError
from cgci.formats.malformed import Malformed
from cgci.formats.profilers import perf_stat
from cgci.formats.streams import NumberedLines
from cgci.measure.benchmark_command import BenchmarkCommand
from cgci.measure.frameworks.framework import Invocation
from cgci.walltime.stopwatch import run_natively

_EVENTS = "instructions,cycles,cache-misses,branch-misses,context-switches,cpu-migrations,page-faults"
# Without the right to watch the kernel, perf adds `:u` to each name, and these can only read zero.
_ALWAYS_ZERO = ("context-switches:u", "cpu-migrations:u")


async def read_counters(command: BenchmarkCommand, cpus: set[int]) -> dict[str, int]:
    """Return the counters that this machine has, which is none where perf is missing or not allowed."""
    # A framework runs faster code more often, so its totals say nothing.
    if isinstance(command.benchmark, Case) or not (perf := shutil.which("perf")):
        return {}
    with tempfile.TemporaryDirectory(dir=command.session.scratch, ignore_cleanup_errors=True) as folder:
        file = Path(folder, "counters")
        wrapper = [str(Path(perf).absolute()), "stat", "-x,", "-e", _EVENTS, "-o", str(file), "--"]
        try:
            await run_natively(command, Invocation([]), Path(folder), cpus, wrapper)
            totals = perf_stat.parse(NumberedLines(file.read_bytes().splitlines()), detailed=False).totals()
        except (CgciError, Malformed):
            return {}
    return {event: count for event, count in totals.items() if event not in _ALWAYS_ZERO}
