"""The interface through which cgci lists, counts and times the cases of a benchmark framework.

A framework runs a case in ever larger *batches* of iterations, until one batch lasts long enough. Under cgci
the clock all but stands still, until preload/timed_sections.c makes it *jump*. The batch with the jump is
therefore the last, and choosing when to jump chooses the number of iterations.

A *timed section* lasts from a start of the framework's timer to its next stop. Callgrind writes a dump at
both ends, so the dumps between them hold exactly the work that the framework would have timed.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cgci.measure.pinning import REALISTIC_STEP
from cgci.measure.valgrind.images import Dump

# This runs the program natively with the given arguments added, and returns what it printed.
RunProgram = Callable[[Sequence[str]], Awaitable[str]]


@dataclass(frozen=True)
class IterationPlan:
    """Says how one side runs a case. The default is a single iteration."""

    iterations: int = 1  # the target, for each thread and repetition
    # The timed section (Google Benchmark) or clock read (Criterion) at which the clock jumps, from 1.
    clock_jump_at: int = 1
    whole_batch: bool = False  # whether to count the last batch whole, with the parts that are left untimed


@dataclass(frozen=True)
class TimedSections:
    """Holds the parts of a run that the framework timed, in its last batch."""

    dumps: list[Dump]
    iterations: int  # how many were run, or 0 if the plan could not be kept to
    whole_batch: bool  # whether the dumps also hold the untimed parts of the batch
    # This maps each number of iterations that can be had to the `clock_jump_at` that gives it.
    # It only means something for a run of one iteration.
    jump_points: dict[int, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Invocation:
    """Holds what must be added to the user's command in order to run one case."""

    arguments: list[str]
    env: dict[str, str] = field(default_factory=dict)
    valgrind_flags: list[str] = field(default_factory=list)


class Framework(ABC):
    """Knows one framework's command line, timer and report.

    In each method, `folder` is the run's own folder, where the framework is told to write its files.
    """

    key: str  # its name in cgci.toml
    title: str  # its name in messages
    signatures: tuple[bytes, ...]  # a program that uses the framework holds one of these strings
    mark: re.Pattern[str]  # matches a dump's trigger only in the program that runs a case
    clock_speed_of_brief_run = 1  # a framework that has no flag for a brief run is given a faster clock

    @abstractmethod
    async def list_cases(self, command: str, run_program: RunProgram) -> list[str]:
        """Return the names of the cases that `command` would run."""

    def command_prefix(self, words: list[str]) -> list[str]:
        """Return the words of the user's command that a single case's command begins with."""
        return words

    def clock_step(self, case: str) -> int:
        """Return the nanoseconds by which each read advances the pinned clock while `case` runs."""
        return REALISTIC_STEP

    @abstractmethod
    def counted_invocation(self, case: str, plan: IterationPlan, folder: Path) -> Invocation:
        """Return how to run `case` under callgrind, with the iterations that `plan` asks for."""

    @abstractmethod
    def timed_sections(self, dumps: list[Dump], plan: IterationPlan, folder: Path) -> TimedSections:
        """Pick out the dumps that hold the timed work of the last batch.

        `dumps` are those of the program that ran the case, in order. Each holds the work that was done
        between the previous dump's trigger and its own.
        """

    @abstractmethod
    def native_invocation(self, case: str, folder: Path, *, is_brief: bool = False) -> Invocation:
        """Return how to run `case` natively, with the framework keeping time itself."""

    @abstractmethod
    def seconds_per_iteration(self, folder: Path) -> float:
        """Return the time of one iteration, from the report that a native run left in `folder`."""


def exact_pattern(name: str) -> str:
    """Return a regular expression that matches only `name`.

    It suits both POSIX and Rust, which refuse most of the escapes that `re.escape` writes.
    """
    return "^" + re.sub(r"[.\[\\()*+?{|^$]", r"\\\g<0>", name) + "$"


def fixed_width(number: int) -> str:
    """Pad a variable's value with zeros, because the environment's size sets where the stack lies."""
    return f"{number:012d}"
