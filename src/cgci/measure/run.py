"""One run of a benchmark: the conditions that were asked for, and what came of them."""

import shutil
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from cgci.measure import diagnosis
from cgci.measure.frameworks.framework import TimedSections
from cgci.measure.pinning import Observed, Pins
from cgci.measure.valgrind import Dump, Image, Tool
from cgci.model.profile import Profile
from cgci.process.supervised import Exit


@dataclass(frozen=True)
class Conditions:
    purpose: str
    tool: Tool | None  # None runs the program natively
    simulate: bool = False  # caches and branches
    detailed: bool = False  # costs per instruction and per call
    pins: Pins = field(default_factory=Pins)
    plain_strings: bool = False
    is_survey: bool = False  # of the whole program, whatever the benchmark counts
    timeout: float | None = None

    @property
    def is_first(self) -> bool:
        return self.purpose in ("measure", "survey") and not self.pins.seed


@dataclass
class Run:
    conditions: Conditions
    exit: Exit
    observed: Observed
    stdout_digest: str
    images: list[Image]
    needs_callgrind: bool
    is_cached: bool = False
    laps: TimedSections | None = None  # of a framework's case
    profile: Profile = field(default_factory=lambda: Profile([]))

    @cached_property
    def totals(self) -> dict[str, int]:
        return self.profile.totals()

    @property
    def dumps(self) -> list[Dump]:
        """Those that count."""
        return self.laps.dumps if self.laps else [dump for image in self.images for dump in image.dumps]

    @property
    def iterations(self) -> int | None:
        return self.laps.iterations if self.laps else None

    @property
    def abandoned(self) -> bool:
        """It must be run again another way, and has no counts."""
        return self.needs_callgrind or self.observed.over_budget

    @property
    def pinned(self) -> bool:
        """Static programs load no preload."""
        launched = [image for image in self.images if not image.forked]
        return all(any(path.endswith("/cgci-pin.so") for path in image.objects) for image in launched)

    @property
    def casualties(self) -> int:
        """Processes that failed or were stopped, although the benchmark as a whole passed."""
        return self.observed.failed_exits + sum(map(diagnosis.was_stopped, self.images))

    def save_profile(self, file: Path) -> None:
        """The format allows many parts in a file, and readers add them up."""
        with file.open("wb") as joined:
            for dump in self.dumps:
                with dump.file.open("rb") as part:
                    shutil.copyfileobj(part, joined)
