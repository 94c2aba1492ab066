"""Describe one suspect as a cause: the line to point at, the parts of its change, and the reason."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from cgci.attribution import reasons
from cgci.attribution.allocation import OWN_CODE, Charge
from cgci.attribution.analysis import Attribution
from cgci.attribution.source_profile import SourceFunction, SourceProfile
from cgci.model.events import INSTRUCTIONS
from cgci.model.profile import Profile
from cgci.model.result import Cause, Part
from cgci.model.sides import Sides
from cgci.profiles import names

WORTH_LISTING = 0.05  # of the change that a cause or a part belongs to
_MOST_PARTS = 4

CostsByLineAndPart = Counter[tuple[int, str]]  # The line is head's, or 0 if it is unknown.


@dataclass(frozen=True)
class _ChargeTotals:
    """Adds up what one side charges to one suspect."""

    costs: CostsByLineAndPart = field(default_factory=Counter)  # of the event that is being explained
    by_column: Counter[int] = field(default_factory=Counter)  # of every event that is carried
    calls: Counter[str] = field(default_factory=Counter)  # by part
    inlined_parts: set[str] = field(default_factory=set)

    def calls_to(self, part: str) -> int | None:
        """Return how often a part is called, or None if that cannot be counted."""
        return None if part == OWN_CODE or part in self.inlined_parts else self.calls[part]


def describe(
    attribution: Attribution, function: SourceFunction, reason: reasons.Reason | None = None
) -> Cause:
    """Return a function's change as a cause. Its reason is worked out, unless one is given."""
    base, head = attribution.profiles
    allocations, column = attribution.allocations, attribution.column
    charged = Sides(
        base=_add_up(allocations.base.charges(function), column, _head_line_finder(attribution, function)),
        head=_add_up(allocations.head.charges(function), column, lambda line: line),
    )
    changes = charged.head.costs.copy()
    changes.subtract(charged.base.costs)
    edit = attribution.suspects.edited.get(function)
    cause = Cause(
        function=head.full_names.get(function) or base.full_names[function],
        file=function.file or None,
        line=_likeliest_line(changes, edit.lines if edit else head.lines(function)),
        delta=attribution.deltas[function],
        edited=edit is not None,
        through=edit.through if edit else None,
        base_calls=base.call_counts.get(function),
        head_calls=head.call_counts.get(function),
        parts=_notable_parts(changes, charged),
    )
    cause.reason, cause.remedy = reason or _find_reason(attribution, function, cause, charged)
    return cause


def _head_line_finder(attribution: Attribution, function: SourceFunction) -> Callable[[int], int]:
    """Return a map from a function's lines in base to head's. Without a diff, all move as its first did."""
    if attribution.edits:
        return attribution.edits.diff(function.file).head_line
    first_lines = attribution.profiles.map(lambda profile: min(profile.lines(function), default=0))
    shift = first_lines.head - first_lines.base if first_lines.head else 0
    return lambda line: line + shift


def _add_up(charges: Iterable[Charge], column: int, head_line: Callable[[int], int]) -> _ChargeTotals:
    totals = _ChargeTotals()
    for charge in charges:
        line = head_line(charge.line) if charge.line else 0
        totals.costs[line, charge.part] += charge.costs[column]
        totals.by_column.update(charge.costs)
        if charge.calls is None:
            totals.inlined_parts.add(charge.part)
        else:
            totals.calls[charge.part] += charge.calls
    return totals


def _likeliest_line(changes: CostsByLineAndPart, candidates: Collection[int]) -> int | None:
    """Return the candidate line whose cost moved furthest in the direction of the whole change.

    A line also answers for those that follow it, as a new condition does for the call that it guards."""
    if not candidates:
        return None
    ordered = sorted(candidates)
    direction = 1 if changes.total() >= 0 else -1
    scores = dict.fromkeys(ordered, 0)
    for (line, _), change in changes.items():
        if line:
            answerable = ordered[max(0, bisect_right(ordered, line) - 1)]
            scores[answerable] += direction * change
    return max(scores, key=scores.__getitem__)


def _notable_parts(changes: CostsByLineAndPart, charged: Sides[_ChargeTotals]) -> list[Part]:
    """Return the parts that moved most, in order. A suspect's own code counts if it moved at all."""
    parts = [_describe_part(name, changes, charged) for name in sorted({part for _, part in changes})]
    least = WORTH_LISTING * abs(changes.total())
    notable = [part for part in parts if part.delta and (abs(part.delta) >= least or part.name == OWN_CODE)]
    return sorted(notable, key=lambda part: -abs(part.delta))[:_MOST_PARTS]


def _describe_part(name: str, changes: CostsByLineAndPart, charged: Sides[_ChargeTotals]) -> Part:
    """Return one part's change, at the line in head where it moved most."""
    lines = []
    if name != OWN_CODE:
        lines = sorted(line for line, part in charged.head.costs if part == name and line)
    return Part(
        name=name,
        line=max(lines, key=lambda line: abs(changes[line, name]), default=None),
        delta=sum(change for (_, part), change in changes.items() if part == name),
        base_calls=charged.base.calls_to(name),
        head_calls=charged.head.calls_to(name),
    )


def _find_reason(
    attribution: Attribution, function: SourceFunction, cause: Cause, charged: Sides[_ChargeTotals]
) -> reasons.Reason:
    profiles, simulated = attribution.profiles, attribution.sides.map(lambda side: side.simulated)
    events = profiles.head.events
    costs = charged.map(lambda totals: {event: totals.by_column[column] for event, column in events.items()})
    reason = reasons.direct_reason(cause, attribution.event, costs, attribution.extra_heap_allocations)
    if attribution.event != INSTRUCTIONS or cause.delta < 0 or not simulated.base or not simulated.head:
        return reason
    simulated_costs = Sides(
        base=_host_costs(function, profiles.base, simulated.base),
        head=_host_costs(function, profiles.head, simulated.head),
    )
    return reasons.with_mispredictions(reason, cause.delta, simulated_costs)


def _host_costs(function: SourceFunction, profile: SourceProfile, simulated: Profile) -> dict[str, int]:
    """Return the self cost, in the simulated run, of the symbols that hold a function's code."""
    hosts = {names.fold(symbol.name) for symbol in profile.host_symbols(function)}
    return simulated.summed(
        costs for symbol, costs in simulated.self_costs.items() if names.fold(symbol.name) in hosts
    )
