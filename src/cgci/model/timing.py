"""Native runs, as stored in result.json. Each number has bounds, since a build can write that file."""

import statistics
from enum import StrEnum
from typing import Annotated

from pydantic import BaseModel, Field, computed_field

MOST_PERCENT = 1e12
LEAST_SECONDS = 1e-15

Seconds = Annotated[float, Field(ge=LEAST_SECONDS, le=1e7)]
Percent = Annotated[float, Field(ge=-100, le=MOST_PERCENT)]
Amount = Annotated[int, Field(ge=0, lt=2**64)]


class Pace(StrEnum):
    """What wall time did, judged by where its whole interval lies against the margin."""

    SLOWER = "slower"
    FASTER = "faster"
    STEADY = "steady"
    UNCLEAR = "unclear"


class TimeReason(StrEnum):
    """What the slower side does more of, which explains a change in time."""

    SYSTEM_CALLS = "system-calls"
    WAITING = "waiting"
    KERNEL = "kernel"
    PAGE_FAULTS = "page-faults"
    ATOMICS = "atomics"
    DIVISIONS = "divisions"
    MISPREDICTIONS = "mispredictions"
    CACHE_MISSES = "cache-misses"
    OTHER_INSTRUCTIONS = "other-instructions"
    NATIVE_ONLY = "native-only"


class Interval(BaseModel):
    """Head's time against base's, in percent, with 95% confidence."""

    percent: Percent
    low: Percent
    high: Percent


class Times(BaseModel):
    """One side's native runs."""

    seconds: list[Seconds] = Field(min_length=2, max_length=4000)  # In order, to pair with the other side.
    peak_memory: Amount  # In bytes.
    counters: dict[str, Amount] = Field(default={}, max_length=20)  # From `perf stat`.

    @computed_field  # type: ignore[prop-decorator]
    @property
    def mean(self) -> float:
        return statistics.fmean(self.seconds)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def stdev(self) -> float:
        return statistics.stdev(self.seconds)


class Timing(BaseModel):
    """Both sides' native runs, and how they compare."""

    base: Times
    head: Times
    change: Interval
    pace: Pace
    limit: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None  # In percent.
    cpus: Amount  # How many CPUs it could use.
    covers_more: bool = False  # The whole program was timed, and only a part of it counted.
    family: str = ""  # The name that its variants share.
    variant: dict[str, str] = {}
    is_check: bool = False  # It was timed to check the counts' verdict, and not because it sets `wall-time`.
    reason: TimeReason | None = None  # Only a check looks for one.

    @property
    def has_moved(self) -> bool:
        return self.pace in (Pace.SLOWER, Pace.FASTER)

    @property
    def is_over_limit(self) -> bool:
        return (self.limit is not None or self.is_check) and self.pace == Pace.SLOWER

    @property
    def is_in_doubt(self) -> bool:
        """Return whether it looks to be over its limit, although chance could explain that."""
        return self.limit is not None and self.pace == Pace.UNCLEAR and self.change.percent > self.limit
