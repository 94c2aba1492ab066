"""What cgci needs to know about a framework."""

import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cgci.measure.pinning import MOMENT_A_READ
from cgci.measure.valgrind import Dump

# Runs the program natively with these arguments added, and gives what it printed.
Ask = Callable[[Sequence[str]], Awaitable[str]]


@dataclass(frozen=True)
class IterationPlan:
    """How one side runs a case. The default is a single iteration."""

    iterations: int = 1  # aimed at, for each thread and repetition
    clock_jump_at: int = 1  # when laps.c ends the growth of the batches
    coarse: bool = False  # count the last batch whole, with the parts that the framework leaves untimed


@dataclass(frozen=True)
class TimedSections:
    """The parts of a run that the framework timed."""

    dumps: list[Dump]
    iterations: int  # 0 if the plan could not be kept to
    coarse: bool
    # For a run of one iteration: at which point to leap, for each number of iterations that can be had.
    jump_points: dict[int, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Invocation:
    arguments: list[str]
    env: dict[str, str] = field(default_factory=dict)
    valgrind_flags: list[str] = field(default_factory=list)


class Framework(ABC):
    key: str  # in cgci.toml
    title: str
    signatures: tuple[bytes, ...]  # a program that uses it holds one of these
    mark: re.Pattern[str]  # triggers a dump only in the program that runs a case

    @abstractmethod
    async def cases(self, command: str, ask: Ask) -> list[str]: ...

    def kept(self, words: list[str]) -> list[str]:
        """The words of the user's command that a single case's command begins with."""
        return words

    def clock_step(self, case: str) -> int:
        return MOMENT_A_READ

    @abstractmethod
    def counting(self, case: str, plan: IterationPlan, folder: Path) -> Invocation: ...

    @abstractmethod
    def timed_sections(self, dumps: list[Dump], plan: IterationPlan, folder: Path) -> TimedSections:
        """`dumps` are those of the program that ran the case, in order."""

    @abstractmethod
    def timing(self, case: str, folder: Path) -> Invocation:
        """For a native run, in which the framework keeps time itself."""

    @abstractmethod
    def seconds(self, folder: Path) -> float:
        """For an iteration, by the framework's report on such a run."""


def exactly(name: str) -> str:
    """A pattern for POSIX and for Rust, which both refuse most of what `re.escape` writes."""
    return "^" + re.sub(r"[.\[\\()*+?{|^$]", r"\\\g<0>", name) + "$"


def fixed_width(number: int) -> str:
    """The environment's size sets where the stack lies."""
    return f"{number:012d}"
