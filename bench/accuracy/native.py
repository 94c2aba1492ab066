"""How long two builds really take, found without any of cgci's code."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

FASTEST_SHARE = 0.15  # A side's time is the one that this share of its runs beat.
_NO_OUTPUT = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]


@dataclass(frozen=True)
class Times:
    """The times of whole processes, in milliseconds."""

    base: float
    head: float

    @property
    def ratio(self) -> float:
        return self.head / self.base

    @property
    def factor(self) -> float:
        """Return how many times longer the slower side takes, whichever it is."""
        return max(self.ratio, 1 / self.ratio)


def times(base: Path, head: Path, rounds: int, *, cpu_time: bool = False) -> Times:
    """Return the times of the programs in two folders. Each goes first in turn, after a warm-up.

    For a program that only computes, CPU time is the same as wall time, less any wait for a core.
    """
    taken: dict[Path, list[float]] = {base: [], head: []}
    for number in range(rounds + 1):
        for built in (base, head) if number % 2 else (head, base):
            taken[built].append(_milliseconds(built / "program", cpu_time=cpu_time))
    # Other work only ever adds time, so a low rank ignores it. The very fastest run could be a lucky one.
    return Times(*(sorted(taken[built][1:])[int(rounds * FASTEST_SHARE)] for built in (base, head)))


def _milliseconds(program: Path, *, cpu_time: bool) -> float:
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(program, [program], {}, file_actions=_NO_OUTPUT), 0)
    elapsed = time.perf_counter() - start
    if status:
        raise SystemExit(f"{program} ended with status {os.waitstatus_to_exitcode(status)}.")
    return 1000 * (usage.ru_utime + usage.ru_stime if cpu_time else elapsed)
