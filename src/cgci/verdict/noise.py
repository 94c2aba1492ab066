"""Judge each metric against its limit, against chance and against memory layout. This module is pure.

Each metric is judged on its own samples, so noise in one never hides a change in another.
docs/accuracy.md gives the reasoning behind the constants.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

from cgci.config import Limit, Limits
from cgci.model.metrics import INSTRUCTIONS, Metric
from cgci.model.profile import Profile
from cgci.model.result import Outcome
from cgci.model.sides import Sides
from cgci.verdict import string_routines
from cgci.verdict.samples import FIRST_REQUEST, Purpose, Sample, costs_by_function, independent

MOST_SAMPLES = 9  # Of one metric.
_FEWEST_IF_STEADY = 2
_FEWEST_IF_VARIABLE = 5
# A few samples understate the spread. So, by their number, a change must be this many times the spread.
_MARGINS = {2: 20, 3: 6, 4: 3, 5: 2, 6: 1.5, 7: 1.25}
# One sample suffices if it is within this share of the allowance.
_CLEARLY_WITHIN = 0.5
# A change of less than this share of the spread will not stand however many samples follow.
_LOST_IN_SPREAD = 0.5
# A steady program's count still varies a little: the tools differ, and start-up feels the stack's position.
_STEADY_SHARE, _STEADY_INSTRUCTIONS = 1e-5, 2000
# A sample that lies this many times further out than the range of all the others is an outlier.
_OUTLIER_FACTOR = 20
# A change in the string routines has vanished if less than this share of it is left.
_VANISHED = 0.25
_MOST_VARYING_FUNCTIONS = 3
_WORTH_NAMING = 0.1  # Of the widest function's range.


@dataclass(frozen=True, kw_only=True)
class Finding:
    """What the samples so far say about one metric."""

    metric: Metric
    outcome: Outcome
    base: float  # The median over the samples.
    allowance: float  # The largest change that the limit allows.
    changes: Mapping[int, int]  # By seed, head less base, without what memory layout explains.
    percent: float  # The median change as a report shows it, with the code's layout left in.
    spread: float | None  # It is unknown after one sample.
    string_layout: float = 0  # The change in the string routines, if that proved to be layout.
    needs_alignment_check: bool = False  # It stays unsettled until it has a sample of `Purpose.ALIGNMENT`.

    @property
    def change(self) -> float:
        return median(self.changes.values())

    @property
    def is_past_limit(self) -> bool:
        return abs(self.change) > self.allowance

    @property
    def severity(self) -> float:
        """Return how many times its allowance the change is. This ranks metrics with different limits."""
        return abs(self.change) / max(self.allowance, 1)


@dataclass(frozen=True)
class _Observation:
    """One sample's values of one metric."""

    seed: int
    values: Sides[int]
    code_layout: int  # The part of the change that depends on where the linker put the code.
    tool: str  # Values are set beside each other only if this is the same.

    @property
    def delta(self) -> int:
        return self.values.head - self.values.base

    @property
    def judged_delta(self) -> int:
        """Return the smaller of the change with the code's layout and without, or 0 if their signs differ."""
        return int(median([0, self.delta, self.delta - self.code_layout]))


def find(samples: Sequence[Sample], limits: Limits, *, uses_randomness: bool) -> list[Finding]:
    """Return a finding for each metric that has a limit.

    `uses_randomness` says that the program has a source of variation, whatever these samples show.
    """
    steady_spread = _STEADY_SHARE * samples[0].values(INSTRUCTIONS).base + _STEADY_INSTRUCTIONS
    is_steady = not uses_randomness and spread(samples, INSTRUCTIONS) <= steady_spread
    return [_find_one(samples, metric, limit, is_steady=is_steady) for metric, limit in limits.items()]


def spread(samples: Sequence[Sample], metric: Metric) -> float:
    """Return how far a metric varies between the samples of either side."""
    return _spread([_observe(sample, metric) for sample in independent(samples, metric)], _range)


