"""Rank the suspects by how well each explains a change."""

from collections.abc import Sequence
from dataclasses import dataclass

from cgci.attribution import reasons
from cgci.attribution.case import WORTH_LISTING, Case, ProfiledSide
from cgci.attribution.traces import Routine
from cgci.attribution.vectors import Vectors
from cgci.build.binaries.compiler_output import CompilerOutput
from cgci.model.result import Cause
from cgci.model.source import Change
from cgci.profiles import names

_MOST_CAUSES = 5
_EXPLAINS = 0.25  # of the change

_OUTSIDE = "The change lies outside the project's compiled code."
_UNEDITED = "No edited function explains this. Look at changed types, data, dependencies and build flags."
NO_SYMBOLS = "The program has no symbols. For functions and lines, build it with `-g` and do not strip it."
NO_DEBUG_INFO = "There is no debug information. For lines, build with `-g`, or in Cargo `debug = true`."
_NO_CALLS = "There is no call graph. With one, a library's cost would be charged to the code that calls it."
_NO_REPOSITORY = "Only profiles were compared. `cgci compare` also sees inlined functions and the diff."


@dataclass
class Explanation:
    causes: list[Cause]  # likeliest first
    notes: list[str]  # what limits the answer, and what would improve it


def explain(
    base: ProfiledSide,
    head: ProfiledSide,
    event: str,
    change: Change | None = None,
    builds: Sequence[CompilerOutput] = (),
) -> Explanation:
    """Both profiles must have the same events, in the same order. `builds` are base's and head's."""
    has_calls = base.profile.has_calls and head.profile.has_calls
    case = Case(base, head, event, change, everything=not has_calls)
    if causes := _causes(case):
        losses = _tell_lost_vectors(case, causes, builds)
        return Explanation(causes, [*losses, *_notes(case, causes, has_calls)])
    if has_calls and abs(case.total_delta) >= case.dust:
        del case  # each takes about as much memory as the profiles
        causes = _causes(Case(base, head, event, change, everything=True))
    return Explanation(causes, [_OUTSIDE] if causes else [])


def _causes(case: Case) -> list[Cause]:
    least = max(case.dust, WORTH_LISTING * abs(case.total_delta))
    notable = (routine for routine, delta in case.deltas.items() if abs(delta) >= least)
    ranked = sorted(notable, key=lambda routine: _rank(case, routine))[:_MOST_CAUSES]
    if not ranked:
        return []
    if case.edits:
        # Sharing out a cycle's cost is approximate, and leaves ripples on its untouched callers.
        edited = [routine for routine in ranked if routine in case.suspects.edited]
        if abs(case.total_delta - sum(case.deltas[routine] for routine in edited)) < 0.15 * abs(
            case.total_delta
        ):
            ranked = [
                r for r in ranked if r in edited or abs(case.deltas[r]) >= _EXPLAINS * abs(case.total_delta)
            ]
    first, covered = _instigator(case, ranked[0]) if case.edits else _inlining_flip(case, ranked)
    causes = [*first, *(case.describe(routine) for routine in ranked if routine not in covered)]
    along = (routine for routine in ranked if case.deltas[routine] * case.total_delta > 0)
    if not first and causes[0].delta * case.total_delta < 0 and (landing := next(along, None)):
        causes[0].reason += reasons.outweighed(landing.name, case.deltas[landing], case.event)
        causes[0].remedy = None
    return causes


def _rank(case: Case, routine: Routine) -> tuple[bool, float, Routine]:
    delta = case.deltas[routine]
    # Cost that moves against the total is more often the price of a change than its point.
    weight = abs(delta) * (1 if delta * case.total_delta >= 0 else 0.3)
    return (
        not (abs(delta) >= _EXPLAINS * abs(case.total_delta) and case.seems_edited(routine)),
        -weight,
        routine,
    )


def _instigator(case: Case, landing: Routine) -> tuple[list[Cause], list[Routine]]:
    """An edit can be cheap itself and make other code dear, as a worse hash function does."""
    edited = case.suspects.edited
    ran = [routine for routine, edit in edited.items() if edit.ran] or list(edited)
    consulted = [routine for routine in ran if routine in case.suspects.callees(landing)]
    candidates = consulted if case.edits and case.edits.other_files else consulted or ran
    if landing in edited or not candidates:
        return [], []
    own = case.head.own_costs(case.column)
    instigator = max(candidates, key=lambda routine: (abs(case.deltas[routine]), own[routine], routine))
    return [case.describe(instigator, reasons.indirect(landing.name, case.deltas[landing], case.event))], [
        instigator
    ]


def _inlining_flip(case: Case, ranked: list[Routine]) -> tuple[list[Cause], list[Routine]]:
    """Without debug information, a change in a function's inlining shows only in its callers."""
    callees = case.suspects.callees
    for had, lacks, reason in (
        (case.base, case.head, "is now inlined"),
        (case.head, case.base, "is no longer inlined"),
    ):
        for flipped in sorted(callees(ranked[0]) - lacks.ran):
            hosts = [routine for routine in ranked if flipped in callees(routine)]
            if len(hosts) > 1 and all(lacks.callees(host) & callees(flipped) for host in hosts):
                delta = sum(case.deltas[host] for host in hosts)
                return [
                    Cause(
                        function=had.spellings[flipped], file=flipped.file or None, delta=delta, reason=reason
                    )
                ], hosts
    return [], []


def _tell_lost_vectors(case: Case, causes: list[Cause], builds: Sequence[CompilerOutput]) -> list[str]:
    """Add each loss to its cause. A report spells out only the first cause, so another's needs a note."""
    if not builds or not case.edits:
        return []
    vectors, notes = Vectors(case, case.edits, *builds), []
    routines = {(routine.file, case.head.spellings[routine]): routine for routine in case.head.ran}
    for cause in causes:
        routine = routines.get((cause.file or "", cause.function))
        if routine and cause.delta > 0 and (loss := vectors.lost_by(routine)):
            clause = reasons.unvectorised(loss.loop.file, loss.loop.lines.start, is_partial=loss.is_partial)
            cause.reason += f", and {clause}"
            cause.remedy = reasons.ASK_THE_VECTORISER
            notes += [f"In `{routine.name}`, {clause}."] * (cause is not causes[0])
    return notes[:1]


def _notes(case: Case, causes: list[Cause], has_calls: bool) -> list[str]:
    if causes[0].function.startswith(names.UNNAMED):
        return [NO_SYMBOLS]
    # A table of costs has no lines, however the program was built.
    if not causes[0].file and "Ir" in case.head.events and case.subjects[1].profile.has_sites:
        return [NO_DEBUG_INFO]
    if not has_calls:
        return [_NO_CALLS]
    if not case.edits:
        return [_NO_REPOSITORY]
    others = ", ".join(f"`{path}`" for path in case.edits.other_files[:3])
    return [] if causes[0].edited else [_UNEDITED + f" The change also touches {others}." * bool(others)]
