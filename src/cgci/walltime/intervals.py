"""Estimate how far apart two series of times are. docs/wall-time.md gives the reasoning."""

import math
import statistics
from collections.abc import Sequence

from cgci.model.timing import MOST_PERCENT, Interval

CONFIDENCE = 0.95
_TRIMMED_SHARE = 0.2  # of the pairs, at each end, so that a few disturbed runs do not move the estimate
_BISECTION_STEPS = 40  # finds the angle to about twelve places


def paired_change(base: Sequence[float], head: Sequence[float]) -> Interval:
    """Return the change from base's times to head's, in percent, with its confidence interval.

    This is Tukey and McLaughlin's interval for a trimmed mean, here of each pair's log ratio:

        log ratios   0    0.1  0.2  0.3  9
        trimmed           0.1  0.2  0.3         their mean, 0.2, is the centre
        winsorised   0.1  0.1  0.2  0.3  0.3    their variance gives the standard error, 0.082
        radius       4.303 * 0.082 = 0.35       by Student's t for the 3 - 1 degrees of freedom
        interval     exp(0.2 ± 0.35)            +22%, from -14% to +74%
    """
    log_ratios = sorted(
        math.log(head_time / base_time) for base_time, head_time in zip(base, head, strict=True)
    )
    pairs = len(log_ratios)
    cut = int(pairs * _TRIMMED_SHARE)
    trimmed = log_ratios[cut : pairs - cut]
    winsorised = [trimmed[0]] * cut + trimmed + [trimmed[-1]] * cut
    degrees_of_freedom = len(trimmed) - 1
    variance_of_mean = statistics.variance(winsorised) * (pairs - 1) / (len(trimmed) * degrees_of_freedom)
    centre = statistics.fmean(trimmed)
    radius = critical_t(degrees_of_freedom) * math.sqrt(variance_of_mean)
    return Interval(percent=_percent(centre), low=_percent(centre - radius), high=_percent(centre + radius))


def critical_t(degrees_of_freedom: int) -> float:
    """Return the two-sided critical value of Student's t at `CONFIDENCE`.

    Writing t as sqrt(degrees_of_freedom) * tan(angle) gives a finite range of angles to bisect.
    """
    low, high = 0.0, math.pi / 2
    for _ in range(_BISECTION_STEPS):
        angle = (low + high) / 2
        if _coverage(angle, degrees_of_freedom) < CONFIDENCE:
            low = angle
        else:
            high = angle
    return math.sqrt(degrees_of_freedom) * math.tan(low)


def _coverage(angle: float, degrees_of_freedom: int) -> float:
    """Return the probability that |t| is below the value that `angle` stands for.

    For whole degrees of freedom, that is a finite series in the odd or the even powers of the cosine.
    """
    is_odd = degrees_of_freedom % 2 == 1
    first_power = 1 if is_odd else 0
    series, term = 0.0, math.cos(angle) ** first_power
    for power in range(first_power, degrees_of_freedom - 1, 2):
        series += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    series *= math.sin(angle)
    return (angle + series) * 2 / math.pi if is_odd else series


def _percent(log_ratio: float) -> float:
    """Convert a log ratio to a change in percent, no larger than a result can hold."""
    return min(100 * math.expm1(log_ratio), MOST_PERCENT)
