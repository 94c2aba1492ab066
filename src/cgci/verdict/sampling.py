"""Choose the next sample to take, or none. This module is pure."""

from collections.abc import Sequence

from cgci.model.metrics import RunKind
from cgci.model.result import Outcome
from cgci.verdict.decide import leading_finding
from cgci.verdict.noise import Finding
from cgci.verdict.samples import Purpose, Sample, SampleRequest, independent

# Instructions differ in what they cost. So a function may have this many times as large a share in one
# metric's change as it has in another's, without there being a second cause.
_SAME_CAUSE_FACTOR = 3
# A sample is typical of a change if it is within this share of it.
_TYPICAL = 0.25


def next_request(samples: Sequence[Sample], findings: Sequence[Finding]) -> SampleRequest | None:
    """Return the sample to take next, or None once no sample could change the verdict or add a cause."""
    if unchecked := [finding for finding in findings if finding.needs is Purpose.ALIGNMENT]:
        return SampleRequest(Purpose.ALIGNMENT, _dearest_kind(unchecked))
    if unsettled := _worth_settling(findings, samples[0]):
        if scattered := [finding for finding in unsettled if finding.needs is Purpose.SAME_LAYOUT]:
            return SampleRequest(Purpose.SAME_LAYOUT, _dearest_kind(scattered), seed=len(samples))
        return _confirmation(samples, unsettled)
    typical = typical_sample(samples, findings).request
    if typical.kind is not RunKind.SIMULATION:
        return SampleRequest(Purpose.REPORT, RunKind.SIMULATION, typical.seed)
    return None


def typical_sample(samples: Sequence[Sample], findings: Sequence[Finding]) -> Sample:
    """Return the sample for the report to show: the first, unless it was an odd one and would mislead."""
    first, leading = samples[0], leading_finding(findings)
    if leading is None or not RunKind.SIMULATION.includes(leading.metric.kind):
        return first
    tolerance = leading.allowance
    if leading.outcome.has_moved:
        size = abs(leading.change)
        tolerance = min(_TYPICAL * size, size - leading.allowance)  # It must itself be past the limit.
    if abs(leading.changes[first.request.seed] - leading.change) <= tolerance:
        return first
    reports = [sample for sample in samples if sample.request.purpose is Purpose.REPORT]
    return reports[-1] if reports else nearest_sample(samples, leading)


def nearest_sample(samples: Sequence[Sample], finding: Finding) -> Sample:
    """Return the sample whose change is nearest to the median change of a finding."""
    candidates = independent(samples, finding.metric)
    return min(candidates, key=lambda sample: abs(finding.changes[sample.request.seed] - finding.change))


def _worth_settling(findings: Sequence[Finding], first: Sample) -> list[Finding]:
    """Return the unsettled findings that could change the verdict, lead the report or add a cause."""
    outcomes = {finding.outcome for finding in findings}
    unsettled = [finding for finding in findings if finding.outcome is Outcome.UNSETTLED]
    if Outcome.ROSE in outcomes:
        unsettled = [finding for finding in unsettled if finding.change > finding.allowance]
    elif Outcome.FELL in outcomes:
        unsettled = [finding for finding in unsettled if finding.change > 0 or finding.is_past_limit]
    moving = [finding for finding in findings if finding.outcome.has_moved] + unsettled
    return [finding for finding in unsettled if not any(_follows(finding, other, first) for other in moving)]


def _follows(finding: Finding, other: Finding, sample: Sample) -> bool:
    """Return whether a change is only a lesser effect of another metric's change, in the same functions.

    More instructions nearly always mean more cycles. Confirming those too would need a simulation, which
    takes twice as long, and would name the same cause. If `other` turns out to be noise, `finding` is sampled
    then.
    """
    is_lesser = finding.is_past_limit and finding.severity < other.severity
    if not (
        is_lesser and finding.change * other.change > 0 and finding.metric.adds_up and other.metric.adds_up
    ):
        return False
    others_deltas = sample.deltas_by_function(other.metric)
    unexplained = 0.0
    for function, delta in sample.deltas_by_function(finding.metric).items():
        share, others_share = delta / finding.change, max(0, others_deltas[function] / other.change)
        unexplained += max(0, share - _SAME_CAUSE_FACTOR * others_share) * abs(finding.change)
    return unexplained <= finding.allowance


def _confirmation(samples: Sequence[Sample], unsettled: Sequence[Finding]) -> SampleRequest:
    """Return a sample under a new seed.

    The first of each kind also records the call graph, for the causes.
    """
    past_limit = [finding for finding in unsettled if finding.is_past_limit]
    kind = _dearest_kind(past_limit or unsettled)
    has_call_graph = any(s.request.call_graph and s.request.kind.includes(kind) for s in samples)
    return SampleRequest(
        Purpose.CONFIRM,
        kind,
        seed=sum(sample.has_own_seed for sample in samples),
        call_graph=kind is not RunKind.UNCOUNTED and not has_call_graph,
    )


def _dearest_kind(findings: Sequence[Finding]) -> RunKind:
    """Return the dearest kind of run that these findings need. A simulation also counts instructions."""
    return max(finding.metric.kind for finding in findings)
