"""What is kept about past commits, and the series read from it. docs/history.md describes the format."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from cgci.model.result import LARGEST_COUNT, Costs, Count, Revision, Stored, Verdict

EVENT = "Ir"  # the one that trends follow: the others also move with the layout of memory


class Versioned(Stored):
    schema_version: Literal[1] = Field(default=1, alias="schema")


class RecordedBenchmark(Stored):
    """One benchmark at one commit."""

    totals: Costs
    # From a comparison:
    base: Count | None = None  # instructions at the record's base, on the same machine
    verdict: Verdict | None = None
    spread: float | None = None  # percent
    # From a commit that was measured alone:
    definition: str | None = None  # a digest of all that bears on the count, apart from the commit

    @property
    def count(self) -> int:
        return self.totals.get(EVENT, 0)


class Record(Versioned):
    head: Revision
    base: Revision | None = None
    suite: str = ""  # keeps matrix jobs apart
    recorded: AwareDatetime
    environment: dict[str, str]
    benchmarks: dict[str, RecordedBenchmark]


class Breakdown(Stored):
    """One benchmark's instructions, by function."""

    costs: dict[str, Count]  # self cost of the dearest
    cutoff: Count  # no function that was left out costs more
    moved: dict[str, Annotated[int, Field(gt=-LARGEST_COUNT, lt=LARGEST_COUNT)]]  # since the record's base


class Breakdowns(Versioned):
    """Stored apart from its record, since a look-up has no use for it."""

    benchmarks: dict[str, Breakdown]


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    date: str = ""
    subject: str = ""


@dataclass(frozen=True, slots=True)
class CountChange:
    """Between two counts that were taken the same way."""

    before: int
    after: int
    verdict: Verdict | None = None
    spread: float = 0  # percent

    @property
    def percent(self) -> float:
        return 100 * (self.after - self.before) / self.before


@dataclass(frozen=True, slots=True)
class TrendPoint:
    commit: Commit
    record: Record
    entry: RecordedBenchmark
    change: CountChange | None = None  # None where nothing valid compares it with the step before
    against: Record | None = None  # where `change.before` is from, unless the record measured it itself
    broken_by: str = ""  # why its count cannot be set beside the one before
    echo: float | None = None  # percent between two measurements of its base in one environment
    level: float = 1  # its cost with the breaks taken out, where the series starts at 1


@dataclass(frozen=True, slots=True)
class Trend:
    """One benchmark's series, oldest first."""

    steps: list[TrendPoint]


@dataclass(frozen=True, slots=True)
class Move:
    function: str
    delta: int
    is_exact: bool = True  # or else the least it can be: one side is under its record's cutoff


@dataclass(frozen=True, slots=True)
class Overview:
    """What `cgci history show` draws."""

    commits: list[Commit]  # oldest first
    trends: dict[tuple[str, str], Trend]  # by suite and benchmark
    moves: dict[tuple[str, str, str], list[Move]]  # by those, and commit
    elsewhere: int  # recorded commits that are not in this line of history
