"""How a benchmark must be run to be counted rightly. verdict/calibrate.py works that out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Self

from cgci.measure.frameworks.framework import IterationPlan
from cgci.measure.pinning import MILLISECOND_STEP
from cgci.measure.valgrind.command import Tool


class ClockUse(IntEnum):
    """What a program does with the clock. Where revisions differ, the highest applies to all of them."""

    INCIDENTAL = 0  # It reads the clock, if at all, without its work depending on that.
    FREQUENT = 1  # It reads often, so its reads share out the time that it really takes.
    POLLS = 2  # It reads until a time comes, and may or may not work meanwhile.
    NEEDS_REAL_TIME = 3  # It fails under a pinned clock.
    SETS_WORK = 4  # It works for a set time, and so cannot be compared.


@dataclass(frozen=True)
class Method:
    """The choices that revisions must share for their counts to be comparable.

    Each default is the cheapest choice. Calibration starts from these, and only ever moves away from them.
    """

    tool: Tool = Tool.CACHEGRIND
    clock_use: ClockUse = ClockUse.INCIDENTAL
    clock_span: int = 0  # For a frequent reader, the nanoseconds that all its reads add up to.
    slows_timers: bool = False  # A thread that wakes on a timer waits longer while others work.
    # These two apply to a framework's case.
    target_iterations: int | None = None
    counts_whole_batch: bool = False  # The parts that the framework leaves untimed are counted too.

    @classmethod
    def common_to(cls, methods: Sequence[Self]) -> Self:
        """Return the cheapest method that suits every revision."""
        needs_callgrind = any(method.tool is Tool.CALLGRIND for method in methods)
        targets = [method.target_iterations for method in methods if method.target_iterations]
        clock_use = max(method.clock_use for method in methods)
        spans = [method.clock_span for method in methods if method.clock_use is clock_use]
        return cls(
            tool=Tool.CALLGRIND if needs_callgrind else Tool.CACHEGRIND,
            clock_use=clock_use,
            clock_span=max(spans),
            slows_timers=any(method.slows_timers for method in methods),
            target_iterations=min(targets, default=None),
            counts_whole_batch=any(method.counts_whole_batch for method in methods),
        )


@dataclass(frozen=True)
class RunPlan:
    """A method, with the details that apply it to one revision's program."""

    method: Method
    clock_step: int = MILLISECOND_STEP
    function_flags: tuple[str, ...] = ()  # They make callgrind count only inside the benchmark's `function`.
    iterations: IterationPlan = field(default_factory=IterationPlan)
