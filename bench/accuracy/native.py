"""How long two builds really take, found without any of cgci's code."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

_NO_OUTPUT = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]


@dataclass(frozen=True)
class Times:
    """Medians over the rounds. The times are of whole processes, in milliseconds."""

    base: float
    head: float
    ratio: float  # Head's time over base's in the same round, so that a drift of the machine cancels.

    @property
    def factor(self) -> float:
        """Return how many times longer the slower side takes, whichever it is."""
        return max(self.ratio, 1 / self.ratio)


def times(base: Path, head: Path, rounds: int) -> Times:
    """Return the times of the programs in two folders. Each goes first in turn, after a warm-up."""
    taken: dict[Path, list[float]] = {base: [], head: []}
    for number in range(rounds + 1):
        for built in (base, head) if number % 2 else (head, base):
            taken[built].append(_milliseconds(built / "program"))
    before, after = taken[base][1:], taken[head][1:]
    return Times(median(before), median(after), median(a / b for a, b in zip(after, before, strict=True)))


def _milliseconds(program: Path) -> float:
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(program, [program], {}, file_actions=_NO_OUTPUT), 0)
    elapsed = time.perf_counter() - start
    if status:
        raise SystemExit(f"{program} ended with status {os.waitstatus_to_exitcode(status)}.")
    return 1000 * elapsed
