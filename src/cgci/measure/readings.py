"""Read the value of each metric from a run."""

from collections.abc import Callable

from cgci.measure.run import Run
from cgci.model.metrics import METRICS

# By key, a function for each metric that is not an event of the profile, such as a peak. It is called on each
# run of the metric's `kind`, and may use the run's `exit`, what the preload `observed`, and its `folder`.
READERS: dict[str, Callable[[Run], int]] = {}


def totals_of(run: Run) -> dict[str, int]:
    """Return the value of every event and metric that a run gives, by key."""
    kind = run.conditions.kind
    readings = {key: read(run) for key, read in READERS.items() if kind.includes(METRICS[key].kind)}
    return run.profile.totals() | readings
