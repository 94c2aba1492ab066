"""Judge each metric against its limit, against chance and against memory layout. This module is pure.

Each metric is judged on its own samples, so noise in one never hides a change in another. First the parts of
its change that would mislead are set aside. `chance` then says whether the rest stands.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

from cgci.config import Limit, Limits
from cgci.model.metrics import INSTRUCTIONS, Metric
from cgci.model.result import Aside, Outcome
from cgci.model.sides import Sides
from cgci.verdict import chance
from cgci.verdict.chance import Observation
from cgci.verdict.library_parts import is_string_routine
from cgci.verdict.samples import Purpose, Sample, Totals, costs_by_function, independent, taken_for

# A steady program's change still varies a little: the tools differ, and start-up feels the stack's position.
_STEADY_SHARE, _START_UP_JITTER = 1e-5, 2000
# So few samples suffice if the change repeats, and each side's own total varies by no more than this share.
_MOST_SPREAD_BY_SAMPLES = {2: 0.001, 3: 0.01}
# A loader that is this share of a program's instructions dilutes the program's own work.
_DILUTING_SHARE = 0.2
# A change in the string routines has vanished if less than this share of it is left.
_VANISHED = 0.25
# Differences that range over this many allowances say nothing about the limit.
_SCATTERED = 10
_SAMPLES_IN_ONE_LAYOUT = 3  # This many are taken to learn whether layout explains that.
_MOST_VARYING_FUNCTIONS = 3
_WORTH_NAMING = 0.1  # Of the widest function's range.
_ENOUGH_OF_THE_SPREAD = 0.5


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What is known about a benchmark, whatever its samples show."""

    uses_randomness: bool = False  # It uses entropy, process ids or threads, or it cannot be pinned.
    reads_clock: bool = False
    sides_are_identical: bool = False  # They run the same programs on the same inputs.


@dataclass(frozen=True, kw_only=True)
class Finding:
    """What the samples so far say about one metric."""

    metric: Metric
    outcome: Outcome
    base: float  # The median over the samples.
    allowance: float  # The largest change that the limit allows.
    changes: Mapping[int, int]  # By seed, head less base, without the code's layout and what was set aside.
    percent: float  # The median change as a report shows it, with the code's layout left in.
    spread: float | None  # It is unknown after one sample.
    set_aside: frozenset[Aside] = frozenset()
    needs: Purpose | None = None  # It stays unsettled until it has a sample of this purpose.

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

    def needing(self, purpose: Purpose) -> "Finding":
        return replace(self, outcome=Outcome.UNSETTLED, needs=purpose)


def find(samples: Sequence[Sample], limits: Limits, traits: Traits) -> list[Finding]:
    """Return a finding for each metric that has a limit."""
    findings = []
    for metric, limit in limits.items():
        view = _choose_view(samples, metric, limit)
        view, finding = _judge_with_strings_checked(samples, view, limit, traits)
        findings.append(
            _with_scatter_checked(samples, view, _named_for_cause(samples, finding, limit), traits)
        )
    return findings


def spread(samples: Sequence[Sample], metric: Metric) -> float:
    """Return how far a metric varies between samples.

    The loader is left out, as seeds start it differently.
    """
    return chance.spread(_View(metric, frozenset({Aside.LOADER})).of_all(samples))


def spread_of_work(samples: Sequence[Sample]) -> float:
    """Return the spread that the instructions would have if the string routines varied only as the rest does.

    Their own variation is layout, and says nothing about the amount of work.
    """
    rest = _View(INSTRUCTIONS, frozenset({Aside.LOADER, Aside.STRINGS})).of_all(samples)
    whole = _View(INSTRUCTIONS, frozenset({Aside.LOADER})).of(samples[0])
    scaled = chance.spread(rest) * whole.values.base / max(rest[0].values.base, 1)
    return min(scaled, spread(samples, INSTRUCTIONS))


def rises_past_limit(sample: Sample, limits: Limits) -> bool:
    """Return whether any metric rose past its limit in one sample.

    That guides a search, and is no verdict.
    """
    views = {_choose_view([sample], metric, limit): limit for metric, limit in limits.items()}
    return any(view.direction(sample, limit) > 0 for view, limit in views.items())


