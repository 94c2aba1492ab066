"""How large a change must be to count."""

import math
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from cgci.config.values import ConfigTable, refuse_unknown
from cgci.model.metrics import METRICS, Metric


class Limit(ConfigTable):
    """A change counts once it exceeds both the percentage and the absolute floor."""

    percent: float = Field(default=0, ge=0)
    floor: int = Field(default=0, ge=0)

    @property
    def is_off(self) -> bool:
        """Return whether it was set to `false`, so that its metric is not judged."""
        return self.percent == math.inf

    def allowance(self, base: float) -> float:
        """Return the largest change from `base` that is within the limit."""
        return max(base * self.percent / 100, self.floor)

    def __str__(self) -> str:
        return f"{self.percent:g}% (floor {self.floor:,})" if self.floor else f"{self.percent:g}%"


def default_limit(metric: Metric) -> Limit:
    """Return the limit that a metric has when cgci.toml gives it none."""
    if metric.default_percent is None:
        return Limit(percent=math.inf)
    return Limit(percent=metric.default_percent, floor=metric.default_floor)


def _as_table(limit: Any) -> Any:
    """Return the table that a bare percentage, or `false`, is short for."""
    if isinstance(limit, dict):
        return limit
    return {"percent": math.inf if limit is False else limit}


# The `limits` table as it is written, by the metrics' keys.
LimitsTable = Annotated[
    dict[str, Annotated[Limit, BeforeValidator(_as_table)]],
    BeforeValidator(lambda given: refuse_unknown("event", given, list(METRICS))),
]
# The metrics that one benchmark is judged by, each with its limit.
Limits = dict[Metric, Limit]
