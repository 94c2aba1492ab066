"""Give the preloaded library a run's seed and clock, and read back what it observed."""

import struct
from dataclasses import dataclass
from pathlib import Path

from cgci.build.toolchain import pinned_date

# How many nanoseconds pass each time the program reads the pinned clock.
REAL_CLOCK = 0  # The clock is not pinned.
MILLISECOND_STEP = 1_000_003  # It is not round, so that the low digits move too.
REALISTIC_STEP = 23  # A real read takes about this long.
SECOND_STEP = 1000 * MILLISECOND_STEP

# The folder, beside the shared file, in which each process keeps its state while the run lasts.
PROCESS_FOLDER = "processes"

# The four parts of `struct shared` in preload/shared.h.
_PATH_BYTES, _MOST_PAUSES = 1024, 256
_SETTINGS = struct.Struct("8q")
_OBSERVATIONS = struct.Struct("8q")
_PATHS = struct.Struct(f"{_PATH_BYTES}s" * 3)
_PAUSES = struct.Struct(f"q{2 * _MOST_PAUSES}q")

_PAGE, _CACHE_LINE = 4096, 64
_SEED_BITS = 4  # The seeds take 2 ** 4 positions in a page.
_SMALLEST_ALLOCATION = 24
# From one seed to the next, the heap and the stack move by different amounts within a cache line.
_HEAP_STRIDE, _STACK_STRIDE = 16, 48
# Valgrind maps files from this address up. The stride is an odd number of the largest pages that Linux uses.
_LOWEST_MAPPING, _MAPPING_STRIDE, _MAPPING_POSITIONS = 0x4000000, 37 * 2**16, 256


@dataclass(frozen=True)
class Pins:
    """What a run's entropy, clock and memory layout are fixed to."""

    seed: int = 0
    clock_step: int = MILLISECOND_STEP
    read_budget: int = 0  # Unless this is 0, a process that reads the clock so often ends the run.
    layout_seed: int = 0
    timer_stretch: int = 0  # Unless this is 0, a wait beside busy threads lasts so many times as long.

    @property
    def lowest_mapping(self) -> int:
        """Return the address from which valgrind should place libraries, and a program that is moved."""
        return _LOWEST_MAPPING + self.layout_seed % _MAPPING_POSITIONS * _MAPPING_STRIDE

    def write(self, file: Path, checkout: Path) -> dict[str, str]:
        """Write the file that the run's processes share, and return the variables that they need."""
        processes = file.with_name(PROCESS_FOLDER)
        processes.mkdir()
        settings = _SETTINGS.pack(
            self.seed,
            self.clock_step,
            self.read_budget,
            int(pinned_date().timestamp()) * 10**9,
            processes.stat().st_mtime_ns,  # The clock that dates files lags behind the one that Python reads.
            self.layout_seed,
            _SMALLEST_ALLOCATION + self._shift(_HEAP_STRIDE),
            self.timer_stretch,
        )
        folders = [(bytes(folder) + b"/")[: _PATH_BYTES - 1] for folder in (checkout, processes)]
        file.write_bytes(
            settings + bytes(_OBSERVATIONS.size) + _PATHS.pack(*folders, b"") + bytes(_PAUSES.size)
        )
        # The stack starts below the environment, so a longer variable moves it.
        return {"CGCI_PIN": str(file), "CGCI_PADDING": "x" * self._shift(_STACK_STRIDE)}

    def _shift(self, stride: int) -> int:
        """Return an offset that is as far as it can be from those of the earlier seeds.

        Reversing the seed's bits gives 0, 1/2, 1/4, 3/4, 1/8 and so on of a page.
        """
        positions = 1 << _SEED_BITS
        position = int(f"{self.layout_seed % positions:0{_SEED_BITS}b}"[::-1], 2)
        return position * _PAGE // positions + stride * self.layout_seed % _CACHE_LINE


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
    timer_ticks: int  # Waits that ran out while other threads were busy.
    borrowed_module: str  # A Python module that it imported from the user's own checkout.


def read_observed(file: Path) -> Observed:
    """Return what a run's processes reported in the file that they shared."""
    content = file.read_bytes()
    reads, over_budget, exits, children, entropy, ids_or_threads, real_time, ticks = (
        _OBSERVATIONS.unpack_from(content, _SETTINGS.size)
    )
    *_, borrowed_module = _PATHS.unpack_from(content, _SETTINGS.size + _OBSERVATIONS.size)
    return Observed(
        clock_reads=reads,
        is_over_budget=bool(over_budget),
        failed_exits=exits,
        failed_children=children,
        uses_entropy=bool(entropy),
        uses_ids_or_threads=bool(ids_or_threads),
        uses_real_time=bool(real_time),
        timer_ticks=ticks,
        borrowed_module=borrowed_module.rstrip(b"\0").decode(errors="replace"),
    )
