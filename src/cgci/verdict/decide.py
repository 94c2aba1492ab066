"""Choose a benchmark's verdict. This module is pure, and no other module sets or changes a verdict.

The steps apply in this order:

1. A refusal gives the verdict at once.
2. Otherwise the leading finding gives the verdict on the counts.
3. Wall time may overrule that, by the default check or by a limit of its own.
4. A verdict that would pass is refused if the runs could not have shown the change.
5. A `cgci-accept` line may turn a regression into `accepted`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cgci.model.result import Acceptance, Outcome, Verdict
from cgci.model.timing import Pace, Timing
from cgci.verdict.noise import Finding
from cgci.verdict.refusal import Refusal, RefusalCode
from cgci.walltime import pace

# The most pressing outcome comes first. So a rise in any metric is a regression, even if another one fell.
_VERDICTS_OF_OUTCOMES = {
    Outcome.ROSE: Verdict.REGRESSION,
    Outcome.FELL: Verdict.IMPROVEMENT,
    Outcome.SCATTERED: Verdict.NOT_COMPARED,
    Outcome.CHANCE: Verdict.NOISY,
    Outcome.LAYOUT: Verdict.NOISY,
    Outcome.OVERCOUNTED: Verdict.NOISY,
    Outcome.WITHIN_LIMIT: Verdict.UNCHANGED,
}
_VERDICTS_OF_REFUSALS = {
    RefusalCode.RUN_FAILED: Verdict.FAILED,
    RefusalCode.PROCESS_FAILED: Verdict.FAILED,
    RefusalCode.GAVE_UP: Verdict.FAILED,
    RefusalCode.UNEXPECTED_ERROR: Verdict.FAILED,
    RefusalCode.CLOCK_DRIVEN: Verdict.NOT_COMPARED,
    RefusalCode.KEEPS_STATE: Verdict.NOT_COMPARED,
    RefusalCode.ITERATIONS_DIFFER: Verdict.NOT_COMPARED,
    RefusalCode.UNMEASURABLE: Verdict.NOT_COMPARED,
    RefusalCode.CHANGE_NOT_RUN: Verdict.NOT_COMPARED,
    RefusalCode.SKIPPED: Verdict.SKIPPED,
    RefusalCode.ONLY_IN_HEAD: Verdict.NEW,
    RefusalCode.ONLY_IN_BASE: Verdict.REMOVED,
}


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """All that a verdict depends on."""

    refusal: Refusal | None = None  # If there is one, there are no findings and no time.
    may_be_new: bool = False  # The change seems to add the benchmark, so base may well fail to run it.
    findings: Sequence[Finding] = ()
    time: Timing | Refusal | None = None  # A refusal here says why the native runs failed.
    has_time_limit: bool = False
    change_not_run: Refusal | None = None  # Why the runs could not have shown the change, if that is so.
    acceptance: Acceptance | None = None


@dataclass(frozen=True)
class Decision:
    """A verdict, and what it rests on."""

    verdict: Verdict
    reason: str  # A `RefusalCode`, the leading finding's `Outcome`, or a code that starts with `time-`.
    counts_verdict: Verdict | None = None  # What the counts alone gave, where wall time overruled it.
    excess: float | None = None  # The largest rise past a limit, in percent.


def decide(evidence: Evidence) -> Decision:
    """Return the verdict that the evidence supports."""
    if evidence.refusal:
        return _by_refusal(evidence.refusal, may_be_new=evidence.may_be_new)
    decision = _by_counts(evidence.findings)
    if isinstance(evidence.time, Timing) and evidence.time.is_check:
        decision = _with_time_check(decision, evidence.time)
    elif evidence.time and evidence.has_time_limit:
        decision = _with_time_limit(decision, evidence.time)
    if evidence.change_not_run and decision.verdict not in (Verdict.REGRESSION, Verdict.FAILED):
        return _by_refusal(evidence.change_not_run, may_be_new=False)
    return _with_acceptance(decision, evidence.acceptance)


def leading_finding(findings: Sequence[Finding]) -> Finding | None:
    """Return the finding that gives the verdict on the counts, and that the headline is about.

    It has the most pressing outcome. Of several that moved, it is the one furthest past its limit.
    """
    for outcome in _VERDICTS_OF_OUTCOMES:
        if candidates := [finding for finding in findings if finding.outcome is outcome]:
            return max(candidates, key=lambda f: f.severity) if outcome.has_moved else candidates[0]
    return None


def _by_refusal(refusal: Refusal, *, may_be_new: bool) -> Decision:
    if not refusal.is_base:
        return Decision(_VERDICTS_OF_REFUSALS[refusal.code], refusal.code)
    base_lacks_it = may_be_new and refusal.code is not RefusalCode.UNEXPECTED_ERROR
    if base_lacks_it or refusal.code is RefusalCode.SKIPPED:
        return Decision(Verdict.NEW, RefusalCode.ONLY_IN_HEAD)
    return Decision(Verdict.NOT_COMPARED, refusal.code)  # Only head can fail: the change did not break base.


def _by_counts(findings: Sequence[Finding]) -> Decision:
    leading = leading_finding(findings)
    outcome = leading.outcome if leading else Outcome.WITHIN_LIMIT  # Every limit may be turned off.
    excess = None
    if outcome is Outcome.ROSE:
        # A rise that was left unsettled follows a confirmed one, and must be accepted with it.
        rises = [
            f for f in findings if f.outcome in (Outcome.ROSE, Outcome.UNSETTLED) and f.change > f.allowance
        ]
        excess = max(finding.percent for finding in rises)
    return Decision(_VERDICTS_OF_OUTCOMES[outcome], outcome, excess=excess)


def _with_time_limit(counts: Decision, time: Timing | Refusal) -> Decision:
    """Return the decision once a limit on wall time is applied. Time never excuses a rise in the counts."""
    if isinstance(time, Refusal):  # A limit that could not be checked must not pass.
        refused = _by_refusal(time, may_be_new=False)
        return _overruled(counts, refused.verdict, refused.reason)
    reason = f"time-{time.pace}"
    if time.pace is Pace.SLOWER:
        return _slower(counts, time)
    if time.pace is Pace.FASTER and counts.verdict is not Verdict.REGRESSION:
        return _overruled(counts, Verdict.IMPROVEMENT, reason)
    if time.is_in_doubt and counts.verdict is Verdict.UNCHANGED:
        return _overruled(counts, Verdict.NOISY, reason)
    return counts


def _with_time_check(counts: Decision, time: Timing) -> Decision:
    """Return the decision once the default check has confirmed that time moved."""
    is_slower, is_large = time.pace is Pace.SLOWER, pace.exceeds(time.change, pace.LARGE)
    is_explained = time.reason is not None or pace.exceeds(time.change, pace.BEYOND_LAYOUT)
    if is_large and is_explained:
        return _slower(counts, time) if is_slower else _overruled(counts, Verdict.IMPROVEMENT, "time-faster")
    is_contrary = counts.verdict is (Verdict.IMPROVEMENT if is_slower else Verdict.REGRESSION)
    if is_contrary and (is_large or is_explained):
        return _overruled(counts, Verdict.NOISY, "time-contrary")
    if is_large and counts.verdict is Verdict.UNCHANGED:
        return _overruled(counts, Verdict.NOISY, "time-layout")
    return counts


def _slower(counts: Decision, time: Timing) -> Decision:
    # The interval's lower end is used, so that chance does not break an accepted ceiling.
    counts = replace(counts, excess=max(counts.excess or 0, time.change.low))
    return _overruled(counts, Verdict.REGRESSION, "time-slower")


def _overruled(counts: Decision, verdict: Verdict, reason: str) -> Decision:
    if verdict is counts.verdict:
        return counts
    return replace(counts, verdict=verdict, reason=reason, counts_verdict=counts.verdict)


def _with_acceptance(decision: Decision, acceptance: Acceptance | None) -> Decision:
    is_within_ceiling = acceptance and decision.excess is not None and decision.excess <= acceptance.ceiling
    if decision.verdict is Verdict.REGRESSION and is_within_ceiling:
        return replace(decision, verdict=Verdict.ACCEPTED)
    return decision
