"""What counts as a change."""

import math
from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    Field,
)

from cgci.config.values import (
    Table,
    refuse_unknown,
)
from cgci.model.events import COUNTED, CYCLES


class Limit(Table):
    """A change counts once it passes both the percentage and the absolute floor."""

    percent: float = Field(default=0, ge=0)
    floor: int = Field(default=0, ge=0)

    def allowance(self, base: float) -> float:
        return math.inf if self.percent == math.inf else max(base * self.percent / 100, self.floor)

    def __str__(self) -> str:
        return (
            "none"
            if self.percent == math.inf
            else f"{self.percent:g}%" + (f" (floor {self.floor:,})" if self.floor else "")
        )


def _spell_out(limit: Any) -> Any:
    return limit if isinstance(limit, dict) else {"percent": math.inf if limit is False else limit}


Limits = Annotated[
    dict[str, Annotated[Limit, BeforeValidator(_spell_out)]],
    BeforeValidator(lambda given: refuse_unknown("event", given, [*COUNTED, CYCLES])),
]
# A few cold cache misses are worth 5% of a very short benchmark, and any edit can move them.
DEFAULT_LIMITS = {"Ir": Limit(percent=1), CYCLES: Limit(percent=5, floor=10_000)}