def rises_past_limit(totals: Sides[Mapping[str, int]], limits: Limits) -> bool:
    """Return whether any metric rose past its limit in one sample.

    That guides a search, and is no verdict.
    """
    sample = Sample(FIRST_REQUEST, totals, Sides(Profile([]), Profile([])))
    observations = {metric: _observe(sample, metric) for metric in limits}
    return any(seen.judged_delta > limits[m].allowance(seen.values.base) for m, seen in observations.items())


def varying_functions(samples: Sequence[Sample], metric: Metric) -> list[str]:
    """Return the few functions whose cost differs most between the samples of one side."""
    if not metric.adds_up:
        return []
    samples = independent(samples, metric)
    # The tools attribute a call through the PLT differently, which would pass for variation. So only the
    # first sample's tool is used, provided that its samples show at least half of the spread.
    same_tool = [sample for sample in samples if sample.tool == samples[0].tool]
    if spread(same_tool, metric) >= spread(samples, metric) / 2:
        samples = same_tool
    ranges: Counter[str] = Counter()
    for profiles in ([s.profiles.base for s in samples], [s.profiles.head for s in samples]):
        tables = [costs_by_function(profile, metric) for profile in profiles]
        for name in sorted(set().union(*tables)):
            ranges[name] = max(ranges[name], _range([table[name] for table in tables]))
    widest = max(ranges.values(), default=0)
    return [
        name for name, width in ranges.most_common(_MOST_VARYING_FUNCTIONS) if width > _WORTH_NAMING * widest
    ]


def _find_one(samples: Sequence[Sample], metric: Metric, limit: Limit, *, is_steady: bool) -> Finding:
    """Return the finding on one metric. The string routines are set aside if their change is only layout."""
    seeded = independent(samples, metric)
    observations = [_observe(sample, metric) for sample in seeded]
    base = median(observation.values.base for observation in observations)
    allowance = limit.allowance(base)

    first, first_without_strings = observations[0], _observe(seeded[0], metric, without_strings=True)
    direction_without_strings = _direction(first_without_strings.judged_delta, allowance)
    strings_decide = _direction(first.judged_delta, allowance) != direction_without_strings
    fewest = _FEWEST_IF_STEADY if is_steady and not strings_decide else _FEWEST_IF_VARIABLE
    finding = _against_chance(metric, observations, base, allowance, fewest)
    if not strings_decide:
        return finding

    plain = next((s for s in samples if s.request.purpose is Purpose.ALIGNMENT and s.has(metric)), None)
    if plain is None:
        # The check is worth a sample if the routines make the change, or if they hide a rise.
        if finding.outcome.has_moved or direction_without_strings > 0:
            return replace(finding, outcome=Outcome.UNSETTLED, needs_alignment_check=True)
        return finding

    in_strings = first.delta - first_without_strings.delta
    left_in_plain = _observe(plain, metric).judged_delta - first_without_strings.judged_delta
    if max(abs(left_in_plain), string_routines.movement_in(plain, metric)) > min(
        allowance, _VANISHED * abs(in_strings)
    ):
        return finding  # The routines really have more or less to do.

    observations = [_observe(sample, metric, without_strings=True) for sample in seeded]
    rest = _against_chance(metric, observations, base, allowance, fewest)
    outcome = rest.outcome
    if outcome is Outcome.WITHIN_LIMIT and finding.is_past_limit:
        outcome = Outcome.LAYOUT
    return replace(rest, outcome=outcome, string_layout=finding.change - rest.change)


def _against_chance(
    metric: Metric, observations: Sequence[_Observation], base: float, allowance: float, fewest: int
) -> Finding:
    """Return the finding that these observations support. `fewest` of them are needed to confirm a change."""
    return Finding(
        metric=metric,
        outcome=_outcome(observations, allowance, fewest),
        base=base,
        allowance=allowance,
        changes={observation.seed: observation.judged_delta for observation in observations},
        percent=100 * median(observation.delta for observation in observations) / max(base, 1),
        spread=_spread(observations, _range) if len(observations) > 1 else None,
    )


