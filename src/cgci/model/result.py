"""The outcome of a comparison, as stored in result.json. docs/formats.md describes each field."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, computed_field, model_validator

from cgci.errors import CgciError
from cgci.model.timing import Timing

LARGEST_COUNT = 2**80
Count = Annotated[int, Field(ge=0, lt=LARGEST_COUNT)]
Costs = dict[str, Count]
Item = TypeVar("Item")

MOST_SHARDS = 256  # a matrix has no more jobs


class Verdict(StrEnum):
    """Most pressing first."""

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


class Stored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, populate_by_name=True)


class Revision(Stored):
    commit: str = Field(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?$")
    dirty: bool = False


class Shard(Stored):
    index: int
    count: int
    suite: list[str] = []  # the benchmarks of all the shards, in order

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if not 1 <= self.index <= self.count <= MOST_SHARDS:
            raise ValueError("there is no such shard")
        return self

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
        try:
            return cls.model_validate(found and {"index": found[1], "count": found[2]})
        except ValidationError:
            raise ValueError(
                f"write I/N, such as 2/4, with I from 1 to N, and N up to {MOST_SHARDS}"
            ) from None

    def share(self, items: Sequence[Item]) -> list[Item]:
        """Dealt in turn, because neighbours tend to take equally long."""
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
    line: int | None = None  # in head
    delta: int = Field(gt=-LARGEST_COUNT, lt=LARGEST_COUNT)
    base_calls: Count | None = None  # unknown where a copy is inlined
    head_calls: Count | None = None


class Part(Share):
    name: str  # what the cause calls, or empty for its own code


class Cause(Share):
    function: str
    file: str | None = None
    edited: bool = False
    through: str | None = None  # the changed macro or constant by which it was edited
    reason: str = ""
    remedy: str | None = None
    parts: list[Part] = []


class Acceptance(Stored):
    ceiling: float  # percent
    reason: str


class BenchmarkResult(Stored):
    name: str
    verdict: Verdict
    event: str = Field(default="Ir", pattern=r"^[A-Za-z0-9]{1,20}$")  # that the counts were judged by
    base: Costs | None = None
    head: Costs | None = None
    error: str | None = None
    log: str | None = None
    iterations: Count | None = None  # of a framework's case
    output_changed: bool = False
    draws: int = 0
    spread: float | None = None  # percent of the base; unknown after one draw
    varying: list[str] = []  # the functions behind the spread
    excess: float | None = None  # the largest rise past a limit, in percent
    acceptance: Acceptance | None = None
    notes: list[str] = []
    causes: list[Cause] = []
    functions: list[FunctionCosts] = []
    environment: dict[str, str] = {}  # its shard's, in a merged result
    time: Timing | None = None
    counts_verdict: Verdict | None = None  # where the native pass overruled it

    @property
    def counted(self) -> Verdict:
        """The verdict that `event`, `causes` and `functions` belong to."""
        return self.counts_verdict or self.verdict

    def overrule(self, verdict: Verdict) -> None:
        if verdict != self.verdict:
            self.counts_verdict, self.verdict = self.verdict, verdict


class Result(Stored):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    base: Revision | None = None
    head: Revision | None = None
    environment: dict[str, str] = {}
    shard: Shard | None = None
    error: str | None = None  # what stopped the whole run
    log: str | None = None
    notes: list[str] = []
    benchmarks: list[BenchmarkResult] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict:
        if self.is_idle:
            return Verdict.UNCHANGED
        if self.error is not None or not self.benchmarks:
            return Verdict.FAILED
        return next(verdict for verdict in Verdict if self.having(verdict))

    @property
    def is_idle(self) -> bool:
        """A shard for which no benchmark was left."""
        if self.error is not None or self.benchmarks or not self.shard:
            return False
        return 0 < len(self.shard.suite) < self.shard.index

    def having(self, *verdicts: Verdict) -> list[BenchmarkResult]:
        return [benchmark for benchmark in self.benchmarks if benchmark.verdict in verdicts]

    @classmethod
    def stopped_by(cls, error: CgciError, shard: Shard | None = None) -> Self:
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
