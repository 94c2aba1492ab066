"""Why a benchmark's two sides were not compared. `decide` turns each reason into a verdict."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

from cgci.errors import CgciError, IncomparableError, SkippedError, UnexpectedError, as_cgci_error


class RefusalCode(StrEnum):
    """The kinds of refusal. Each is also a value of `reason` in result.json."""

    # Something failed.
    RUN_FAILED = "run-failed"  # The build or a run failed, as `cgci.measure` found.
    PROCESS_FAILED = "process-failed"  # The run passed, but one of its processes gave up.
    GAVE_UP = "gave-up"  # The run passed, but it printed an error and did little.
    UNEXPECTED_ERROR = "unexpected-error"  # cgci itself failed.
    # It runs, but its counts would say nothing about its speed.
    CLOCK_DRIVEN = "clock-driven"
    KEEPS_STATE = "keeps-state"
    ITERATIONS_DIFFER = "iterations-differ"
    UNMEASURABLE = "unmeasurable"  # A case's timed part cannot be isolated, or a CPU to time on is missing.
    CHANGE_NOT_RUN = "change-not-run"  # Almost none of the project's code ran, or a copy ran in its place.
    # There is nothing to compare.
    SKIPPED = "skipped"
    ONLY_IN_HEAD = "only-in-head"
    ONLY_IN_BASE = "only-in-base"


_CODES_OF_ERRORS: dict[type[CgciError], RefusalCode] = {
    IncomparableError: RefusalCode.UNMEASURABLE,
    SkippedError: RefusalCode.SKIPPED,
    UnexpectedError: RefusalCode.UNEXPECTED_ERROR,
}


@dataclass(frozen=True)
class Refusal:
    """A reason not to compare, with the message for the user."""

    code: RefusalCode
    error: CgciError | None = None  # A benchmark that only one side has needs no message.
    is_base: bool = False  # It is base's fault, and not head's.

    @classmethod
    def of(cls, exception: Exception) -> "Refusal":
        """Return the refusal that any exception stands for."""
        if isinstance(exception, RefusedError):
            return exception.refusal
        error = as_cgci_error(exception)
        return cls(_CODES_OF_ERRORS.get(type(error), RefusalCode.RUN_FAILED), error)

    def on_base(self) -> Self:
        """Return the same refusal, marked as base's."""
        if self.code is RefusalCode.ITERATIONS_DIFFER:
            return self  # It is about both sides.
        error = self.error
        if error and self.code is not RefusalCode.SKIPPED:
            error = error.prefixed("On base, ")
        return replace(self, error=error, is_base=True)


class RefusedError(Exception):
    """Carries a refusal out of a step that otherwise returns a run."""

    def __init__(self, refusal: Refusal) -> None:
        super().__init__(refusal.code)
        self.refusal = refusal


CLOCK_DRIVEN = Refusal(
    RefusalCode.CLOCK_DRIVEN,
    CgciError(
        "The amount of work is set by the clock, so the count would not show a change in speed.",
        "Run a fixed number of iterations. For Google Benchmark or Criterion, name the `framework`; "
        "for nanobench, set `epochIterations(N)`; otherwise, call the code in a plain loop.",
    ),
)
