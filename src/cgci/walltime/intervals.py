"""How far apart two series of times are. docs/wall-time.md gives the reasoning."""

import math
import statistics
from collections.abc import Sequence

from cgci.model.timing import MOST_PERCENT, Interval

CONFIDENCE = 0.95
_TRIMMED = 0.2  # of the pairs, at each end


def paired(base: Sequence[float], head: Sequence[float]) -> Interval:
    """Tukey and McLaughlin's interval for a trimmed mean, here of each pair's log ratio."""
    ratios = sorted(math.log(after / before) for before, after in zip(base, head, strict=True))
    cut = int(len(ratios) * _TRIMMED)
    kept = ratios[cut : len(ratios) - cut]
    winsorised = [kept[0]] * cut + kept + [kept[-1]] * cut
    variance = statistics.variance(winsorised) * (len(ratios) - 1) / (len(kept) * (len(kept) - 1))
    centre, radius = statistics.fmean(kept), critical_t(len(kept) - 1) * math.sqrt(variance)
    return Interval(percent=_percent(centre), low=_percent(centre - radius), high=_percent(centre + radius))


def critical_t(freedom: int) -> float:
    """Student's t, two-sided, by bisection on the angle of which it is the scaled tangent."""
    low, high = 0.0, math.pi / 2
    for _ in range(40):
        angle = (low + high) / 2
        low, high = (angle, high) if _coverage(angle, freedom) < CONFIDENCE else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _coverage(angle: float, freedom: int) -> float:
    """For whole degrees of freedom, the distribution is a finite series in the cosine."""
    is_odd = freedom % 2
    series, term = 0.0, math.cos(angle) ** is_odd
    for power in range(is_odd, freedom - 1, 2):
        series += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    series *= math.sin(angle)
    return (angle + series) * 2 / math.pi if is_odd else series


def _percent(log_ratio: float) -> float:
    return min(100 * math.expm1(log_ratio), MOST_PERCENT)