def _outcome(observations: Sequence[_Observation], allowance: float, fewest: int) -> Outcome:
    """Apply the stopping rule: a change stands once it exceeds the allowance and a margin over the noise.

    With an allowance of 100 and three samples whose changes are 300, 310 and 320:
    - the change is their median, 310, which is past the allowance;
    - if each side's values span 20, the margin is 6 × 20 = 120, and the change stands;
    - if they span 80, the margin is 480, and the outcome is unsettled;
    - after five samples the margin would be 2 × 80 = 160, and the change would stand.
    """
    count = len(observations)
    change = median(observation.judged_delta for observation in observations)
    size = abs(change)
    if count == 1:
        is_clear = size <= _CLEARLY_WITHIN * allowance
        return _outcome_without_change(observations, allowance) if is_clear else Outcome.UNSETTLED

    noise = _noise(observations, size)
    margin = _MARGINS.get(count, 1) * noise
    if size > max(allowance, margin) and count >= fewest:
        return Outcome.ROSE if change > 0 else Outcome.FELL
    cannot_reach_limit = size + margin <= allowance
    is_lost_in_noise = count >= _FEWEST_IF_VARIABLE and size <= _LOST_IN_SPREAD * noise
    if cannot_reach_limit or is_lost_in_noise or count >= MOST_SAMPLES:
        return _outcome_without_change(observations, allowance)
    return Outcome.UNSETTLED


def _outcome_without_change(observations: Sequence[_Observation], allowance: float) -> Outcome:
    """Return the outcome for a change that does not stand, by whether and why it was ever past its limit."""
    if any(abs(observation.judged_delta) > allowance for observation in observations):
        return Outcome.CHANCE
    if any(abs(observation.delta) > allowance for observation in observations):
        return Outcome.LAYOUT
    return Outcome.WITHIN_LIMIT


def _observe(sample: Sample, metric: Metric, *, without_strings: bool = False) -> _Observation:
    values = sample.values(metric)
    if without_strings:
        in_strings = sample.profiles.map(lambda profile: string_routines.cost_in(profile, metric))
        values = Sides(values.base - in_strings.base, values.head - in_strings.head)
    weights = metric.code_layout_weights
    layout = sample.totals.map(
        lambda totals: sum(totals[event] * weight for event, weight in weights.items())
    )
    tool = "" if metric.tools_agree else sample.tool
    return _Observation(sample.request.seed, values, layout.head - layout.base, tool)


def _direction(change: float, allowance: float) -> int:
    """Return 1 for a rise past the limit, -1 for such a fall, and 0 for a change within it."""
    if abs(change) <= allowance:
        return 0
    return 1 if change > 0 else -1


def _noise(observations: Sequence[_Observation], size: float) -> float:
    """Return the spread, less one outlier if neither side ever comes near the other's level."""
    gap = min(abs(one.values.head - other.values.base) for one in observations for other in observations)
    sides_stay_apart = gap > size / 2
    return _spread(observations, _range_without_outlier if sides_stay_apart else _range)


def _spread(observations: Sequence[_Observation], width: Callable[[Sequence[int]], int]) -> float:
    """Return the width of base's values, of head's, or half that of their differences, whichever is most."""
    by_tool = defaultdict(list)
    for observation in observations:
        by_tool[observation.tool].append(observation.values)
    widths: list[float] = [width([observation.delta for observation in observations]) / 2]
    for group in by_tool.values():
        widths += [width([values.base for values in group]), width([values.head for values in group])]
    return max(widths)


def _range(values: Sequence[int]) -> int:
    return max(values) - min(values)


def _range_without_outlier(values: Sequence[int]) -> int:
    """Return the range, discounting one value far from the rest. A buffer at a page's end can give one."""
    if len(values) < _FEWEST_IF_VARIABLE:
        return _range(values)
    ordered = sorted(values)
    return min(_range(ordered), _OUTLIER_FACTOR * min(_range(ordered[1:]), _range(ordered[:-1])))