def varying_functions(samples: Sequence[Sample], metric: Metric) -> list[str]:
    """Return the few functions whose cost differs most between the samples of one side."""
    if not metric.adds_up:
        return []
    samples = independent(samples, metric)
    # The tools attribute a call through the PLT differently, which would pass for variation. So only the
    # first sample's tool is used, provided that its samples show enough of the spread.
    same_tool = [sample for sample in samples if sample.tool == samples[0].tool]
    if spread(same_tool, metric) >= _ENOUGH_OF_THE_SPREAD * spread(samples, metric):
        samples = same_tool
    ranges: Counter[str] = Counter()
    for profiles in ([s.profiles.base for s in samples], [s.profiles.head for s in samples]):
        tables = [costs_by_function(profile, metric) for profile in profiles]
        for name in sorted(set().union(*tables)):
            costs = [table[name] for table in tables]
            ranges[name] = max(ranges[name], max(costs) - min(costs))
    least = _WORTH_NAMING * max(ranges.values(), default=0)
    return [name for name, width in ranges.most_common(_MOST_VARYING_FUNCTIONS) if width > least]


def _fewest_samples(samples: Sequence[Sample], traits: Traits, *set_aside: Aside) -> int:
    """Return how many samples a change needs. The more the seeds move a program, the more it needs."""
    instructions = _View(INSTRUCTIONS, frozenset({Aside.LOADER, *set_aside})).of_all(samples)
    base = instructions[0].values.base
    if traits.uses_randomness or chance.scatter(instructions) > _STEADY_SHARE * base + _START_UP_JITTER:
        return chance.FEWEST_IF_VARIABLE
    moved = chance.spread(instructions) - _START_UP_JITTER
    enough = (count for count, share in _MOST_SPREAD_BY_SAMPLES.items() if moved <= share * base)
    return next(enough, chance.FEWEST_IF_VARIABLE)


@dataclass(frozen=True)
class _View:
    """One metric, with some parts of it set aside."""

    metric: Metric
    set_aside: frozenset[Aside] = frozenset()
    repeats: Sides[int] = Sides(0, 0)  # What `Aside.REPEATS` takes from every sample.  # noqa: RUF009

    def without(self, aside: Aside) -> "_View":
        return replace(self, set_aside=self.set_aside | {aside})

    def of(self, sample: Sample) -> Observation:
        key, (base, head) = self.metric.key, sample.values(self.metric)
        parts: list[Totals] = []
        if Aside.LOADER in self.set_aside:
            parts.append(sample.in_loader)
        if Aside.STRINGS in self.set_aside:
            parts.append(sample.in_string_routines)
        base -= self.repeats.base + sum(part.base.get(key, 0) for part in parts)
        head -= self.repeats.head + sum(part.head.get(key, 0) for part in parts)
        weights = self.metric.code_layout_weights
        layout = sample.totals.map(lambda totals: sum(totals[e] * weight for e, weight in weights.items()))
        tool = "" if self.metric.tools_agree else sample.tool
        return Observation(sample.request.seed, Sides(base, head), layout.head - layout.base, tool)

    def of_all(self, samples: Sequence[Sample]) -> list[Observation]:
        return [self.of(sample) for sample in independent(samples, self.metric)]

    def allowance(self, sample: Sample, limit: Limit) -> float:
        """Return the limit as an amount. The string routines stay in the base that it is a share of."""
        base = replace(self, set_aside=self.set_aside - {Aside.STRINGS}).of(sample).values.base
        return max(limit.allowance(base), _START_UP_JITTER if Aside.LOADER in self.set_aside else 0)

    def direction(self, sample: Sample, limit: Limit) -> int:
        """Return 1 if a sample rose past the limit, -1 if it fell past it, and otherwise 0."""
        change = self.of(sample).judged_delta
        if abs(change) <= self.allowance(sample, limit):
            return 0
        return 1 if change > 0 else -1

    def judge(self, samples: Sequence[Sample], limit: Limit, fewest: int) -> Finding:
        observations = self.of_all(samples)
        with_strings = replace(self, set_aside=self.set_aside - {Aside.STRINGS})
        base = median(observation.values.base for observation in with_strings.of_all(samples))
        allowance = median(self.allowance(sample, limit) for sample in independent(samples, self.metric))
        return Finding(
            metric=self.metric,
            outcome=chance.outcome_of(observations, allowance, fewest),
            base=base,
            allowance=allowance,
            changes={observation.seed: observation.judged_delta for observation in observations},
            percent=100 * median(observation.delta for observation in observations) / max(base, 1),
            spread=spread(samples, self.metric) if len(observations) > 1 else None,
            set_aside=self.set_aside,
        )


