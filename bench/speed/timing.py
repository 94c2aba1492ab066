"""Time a shell script, and set two timings side by side."""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

CGCI = f"{shlex.quote(sys.executable)} -m cgci"
REPEATS = int(os.environ.get("REPEATS", 3))
HEADER = "| Work | Baseline | cgci | Wall time | CPU time | Target |\n|---|--:|--:|--:|--:|---|"


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    memory: float = 0  # the peak, in bytes, of all its processes together

    def __add__(self, later: "Cost") -> "Cost":
        return Cost(self.wall + later.wall, self.cpu + later.cpu, max(self.memory, later.memory))


@dataclass(frozen=True)
class Row:
    work: str
    baseline: Cost | None
    ours: Cost
    target: str = ""

    def __str__(self) -> str:
        def shown(cost: Cost) -> str:
            return f"{cost.wall:.1f} s" + (f", {cost.memory / 1e6:.0f} MB" if cost.memory else "")

        cells = ["", shown(self.ours), "", f"{self.ours.cpu:.1f} s"]
        if base := self.baseline:
            ratios = f"{base.wall / self.ours.wall:.2f}×", f"{base.cpu / self.ours.cpu:.2f}×"
            cells = [shown(base), shown(self.ours), *ratios]
        return f"| {' | '.join([self.work, *cells, self.target])} |"


def timed(script: str, folder: Path, *, memory: bool = False) -> Cost:
    peak, finished = 0, Event()

    def watch() -> None:
        nonlocal peak
        while not finished.wait(0.1):
            peak = max(peak, _memory_under(process.pid))

    with tempfile.TemporaryFile() as errors:
        started = time.monotonic()
        process = subprocess.Popen(
            ["bash", "-ec", script], cwd=folder, stdout=subprocess.DEVNULL, stderr=errors
        )
        if memory:
            Thread(target=watch, daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - started
        finished.set()
        if status:
            errors.seek(0)
            sys.exit(f"{script}\nfailed:\n{errors.read().decode(errors='replace')[-3000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, peak)


def median(measure: Callable[[], Cost], repeats: int = REPEATS) -> Cost:
    return median_of([measure() for _ in range(repeats)])


def median_of(costs: Sequence[Cost]) -> Cost:
    return Cost(*(statistics.median(getattr(c, part) for c in costs) for part in ("wall", "cpu", "memory")))


def _memory_under(pid: int) -> int:
    """Proportional sizes, so that pages which processes share are counted once."""
    with suppress(OSError, StopIteration):
        sizes = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        own = 1024 * int(next(line for line in sizes if line.startswith("Pss:")).split()[1])
        children = " ".join(file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children"))
        return own + sum(_memory_under(int(child)) for child in children.split())
    return 0
