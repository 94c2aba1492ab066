"""The stopping rule: whether a metric's change stands out from its variation over seeds. This module is pure.

docs/accuracy.md gives the reasoning behind the constants.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

from cgci.model.result import Outcome
from cgci.model.sides import Sides

FEWEST_IF_VARIABLE = 5
_ALWAYS_SETTLED_AFTER = 9  # Samples.
# A few samples understate the noise. So, by their number, a change must be this many times the noise.
_NOISE_MULTIPLES = {2: 20, 3: 6, 4: 3, 5: 2, 6: 1.5, 7: 1.25}
# One sample suffices if it is within this share of the allowance.
CLEARLY_WITHIN = 0.5
# A change of less than this share of the noise will not stand however many samples follow.
_LOST_IN_NOISE = 0.5
# A sample that lies this many times further out than the range of all the others is an outlier.
_OUTLIER_FACTOR = 20
# An outlier is discounted only if every sample still shows this share of the change.
_STILL_APART = 0.5
# A difference varies with both of its sides, so this share of its range is comparable to one side's.
_SHARE_OF_ONE_SIDE = 0.5
# The differences give one estimate of the noise where the sides give three. A few of them agree by chance
# more often, so their range counts this many times.
_PAIRED_CAUTION = 3

_Width = Callable[[Sequence[float]], float]


@dataclass(frozen=True)
class Observation:
    """One sample's values of one metric."""

    seed: int
    values: Sides[int]
    code_layout: int  # The part of the change that depends on where the linker put the code.
    tool: str  # One side's values are set beside each other only if this is the same.

    @property
    def delta(self) -> int:
        return self.values.head - self.values.base

    @property
    def judged_delta(self) -> int:
        """Return the change with the code's layout or without it, whichever is less.

        It is 0 if they disagree.
        """
        without_layout = self.delta - self.code_layout
        return min(self.delta, without_layout, key=abs) if self.delta * without_layout > 0 else 0


def outcome_of(observations: Sequence[Observation], allowance: float, fewest: int) -> Outcome:
    """Return whether a change stands. It must exceed both the allowance and a multiple of the noise.

    With an allowance of 100 and three samples whose changes are 300, 310 and 320:
    - the change is their median, 310, which is past the allowance;
    - if the noise is 20, the change must exceed 6 × 20 = 120, and it stands;
    - if the noise is 60, it must exceed 360, and the outcome is unsettled;
    - after five samples it would have to exceed 2 × 60 = 120, and would stand.
    """
    count = len(observations)
    change = median(observation.judged_delta for observation in observations)
    size = abs(change)
    if count == 1:
        is_clear = size <= CLEARLY_WITHIN * allowance
        return _outcome_without_change(observations, allowance) if is_clear else Outcome.UNSETTLED

    noise = _noise(observations, change)
    uncertainty = _NOISE_MULTIPLES.get(count, 1) * noise
    if size > max(allowance, uncertainty) and count >= fewest:
        return Outcome.ROSE if change > 0 else Outcome.FELL
    cannot_reach_limit = size + uncertainty <= allowance
    is_lost_in_noise = count >= FEWEST_IF_VARIABLE and size <= _LOST_IN_NOISE * noise
    if cannot_reach_limit or is_lost_in_noise or count >= _ALWAYS_SETTLED_AFTER:
        return _outcome_without_change(observations, allowance)
    return Outcome.UNSETTLED


def spread(observations: Sequence[Observation]) -> float:
    """Return how far the values vary: the range of base's, of head's, or half that of their differences."""
    return _unpaired(observations, _range)


def scatter(observations: Sequence[Observation]) -> float:
    """Return the range of the differences between head and base."""
    return _range([observation.judged_delta for observation in observations])


def _outcome_without_change(observations: Sequence[Observation], allowance: float) -> Outcome:
    """Return the outcome for a change that does not stand, by whether and why it was ever past its limit."""
    if any(abs(observation.judged_delta) > allowance for observation in observations):
        return Outcome.CHANCE
    if any(abs(observation.delta) > allowance for observation in observations):
        return Outcome.LAYOUT
    return Outcome.WITHIN_LIMIT


def _noise(observations: Sequence[Observation], change: float) -> float:
    """Return how far chance could move the change.

    A seed may move both sides alike, as when it chooses their input. Then the differences within the pairs
    say more than the sides' own ranges do. A difference may be a steady amount, or a steady share of base.
    """
    least_gap = _STILL_APART * abs(change)
    gaps = (abs(one.values.head - other.values.base) for one in observations for other in observations)
    unpaired = _unpaired(observations, _range_without_outlier if min(gaps) > least_gap else _range)

    deltas = [observation.judged_delta for observation in observations]
    base = median(observation.values.base for observation in observations)
    scaled = [delta * base / max(o.values.base, 1) for delta, o in zip(deltas, observations, strict=True)]
    pairs_stay_apart = all(delta * change > 0 and abs(delta) > least_gap for delta in deltas)
    width = _range_without_outlier if pairs_stay_apart else _range
    return min(unpaired, _PAIRED_CAUTION * min(width(deltas), width(scaled)))


def _unpaired(observations: Sequence[Observation], width: _Width) -> float:
    by_tool = defaultdict(list)
    for observation in observations:
        by_tool[observation.tool].append(observation.values)
    widths = [_SHARE_OF_ONE_SIDE * width([observation.delta for observation in observations])]
    for group in by_tool.values():
        widths += [width([values.base for values in group]), width([values.head for values in group])]
    return max(widths)


def _range(values: Sequence[float]) -> float:
    return max(values) - min(values)


def _range_without_outlier(values: Sequence[float]) -> float:
    """Return the range, discounting one value far from the rest. A buffer at a page's end can give one."""
    if len(values) < FEWEST_IF_VARIABLE:
        return _range(values)
    ordered = sorted(values)
    return min(_range(ordered), _OUTLIER_FACTOR * min(_range(ordered[1:]), _range(ordered[:-1])))