def _choose_view(samples: Sequence[Sample], metric: Metric, limit: Limit) -> _View:
    """Return the metric less `rep`'s excess if that moved, and less the loader if that hides a change."""
    view, first = _View(metric), samples[0]
    known = (s.overcounted_repeats for s in samples if s.overcounted_repeats and s.has(metric))
    if overcounted := next(known, None):
        repeats = overcounted.map(lambda totals: totals.get(metric.key, 0))
        if abs(repeats.head - repeats.base) > chance.CLEARLY_WITHIN * view.allowance(first, limit):
            view = _View(metric, frozenset({Aside.REPEATS}), repeats)
    if metric is INSTRUCTIONS and view.direction(first, limit) == 0:
        is_diluted = first.in_loader.base[metric.key] > _DILUTING_SHARE * first.values(metric).base
        own_work = view.without(Aside.LOADER)
        if is_diluted and own_work.direction(first, limit) != 0:
            return own_work
    return view


def _judge_with_strings_checked(
    samples: Sequence[Sample], view: _View, limit: Limit, traits: Traits
) -> tuple[_View, Finding]:
    """Return a finding and the view that gave it.

    The string routines are set aside if their change is layout.
    """
    first, without_strings = samples[0], view.without(Aside.STRINGS)
    if view.direction(first, limit) == without_strings.direction(first, limit):
        # The routines make no difference here, and a seed that makes them dear must not hide a change.
        finding = view.judge(samples, limit, _fewest_samples(samples, traits))
        rest = without_strings.judge(samples, limit, _fewest_samples(samples, traits, Aside.STRINGS))
        return view, replace(finding, outcome=rest.outcome) if _bears_out(finding, rest) else finding

    finding = view.judge(samples, limit, chance.FEWEST_IF_VARIABLE)
    if checks := taken_for(Purpose.ALIGNMENT, samples, view.metric):
        if _is_string_layout(first, checks[0], view, finding.allowance):
            return without_strings, without_strings.judge(samples, limit, chance.FEWEST_IF_VARIABLE)
    elif finding.outcome.has_moved or without_strings.direction(first, limit) > 0:
        return view, finding.needing(Purpose.ALIGNMENT)  # They make the change, or they hide a rise.
    return view, finding


def _bears_out(whole: Finding, rest: Finding) -> bool:
    """Return whether a change that stands without the string routines also shows with them.

    Each of a few samples must show it, or most of many.
    """
    changes = whole.changes.values()
    showing = sum(change * rest.change > 0 and abs(change) > whole.allowance for change in changes)
    needed = len(changes) // 2 + 1 if len(changes) >= chance.FEWEST_IF_VARIABLE else len(changes)
    return rest.outcome.has_moved and showing >= needed


def _is_string_layout(first: Sample, plain: Sample, view: _View, allowance: float) -> bool:
    """Return whether the routines' change vanishes in a sample whose routines ignore alignment."""
    rest = view.without(Aside.STRINGS).of(first)
    change_in_routines = view.of(first).delta - rest.delta
    left_in_total = abs(view.of(plain).judged_delta - rest.judged_delta)
    # Swapping one routine for a dearer one leaves the total of the plain ones alone, but is a real change.
    deltas = plain.deltas_by_function(view.metric)
    left_in_routines = sum(abs(delta) for name, delta in deltas.items() if is_string_routine(name))
    return max(left_in_total, left_in_routines) <= min(allowance, _VANISHED * abs(change_in_routines))


def _named_for_cause(samples: Sequence[Sample], finding: Finding, limit: Limit) -> Finding:
    """Return the finding. If it is within its limit only by what was set aside, its outcome says so."""
    if finding.outcome is not Outcome.WITHIN_LIMIT or _View(finding.metric).direction(samples[0], limit) == 0:
        return finding
    if Aside.STRINGS in finding.set_aside:
        return replace(finding, outcome=Outcome.LAYOUT)
    return replace(finding, outcome=Outcome.OVERCOUNTED) if Aside.REPEATS in finding.set_aside else finding


def _with_scatter_checked(
    samples: Sequence[Sample], view: _View, finding: Finding, traits: Traits
) -> Finding:
    """Return the finding, as `scattered` if its differences range far past the limit in one memory layout."""
    most = _SCATTERED * finding.allowance
    seed_moves_only_layout = not (traits.uses_randomness or traits.reads_clock)
    if finding.outcome is not Outcome.CHANCE or traits.sides_are_identical or seed_moves_only_layout:
        return finding
    if chance.scatter(view.of_all(samples)) <= most:
        return finding
    in_one_layout = taken_for(Purpose.SAME_LAYOUT, samples, view.metric)
    # These are fewer samples than showed the scatter, and so span less of it.
    if chance.scatter([view.of(s) for s in (samples[0], *in_one_layout)]) > _ENOUGH_OF_THE_SPREAD * most:
        return replace(finding, outcome=Outcome.SCATTERED)
    return finding.needing(Purpose.SAME_LAYOUT) if len(in_one_layout) < _SAMPLES_IN_ONE_LAYOUT else finding
