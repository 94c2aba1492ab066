"""The machine's own counters, from `perf stat`. They get a run of their own, since counting costs time."""

import shutil
import tempfile
from pathlib import Path

from cgci.config import Case
from cgci.errors import CgciError
from cgci.formats import perf_stat
from cgci.formats.malformed import Malformed
from cgci.formats.source import Text
from cgci.measure.frameworks.framework import Invocation
from cgci.measure.runner import Runner
from cgci.walltime.stopwatch import run_natively

_EVENTS = "instructions,cycles,cache-misses,branch-misses,context-switches,cpu-migrations,page-faults"
# Without the right to watch the kernel, perf adds `:u` to each name, and these can only read zero.
_BLIND = ("context-switches:u", "cpu-migrations:u")


async def read_counters(runner: Runner, cpus: set[int]) -> dict[str, int]:
    """Those that this machine has: none where perf is missing or not allowed."""
    # A framework runs faster code more often, so its totals say nothing.
    if isinstance(runner.benchmark, Case) or not (perf := shutil.which("perf")):
        return {}
    with tempfile.TemporaryDirectory(dir=runner.workshop.scratch, ignore_cleanup_errors=True) as folder:
        file = Path(folder, "counters")
        under = [str(Path(perf).absolute()), "stat", "-x,", "-e", _EVENTS, "-o", str(file), "--"]
        try:
            await run_natively(runner, Invocation([]), Path(folder), cpus, under)
            totals = perf_stat.parse(Text(file.read_bytes().splitlines()), detailed=False).totals()
        except (CgciError, Malformed):
            return {}
    return {event: count for event, count in totals.items() if event not in _BLIND}
