"""The seed, clock and memory layout of a run. preload/pin.c is the other half."""

import struct
from dataclasses import dataclass
from pathlib import Path

REAL_CLOCK = 0
MILLISECOND_A_READ = 1_000_003  # not round, so that the low digits move too
MOMENT_A_READ = 23  # about what a real read takes
SECOND_A_READ = 1000 * MILLISECOND_A_READ

_SETTINGS = struct.Struct("7q1024s1024s")


@dataclass(frozen=True)
class Pins:
    seed: int = 0
    clock_step: int = MILLISECOND_A_READ
    read_budget: int = 0  # none

    def write(self, file: Path, checkout: Path) -> None:
        heap_shift = 24 + self._shift(16)
        settings = self.seed, self.clock_step, self.read_budget, heap_shift
        file.write_bytes(_SETTINGS.pack(*settings, 0, 0, 0, (bytes(checkout) + b"/")[:1023], b""))

    @property
    def stack_padding(self) -> str:
        """The stack starts below the environment, so a longer variable moves it."""
        return "x" * self._shift(48)

    def _shift(self, stride: int) -> int:
        """Each seed lands as far as it can from those before it: in a page, and in a cache line."""
        sixteenths_of_a_page = int(f"{self.seed % 16:04b}"[::-1], 2)
        return 256 * sixteenths_of_a_page + stride * self.seed % 64


@dataclass(frozen=True)
class Observed:
    """What the preload saw, over all of a run's processes."""

    clock_reads: int
    over_budget: bool
    failed_exits: int
    borrowed_module: str


def observed(file: Path) -> Observed:
    *_, reads, over_budget, failed_exits, _, borrowed = _SETTINGS.unpack(file.read_bytes())
    return Observed(reads, bool(over_budget), failed_exits, borrowed.rstrip(b"\0").decode(errors="replace"))
