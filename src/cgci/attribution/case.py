"""The evidence on one change, and what it says of any one routine."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from cgci.attribution import pairing, reasons, suspects
from cgci.attribution.edits import Edits
from cgci.attribution.ledger import OWN_CODE, Charge, Ledger
from cgci.attribution.retelling import retell
from cgci.attribution.traces import Routine, Trace
from cgci.model.events import COUNTED, CYCLES
from cgci.model.profile import Profile
from cgci.model.result import Cause, Part
from cgci.model.source import Change, Frames
from cgci.profiles import names
from cgci.profiles.scope import Scope

_DUST = 0.0005  # of the total
_MOST_PARTS = 4
WORTH_LISTING = 0.05  # of the change that it is part of


@dataclass(frozen=True)
class ProfiledSide:
    """One side of the question."""

    profile: Profile
    frames: Frames = field(default_factory=dict)
    simulated: Profile | None = None  # another run of it, with branch events


@dataclass(frozen=True)
class Account:
    """What one side charges to one routine."""

    costs: Counter[tuple[int, str]]  # by head's line, and part
    totals: Counter[int]  # by each event's column
    calls: Counter[str]
    uncountable: set[str]


class Case:
    def __init__(
        self, base: ProfiledSide, head: ProfiledSide, event: str, change: Change | None, *, everything: bool
    ) -> None:
        """`everything` treats libraries as the project's code."""
        self.subjects, self.event = (base, head), event
        # Only misses and cycles need other events to explain them, and each event carried costs time.
        self.column = head.profile.events.index(event)
        needs_others = event == CYCLES or (event in COUNTED and event != "Ir")
        events = {name: at for at, name in enumerate(head.profile.events) if needs_others or name == event}
        before, after = (subject.profile.total(event) for subject in self.subjects)
        self.total_delta, self.dust = after - before, max(1, _DUST * max(before, after))
        self.edits = Edits(change) if change else None
        codebases = (change.base, change.head) if change else (None, None)
        told = (
            retell(side.profile, side.frames, Scope.of(side.profile, codebase, everything), events)
            for side, codebase in zip(self.subjects, codebases, strict=True)
        )
        self.base, self.head = pairing.pair(next(told), next(told), self.edits)
        self.suspects = suspects.choose(self.base, self.head, self.column, self.edits)
        self._ledgers = [
            Ledger(trace, self.suspects.routines, events.values()) for trace in (self.base, self.head)
        ]
        self.deltas = self._ledgers[1].totals(self.column)
        self.deltas.subtract(self._ledgers[0].totals(self.column))

    def seems_edited(self, routine: Routine) -> bool:
        """Without a diff, that is a guess from the lines that ran."""
        if self.edits or not self.subjects[0].profile.has_calls:
            return routine in self.suspects.edited
        return suspects.has_other_lines(self.base.lines(routine), self.head.lines(routine))

    def describe(self, routine: Routine, reason: reasons.Reason | None = None) -> Cause:
        edit, delta = self.suspects.edited.get(routine), self.deltas[routine]
        base = self._account(self._ledgers[0].charges(routine), self._to_head(routine))
        head = self._account(self._ledgers[1].charges(routine), lambda line: line)
        changes = head.costs.copy()
        changes.subtract(base.costs)
        cause = Cause(
            function=self.head.spellings.get(routine) or self.base.spellings[routine],
            file=routine.file or None,
            line=_line(changes, edit.lines if edit else self.head.lines(routine)),
            delta=delta,
            edited=edit is not None,
            through=edit.through if edit else None,
            base_calls=self.base.entries.get(routine),
            head_calls=self.head.entries.get(routine),
            parts=_parts(changes, base, head),
        )
        cause.reason, cause.remedy = reason or self._reason(routine, cause, base, head)
        return cause

    def _account(self, charges: Iterable[Charge], head_line: Callable[[int], int]) -> Account:
        account = Account(Counter(), Counter(), Counter(), set())
        for line, part, costs, calls in charges:
            account.costs[line and head_line(line), part] += costs[self.column]
            account.totals.update(costs)
            account.calls[part] += calls or 0
            account.uncountable.update([part] if calls is None else [])
        return account

    def _to_head(self, routine: Routine) -> Callable[[int], int]:
        """From a line of base's."""
        if self.edits:
            return self.edits.diff(routine.file).head_line
        before, after = (min(trace.lines(routine), default=0) for trace in (self.base, self.head))
        return lambda line: line + after - before if after else line

    @cached_property
    def _new_allocations(self) -> int:
        before, after = (reasons.allocations(subject.profile) for subject in self.subjects)
        return after - before

    def _reason(self, routine: Routine, cause: Cause, *accounts: Account) -> reasons.Reason:
        base, head = self.subjects
        charged = [{event: side.totals[at] for event, at in self.head.events.items()} for side in accounts]
        reason = reasons.why(cause, self.event, charged[0], charged[1], self._new_allocations)
        if self.event != "Ir" or cause.delta < 0 or not base.simulated or not head.simulated:
            return reason
        return reasons.with_mispredictions(
            reason,
            cause.delta,
            _hosting(routine, self.base, base.simulated),
            _hosting(routine, self.head, head.simulated),
        )


def _hosting(routine: Routine, trace: Trace, profile: Profile) -> dict[str, int]:
    """The self cost of the symbols that hold the routine's code."""
    hosts = {names.fold(symbol.name) for symbol in trace.hosts(routine)}
    return profile.summed(
        costs for symbol, costs in profile.self_costs.items() if names.fold(symbol.name) in hosts
    )


def _line(changes: Counter[tuple[int, str]], candidates: Collection[int]) -> int | None:
    """A line also answers for those that follow it, as a new condition does for the call that it guards."""
    ordered, direction = sorted(candidates), 1 if changes.total() >= 0 else -1
    scores = dict.fromkeys(ordered, 0)
    for (line, _), change in changes.items():
        if line and ordered:
            scores[ordered[max(0, bisect_right(ordered, line) - 1)]] += direction * change
    return max(scores, key=scores.__getitem__, default=None)


def _parts(changes: Counter[tuple[int, str]], base: Account, head: Account) -> list[Part]:
    parts = []
    for name in sorted({part for _, part in changes}):
        lines = sorted(line for line, part in head.costs if part == name != OWN_CODE and line)
        before, after = (
            None if name in {OWN_CODE, *side.uncountable} else side.calls[name] for side in (base, head)
        )
        line = max(lines, key=lambda line: abs(changes[line, name]), default=None)
        delta = sum(change for (_, part), change in changes.items() if part == name)
        parts.append(Part(name=name, line=line, delta=delta, base_calls=before, head_calls=after))
    least = WORTH_LISTING * abs(changes.total())
    notable = [part for part in parts if part.delta and (abs(part.delta) >= least or part.name == OWN_CODE)]
    return sorted(notable, key=lambda part: -abs(part.delta))[:_MOST_PARTS]
