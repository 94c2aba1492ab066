"""The outcome of a comparison, as stored in result.json. docs/formats.md describes each field."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, computed_field, model_validator

from cgci.errors import CgciError
from cgci.model.events import INSTRUCTIONS
from cgci.model.timing import Timing

# A build can write this file, so every number in it has bounds.
LARGEST_COUNT = 2**80
Count = Annotated[int, Field(ge=0, lt=LARGEST_COUNT)]
Delta = Annotated[int, Field(gt=-LARGEST_COUNT, lt=LARGEST_COUNT)]
Costs = dict[str, Count]
MetricKey = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,29}$")]
Item = TypeVar("Item")

MOST_SHARDS = 256  # A workflow's matrix can have no more jobs.


class Verdict(StrEnum):
    """What a comparison concludes about a benchmark, the most pressing first.

    verdict/decide.py chooses it.
    """

    FAILED = "failed"
    REGRESSION = "regression"
    NOT_COMPARED = "not-compared"
    ACCEPTED = "accepted"
    IMPROVEMENT = "improvement"
    NOISY = "noisy"
    NEW = "new"
    REMOVED = "removed"
    UNCHANGED = "unchanged"
    SKIPPED = "skipped"


MOVED = (Verdict.REGRESSION, Verdict.ACCEPTED, Verdict.IMPROVEMENT)


class Outcome(StrEnum):
    """What the samples say about one metric. verdict/noise.py chooses it."""

    ROSE = "rose"  # It is confirmed to be past its limit, upwards.
    FELL = "fell"  # It is confirmed to be past its limit, downwards.
    WITHIN_LIMIT = "within-limit"
    CHANCE = "chance"  # A sample was past the limit, but the metric varies as much from seed to seed.
    LAYOUT = "layout"  # It is past the limit only because of where code or strings lie in memory.
    OVERCOUNTED = "overcounted"  # It is past the limit only because valgrind overstates `rep` instructions.
    SCATTERED = "scattered"  # The difference varies so far from seed to seed that nothing was learned.
    UNSETTLED = "unsettled"  # The samples do not say. Sampling ends so only if more could change nothing.

    @property
    def has_moved(self) -> bool:
        return self in (Outcome.ROSE, Outcome.FELL)


class Aside(StrEnum):
    """A part of a metric that was left out of its judgement, because it would mislead."""

    STRINGS = "strings"  # libc's string routines, whose change came from where their arguments lie.
    REPEATS = "repeats"  # What valgrind counts too much for `rep movs` and `rep stos`.
    LOADER = "loader"  # The dynamic loader, which diluted a change in the program's own work.


class Stored(BaseModel):
    """The base of everything that is written to a file as JSON."""

    model_config = ConfigDict(allow_inf_nan=False, populate_by_name=True)


class Revision(Stored):
    """A commit, which is dirty if the working tree's edits were added to it."""

    commit: str = Field(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?$")
    dirty: bool = False


class Shard(Stored):
    """One of several jobs that share a suite. The first has the index 1."""

    index: int
    count: int
    suite: list[str] = []  # The benchmarks of all the shards, in order.

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if not 1 <= self.index <= self.count <= MOST_SHARDS:
            raise ValueError("there is no such shard")
        return self

    @classmethod
    def parse(cls, text: str) -> Self:
        """Return the shard that is written as `I/N`."""
        match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
        try:
            return cls.model_validate(match and {"index": match[1], "count": match[2]})
        except ValidationError:
            raise ValueError(
                f"write I/N, such as 2/4, with I from 1 to N, and N up to {MOST_SHARDS}"
            ) from None

    def share(self, items: Sequence[Item]) -> list[Item]:
        """Return this shard's items. They are dealt in turn, because neighbours tend to take equally long."""
        return list(items[self.index - 1 :: self.count])

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"


@dataclass(slots=True)
class FunctionCosts:
    """A function's self cost on each side: zeros where it never ran, None where the side was not measured."""

    name: str
    file: str
    base: Costs | None
    head: Costs | None

    def delta(self, event: str) -> int:
        return (self.head or {}).get(event, 0) - (self.base or {}).get(event, 0)


class Share(Stored):
    """The part of a benchmark's change that belongs to one place in the source."""

    line: int | None = None  # The line is head's.
    delta: Delta
    base_calls: Count | None = None  # The calls are unknown where a copy is inlined.
    head_calls: Count | None = None


class Part(Share):
    """The part of a cause's change that lies in one callee, or in the cause's own code."""

    name: str  # It is empty for the cause's own code.


class Cause(Share):
    """A source function that is responsible for a change."""

    function: str
    file: str | None = None
    edited: bool = False
    through: str | None = None  # The changed macro or constant by which it was edited.
    reason: str = ""
    remedy: str | None = None
    parts: list[Part] = []


class Acceptance(Stored):
    """A `cgci-accept` line: how large a regression its author allows, and why."""

    ceiling: float  # In percent.
    reason: str


class MetricResult(Stored):
    """The finding on one metric of one benchmark."""

    metric: MetricKey
    outcome: Outcome
    base: Count  # The median over the samples.
    change: Delta  # The median over the samples, less what memory layout explains.
    allowance: Count  # The largest change that the limit allows.
    set_aside: list[Aside] = []  # `base` and `change` are without these.
    samples: Count
    spread: float | None = None  # In percent of base. It is unknown after one sample.
    causes: list[Cause] = []


class BenchmarkResult(Stored):
    """All that a comparison learned about one benchmark."""

    model_config = ConfigDict(frozen=True)

    name: str
    verdict: Verdict
    reason: str | None = Field(
        default=None, pattern=r"^[a-z-]{1,40}$"
    )  # A code for what decided the verdict.
    event: MetricKey = INSTRUCTIONS  # The leading metric, which `spread` is about.
    base: Costs | None = None
    head: Costs | None = None
    findings: list[MetricResult] = []
    error: str | None = None
    log: str | None = None
    iterations: Count | None = None  # Only a framework's case has them.
    output_changed: bool = False
    samples: int = Field(default=0, validation_alias="draws", serialization_alias="draws")
    spread: float | None = None  # In percent of base. It is unknown after one sample.
    varying: list[str] = []  # The functions behind the spread.
    excess: float | None = None  # The largest rise past a limit, in percent.
    acceptance: Acceptance | None = None
    notes: list[str] = []
    causes: list[Cause] = []  # They are those of the time, if the default check found its reason.
    functions: list[FunctionCosts] = []
    environment: dict[str, str] = {}  # In a merged result, this is its shard's.
    time: Timing | None = None
    counts_verdict: Verdict | None = None  # What the counts alone gave, where wall time overruled it.

    @property
    def counted(self) -> Verdict:
        """Return the verdict without regard to wall time. `event` and `functions` belong to it."""
        return self.counts_verdict or self.verdict

    def finding(self, metric: str) -> MetricResult | None:
        """Return the finding on a metric, if it was judged."""
        return next((finding for finding in self.findings if finding.metric == metric), None)


class Result(Stored):
    """A whole comparison, or one shard of it."""

    schema_version: Literal[1] = Field(default=1, alias="schema")
    base: Revision | None = None
    head: Revision | None = None
    environment: dict[str, str] = {}
    shard: Shard | None = None
    error: str | None = None  # What stopped the whole comparison.
    log: str | None = None
    notes: list[str] = []
    benchmarks: list[BenchmarkResult] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict:
        """Return the most pressing of the benchmarks' verdicts."""
        if self.is_idle:
            return Verdict.UNCHANGED
        if self.error is not None or not self.benchmarks:
            return Verdict.FAILED
        return next(verdict for verdict in Verdict if self.having(verdict))

    @property
    def is_idle(self) -> bool:
        """Return whether this is a shard for which no benchmark was left."""
        if self.error is not None or self.benchmarks or not self.shard:
            return False
        return 0 < len(self.shard.suite) < self.shard.index

    def having(self, *verdicts: Verdict) -> list[BenchmarkResult]:
        """Return the benchmarks that have one of these verdicts."""
        return [benchmark for benchmark in self.benchmarks if benchmark.verdict in verdicts]

    @classmethod
    def stopped_by(cls, error: CgciError, shard: Shard | None = None) -> Self:
        """Return a result that holds nothing but an error."""
        return cls(error=error.message, log=error.log or None, shard=shard)

    def to_json(self) -> str:
        return self.model_dump_json(by_alias=True) + "\n"

    @classmethod
    def from_json(cls, data: bytes) -> Self:
        try:
            return cls.model_validate_json(data)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the top level"
            raise CgciError(
                f"result.json is not a cgci result of schema 1: at {place}: {first['msg']}.",
                "Measure again, with the same release of cgci that reads it.",
            ) from None
