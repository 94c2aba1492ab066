"""The quantities that cgci judges against a limit.

To add one, list it in `METRICS`. Unless it is an event of the profile, also say in measure/readings.py how it
is read from a run. The configuration, the verdict and the reports all work from this list.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto

from cgci.model import events


class RunKind(IntEnum):
    """The kinds of run that give metrics, from the cheapest to the dearest."""

    UNCOUNTED = auto()  # The program runs without valgrind, but pinned and beside other runs.
    COUNTING = auto()  # Valgrind counts instructions.
    SIMULATION = auto()  # Valgrind counts instructions, and also simulates caches and branches.

    def includes(self, other: "RunKind") -> bool:
        """Return whether a run of this kind gives the metrics of the other kind."""
        return self is other or (self is RunKind.SIMULATION and other is RunKind.COUNTING)


class Unit(Enum):
    """What a metric's whole numbers stand for, and so how a report prints them."""

    COUNT = auto()
    BYTES = auto()
    NANOSECONDS = auto()


@dataclass(frozen=True, kw_only=True)
class Metric:
    """Describes one quantity of a run. More of it is always worse."""

    key: str  # Its name in cgci.toml, result.json and the CSV files.
    label: str  # It must fit the phrase "5% more ...".
    kind: RunKind  # The cheapest kind of run that gives it.
    unit: Unit = Unit.COUNT
    adds_up: bool = True  # It is an event of the profile, and so a sum over functions. A peak is not.
    default_percent: float | None = None  # Without this, it is judged only if cgci.toml gives it a limit.
    default_floor: int = 0
    verb: str = "takes"  # As in "`parse` takes 5% more ...".
    tools_agree: bool = False  # Cachegrind and callgrind give the same value for it.
    # The part of it that depends on where the linker put the code, as a weight for each event.
    code_layout_weights: Mapping[str, int] = field(default_factory=dict, compare=False)


INSTRUCTIONS = Metric(
    key=events.INSTRUCTIONS,
    label=events.describe(events.INSTRUCTIONS),
    kind=RunKind.COUNTING,
    default_percent=1,
    verb="runs",
    tools_agree=True,
)
CYCLES = Metric(
    key=events.CYCLES,
    label=events.describe(events.CYCLES),
    kind=RunKind.SIMULATION,
    default_percent=5,
    # A few cold cache misses are worth 5% of a very short benchmark, and any edit can move them.
    default_floor=10_000,
    code_layout_weights=events.FETCH_CYCLES,
)
_SIMULATED_EVENTS = [
    Metric(key=event, label=label, kind=RunKind.SIMULATION)
    for event, label in events.COUNTED.items()
    if event != events.INSTRUCTIONS
]

METRICS = {metric.key: metric for metric in (INSTRUCTIONS, *_SIMULATED_EVENTS, CYCLES)}


def named(key: str) -> Metric:
    """Return the metric of a stored result. A key that this release does not know serves as its own label."""
    return METRICS.get(key) or Metric(key=key, label=key, kind=RunKind.SIMULATION)
