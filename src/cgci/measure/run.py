"""One run of a benchmark: the conditions that were asked for, and what came of them."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from cgci.measure.frameworks.framework import TimedSections
from cgci.measure.helpers import Preload
from cgci.measure.pinning import REAL_CLOCK, Observed, Pins
from cgci.measure.plan import RunPlan
from cgci.measure.valgrind.command import Tool
from cgci.measure.valgrind.images import Dump, Image
from cgci.model.metrics import RunKind
from cgci.model.profile import Profile
from cgci.process.supervised import Exit

# Valgrind is seldom slower than this, so a slowed timer fires no more often than a real one would.
_TIMER_STRETCH = 100


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """Says how to make one run."""

    label: str  # It starts the run's line in the progress display and the log, and affects nothing else.
    plan: RunPlan
    kind: RunKind
    seed: int = 0
    layout_seed: int | None = None  # It places the program, stack and heap. By default it is `seed`.
    call_graph: bool = False  # Callgrind records the cost of each instruction and of each call.
    system_events: bool = False  # Callgrind also counts system calls, their time, and atomic instructions.
    plain_strings: bool = False  # Routines that ignore alignment replace libc's string routines.
    whole_program: bool = False  # The benchmark's `function` and `valgrind-args` are ignored.
    clock_read_budget: int = 0
    timeout: float | None = None  # It replaces the benchmark's own.

    @property
    def tool(self) -> Tool | None:
        """Return the valgrind tool that counts the run, or None for a native run."""
        if self.kind is RunKind.UNCOUNTED:
            return None
        return Tool.CALLGRIND if self.call_graph else self.plan.method.tool

    @property
    def pins(self) -> Pins:
        return Pins(
            seed=self.seed,
            clock_step=self.plan.clock_step,
            read_budget=self.clock_read_budget,
            layout_seed=self.seed if self.layout_seed is None else self.layout_seed,
            timer_stretch=_TIMER_STRETCH if self.plan.method.slows_timers else 0,
        )


@dataclass(frozen=True, kw_only=True)
class Run:
    """A finished run. A native or abandoned one has an empty profile."""

    conditions: Conditions
    folder: Path
    exit: Exit
    observed: Observed
    stdout_digest: str
    output_tail: str
    images: list[Image]
    needs_callgrind: bool  # Cachegrind met something that it cannot count.
    is_cached: bool = False
    timed_sections: TimedSections | None = None  # Only a framework's case has them.
    profile: Profile = field(default_factory=lambda: Profile([]))
    totals: dict[str, int] = field(default_factory=dict)  # Each metric that it gives, by key.

    @property
    def dumps(self) -> list[Dump]:
        """Return the dumps that make up its profile. Of a case, those are the parts that were timed."""
        if self.timed_sections:
            return self.timed_sections.dumps
        return [dump for image in self.images for dump in image.dumps]

    @property
    def objects(self) -> set[str]:
        """Return the paths of all the programs and libraries that it loaded."""
        return {path for image in self.images for path in image.objects}

    @property
    def iterations(self) -> int | None:
        return self.timed_sections.iterations if self.timed_sections else None

    @property
    def is_abandoned(self) -> bool:
        """Return whether it was cut short, and must be made again under other conditions."""
        return self.needs_callgrind or self.observed.is_over_budget

    @property
    def is_pinned(self) -> bool:
        """Return whether every program had its clock and entropy pinned. A static one loads no library."""
        launched = [image for image in self.images if not image.is_forked]
        library = f"/{Preload.PIN.file_name}"
        return all(any(path.endswith(library) for path in image.objects) for image in launched)

    @property
    def repeats_under_its_seed(self) -> bool:
        """Return whether the same seed should give the same count again."""
        has_real_clock = self.conditions.plan.clock_step == REAL_CLOCK
        return self.is_pinned and not has_real_clock and not self.observed.uses_ids_or_threads

    @property
    def uses_randomness(self) -> bool:
        """Return whether it has a source of variation, whether or not that shows in its count.

        Pinned entropy is such a source: an edit that takes one more number changes all that follow.
        """
        return self.observed.uses_entropy or not self.repeats_under_its_seed

    @property
    def failed_processes(self) -> int:
        """Return how many of its processes failed or were stopped, although the run as a whole passed."""
        # Most failures are seen twice: by the process itself, and by its parent or else the supervisor.
        seen_from_outside = self.observed.failed_children + self.exit.failed_orphans
        return max(self.observed.failed_exits, seen_from_outside) + sum(
            image.was_stopped for image in self.images
        )

    def save_profile(self, file: Path) -> None:
        """Join its dumps in one file. The format allows many parts, and readers add them up."""
        with file.open("wb") as joined:
            for dump in self.dumps:
                with dump.file.open("rb") as part:
                    shutil.copyfileobj(part, joined)
