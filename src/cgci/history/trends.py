"""Find slow drift: small rises that each stayed within the limit, and together did not.

docs/history.md gives the reasoning.
"""

import math
from dataclasses import dataclass
from statistics import median

from cgci.config import default_limit
from cgci.history.model import Commit, CountChange, Trend
from cgci.history.series import NOISE_FLOOR_PERCENT, growth, repeat_noise
from cgci.model.metrics import INSTRUCTIONS
from cgci.model.result import Verdict

RECENT_POINTS = 30  # A comparison reads this many points, for its sparkline and the search for drift.

_LIMIT = default_limit(INSTRUCTIONS).percent

_MIN_DRIFT_PERCENT = 2 * _LIMIT  # Drift must be well beyond what a single change may add.
_MIN_RISES = 4  # Fewer rises are separate changes rather than a tendency.
_SCATTER_MARGIN = 4  # Drift must be this many times what scatter alone would add up to.
_MIN_SHARE_SHOWING_SCATTER = 0.25  # A sign of noise counts only if more of the changes than this show it.


@dataclass(frozen=True)
class Drift:
    """Describes a rise in cost that is made of changes within the limit."""

    percent: float
    rises: int
    since: Commit  # the first of the rises


def find_drift(trend: Trend, latest: CountChange | None = None) -> Drift | None:
    """Return the largest drift that runs from a recent rise to the end of the series, if there is one.

    `latest` is the change under review, which is not recorded yet. With a limit of 1%, these changes give:

        +0.6% +0.6% +0.6% +0.6%         a drift of 2.4%
        +0.6% +0.6% +20% +0.6% +0.6%    the same, because a reported regression is no drift
        +0.6% +0.6% +0.6% +0.6% −5%     none, because an improvement pays drift back
        +0.9% +0.9% +0.9%               none, because there are too few rises
    """
    recent = trend.points[-RECENT_POINTS:]
    changed_points = [point for point in recent if point.change]
    changes = [point.change for point in recent if point.change]
    if latest:
        changes.append(latest)
    final_cost = recent[-1].relative_cost * growth([latest])
    scatter = max(repeat_noise(recent), _scatter_percent(changes))
    drifts = []
    for start, point in enumerate(changed_points):
        first = changes[start]
        if not (_is_within_limit(first) and _is_rise(first)):
            continue
        small_changes = [change for change in changes[start:] if _is_within_limit(change)]
        rises = sum(map(_is_rise, small_changes))
        # The small changes leave out regressions, and the net growth takes in improvements.
        net_growth = final_cost / point.relative_cost * growth([first])
        percent = 100 * (min(growth(small_changes), net_growth) - 1)
        # Independent errors add up to the square root of their number.
        beyond_scatter = _SCATTER_MARGIN * scatter * math.sqrt(len(small_changes))
        if rises >= _MIN_RISES and percent >= max(_MIN_DRIFT_PERCENT, beyond_scatter):
            drifts.append(Drift(percent, rises, since=point.commit))
    return max(drifts, key=lambda drift: drift.percent, default=None)


def _is_rise(change: CountChange) -> bool:
    return change.percent > NOISE_FLOOR_PERCENT


def _is_within_limit(change: CountChange) -> bool:
    """Return whether a change was judged unchanged or, if it has no verdict, is within the default limit."""
    if change.verdict:
        return change.verdict == Verdict.UNCHANGED
    return abs(change.percent) <= _LIMIT


def _scatter_percent(changes: list[CountChange]) -> float:
    """Estimate the noise in one change, as the median fall or the median spread, whichever is larger.

    Noise falls about as often as it rises, and a comparison may have seen it directly, between its samples.
    """
    falls = [
        -change.percent for change in changes if change.percent < 0 and change.verdict != Verdict.IMPROVEMENT
    ]
    spreads = [change.spread for change in changes if change.spread]
    too_few = _MIN_SHARE_SHOWING_SCATTER * len(changes)
    return max((median(sizes) for sizes in (falls, spreads) if len(sizes) > too_few), default=0)
