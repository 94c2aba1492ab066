"""Read the value of each metric from a run."""

from collections.abc import Callable

from cgci.measure.run import Run
from cgci.model.metrics import METRICS

# By key, a function for each metric that is not an event of the profile, such as a peak. It is called on each
# run of the metric's `source`, and may use the run's `exit`, what the preload `observed`, and its `folder`.
READERS: dict[str, Callable[[Run], int]] = {}


def totals_of(run: Run) -> dict[str, int]:
    """Return the value of every event and metric that a run gives, by key."""
    source = run.conditions.source
    readings = {key: read(run) for key, read in READERS.items() if source.includes(METRICS[key].source)}
    return run.profile.totals() | readings
