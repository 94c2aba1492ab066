"""Define what is stored about past commits, and the series that are read from it.

The fields of the `Stored` classes are a file format, which docs/history.md describes.
"""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from pydantic import AwareDatetime, Field

from cgci.model.events import INSTRUCTIONS
from cgci.model.result import LARGEST_COUNT, Costs, Count, Revision, Stored, Verdict

# Trends follow this event alone, because the others also move with the layout of memory.
EVENT = INSTRUCTIONS


class Versioned(Stored):
    """Starts a history file with the version of its format."""

    schema_version: Literal[1] = Field(default=1, alias="schema")


class RecordedBenchmark(Stored):
    """Holds one benchmark's totals at one commit."""

    totals: Costs
    # Only a comparison gives these.
    base: Count | None = None  # instructions at the record's base, on the same machine
    verdict: Verdict | None = None
    spread: float | None = None  # percent
    # Only a commit that was measured alone has this digest of all else that bears on the count.
    definition: str | None = None

    @property
    def count(self) -> int:
        """Return the instructions at this commit, or 0 if none were counted."""
        return self.totals.get(EVENT, 0)


class Record(Versioned):
    """Holds the totals of a suite's benchmarks at the commit `head`, in one environment."""

    head: Revision
    base: Revision | None = None
    suite: str = ""  # This keeps matrix jobs apart.
    recorded: AwareDatetime
    environment: dict[str, str]
    benchmarks: dict[str, RecordedBenchmark]
    # Only a commit that was measured alone has these. For each header, library or input from outside the
    # repository, a digest of its path leads to one of its content.
    dependencies: dict[str, str] | None = None


class Breakdown(Stored):
    """Holds one benchmark's instructions, by function."""

    costs: dict[str, Count]  # self cost of the most expensive functions
    cutoff: Count  # No function that was left out costs more.
    moved: dict[str, Annotated[int, Field(gt=-LARGEST_COUNT, lt=LARGEST_COUNT)]]  # since the record's base


class Breakdowns(Versioned):
    """Holds a record's costs by function, in a file of their own because reading a trend needs none."""

    benchmarks: dict[str, Breakdown]


@dataclass(frozen=True, slots=True)
class Commit:
    """Describes a commit as `git log` does."""

    id: str
    date: str = ""
    subject: str = ""


@dataclass(frozen=True, slots=True)
class CountChange:
    """Holds two instruction counts that were taken the same way, and so can be compared."""

    before: int
    after: int
    verdict: Verdict | None = None
    spread: float = 0  # percent

    @property
    def percent(self) -> float:
        """Return the change as a percentage of `before`."""
        return 100 * (self.after - self.before) / self.before


@dataclass(frozen=True, slots=True)
class TrendPoint:
    """Holds one benchmark at one commit, and how it relates to the point before."""

    commit: Commit
    record: Record
    benchmark: RecordedBenchmark
    # This is None where nothing valid compares the point with the one before.
    change: CountChange | None = None
    # `change.before` comes from this record. It is None if the point's own record measured its base.
    compared_with: Record | None = None
    # This says why the point's count cannot be compared with the one before, if it cannot.
    break_reason: str = ""
    # A commit may be measured twice in one environment: as the previous point, and as this one's base.
    # This is the difference between those two counts, in percent.
    repeat_error: float | None = None
    # This is the cost as a multiple of the first point's, without the jumps at breaks.
    relative_cost: float = 1


@dataclass(frozen=True, slots=True)
class Trend:
    """Holds one benchmark's series of points, oldest first."""

    points: list[TrendPoint]


class TrendKey(NamedTuple):
    """Names a series. The same benchmark has a series of its own in each suite."""

    suite: str
    benchmark: str


@dataclass(frozen=True, slots=True)
class SelfCostChange:
    """Holds the change in one function's own instructions at one commit."""

    function: str
    delta: int
    # If one side is under its record's cutoff, `delta` is only the least that the change can be.
    is_exact: bool = True


@dataclass(frozen=True, slots=True)
class Overview:
    """Holds all that `cgci history show` prints."""

    commits: list[Commit]  # oldest first
    trends: dict[TrendKey, Trend]
    function_changes: dict[tuple[TrendKey, str], list[SelfCostChange]]  # by series and commit id
    commits_left_out: int  # the number of recorded commits that are not among the first parents followed
