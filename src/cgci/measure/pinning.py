"""Give the preloaded library a run's seed and clock, and read back what it observed."""

import struct
from dataclasses import dataclass
from pathlib import Path

# How many nanoseconds pass each time the program reads the pinned clock.
REAL_CLOCK = 0  # The clock is not pinned.
MILLISECOND_STEP = 1_000_003  # It is not round, so that the low digits move too.
REALISTIC_STEP = 23  # A real read takes about this long.
SECOND_STEP = 1000 * MILLISECOND_STEP

# The three parts of `struct shared` in preload/shared.h.
_PATH_BYTES = 1024
_SETTINGS = struct.Struct("4q")
_OBSERVATIONS = struct.Struct("7q")
_PATHS = struct.Struct(f"{_PATH_BYTES}s{_PATH_BYTES}s")

_PAGE, _CACHE_LINE = 4096, 64
_SEED_BITS = 4  # The seeds take 2 ** 4 positions in a page.
_SMALLEST_ALLOCATION = 24
# From one seed to the next, the heap and the stack move by different amounts within a cache line.
_HEAP_STRIDE, _STACK_STRIDE = 16, 48


@dataclass(frozen=True)
class Pins:
    """What a run's entropy, clock and memory layout are fixed to."""

    seed: int = 0
    clock_step: int = MILLISECOND_STEP
    read_budget: int = 0  # Unless this is 0, a process that reads the clock so often ends the run.

    def write(self, file: Path, checkout: Path) -> dict[str, str]:
        """Write the file that the run's processes share, and return the variables that they need."""
        heap_shift = _SMALLEST_ALLOCATION + self._shift(_HEAP_STRIDE)
        settings = _SETTINGS.pack(self.seed, self.clock_step, self.read_budget, heap_shift)
        paths = _PATHS.pack((bytes(checkout) + b"/")[: _PATH_BYTES - 1], b"")
        file.write_bytes(settings + bytes(_OBSERVATIONS.size) + paths)
        # The stack starts below the environment, so a longer variable moves it.
        return {"CGCI_PIN": str(file), "CGCI_PADDING": "x" * self._shift(_STACK_STRIDE)}

    def _shift(self, stride: int) -> int:
        """Return an offset that is as far as it can be from those of the earlier seeds.

        Reversing the seed's bits gives 0, 1/2, 1/4, 3/4, 1/8 and so on of a page.
        """
        positions = 1 << _SEED_BITS
        position = int(f"{self.seed % positions:0{_SEED_BITS}b}"[::-1], 2)
        return position * _PAGE // positions + stride * self.seed % _CACHE_LINE


@dataclass(frozen=True, kw_only=True)
class Observed:
    """What the preloaded library saw, over all of a run's processes."""

    clock_reads: int
    is_over_budget: bool
    failed_exits: int  # Processes that saw themselves exit with a status other than 0.
    failed_children: int  # Processes whose parent saw that.
    uses_entropy: bool
    uses_ids_or_threads: bool  # No seed fixes a process id, or the order in which threads run.
    uses_real_time: bool  # It set a timer, let a wait run out, or asked what CPU time it had used.
    borrowed_module: str  # A Python module that it imported from the user's own checkout.


def read_observed(file: Path) -> Observed:
    """Return what a run's processes reported in the file that they shared."""
    content = file.read_bytes()
    reads, over_budget, exits, children, entropy, ids_or_threads, real_time = _OBSERVATIONS.unpack_from(
        content, _SETTINGS.size
    )
    _, borrowed_module = _PATHS.unpack_from(content, _SETTINGS.size + _OBSERVATIONS.size)
    return Observed(
        clock_reads=reads,
        is_over_budget=bool(over_budget),
        failed_exits=exits,
        failed_children=children,
        uses_entropy=bool(entropy),
        uses_ids_or_threads=bool(ids_or_threads),
        uses_real_time=bool(real_time),
        borrowed_module=borrowed_module.rstrip(b"\0").decode(errors="replace"),
    )
