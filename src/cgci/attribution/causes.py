"""Rank the suspects by how well each explains a change."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cgci.attribution import reasons
from cgci.attribution.analysis import Attribution, ProfiledSide
from cgci.attribution.description import WORTH_LISTING, describe
from cgci.attribution.edits import Edits
from cgci.attribution.source_profile import SourceFunction
from cgci.attribution.vectorisation import LostVectorisationFinder
from cgci.build.binaries.compiler_output import CompilerOutput
from cgci.model.events import INSTRUCTIONS
from cgci.model.result import Cause
from cgci.model.sides import Sides
from cgci.model.source import Change
from cgci.profiles import names

_MOST_CAUSES = 5
_MOST_OTHER_FILES = 3  # named in a note
_MAJOR_SHARE = 0.25  # of the change; a function that moved this much goes a good way to explaining it
_LEAST_UNEXPLAINED = 0.15  # of the change; if edited functions leave less, they explain it all
_OPPOSING_WEIGHT = 0.3  # Cost that moves against the total is more often a change's price than its point.

_OUTSIDE = "The change lies outside the project's compiled code."
_UNEDITED = "No edited function explains this. Look at changed types, data, dependencies and build flags."
NO_SYMBOLS = "The program has no symbols. For functions and lines, build it with `-g` and do not strip it."
NO_DEBUG_INFO = "There is no debug information. For lines, build with `-g`, or in Cargo `debug = true`."
_NO_CALLS = "There is no call graph. With one, a library's cost would be charged to the code that calls it."
_NO_REPOSITORY = "Only profiles were compared. `cgci compare` also sees inlined functions and the diff."


@dataclass
class Explanation:
    """Holds the answer to why a cost moved."""

    causes: list[Cause]  # likeliest first
    notes: list[str]  # what limits the answer, and what would improve it


class _InferredCause(NamedTuple):
    """Holds a cause that goes first although the cost moved elsewhere, and the suspects it stands for."""

    cause: Cause
    replaces: list[SourceFunction]


def explain(
    base: ProfiledSide,
    head: ProfiledSide,
    event: str,
    change: Change | None = None,
    builds: Sequence[CompilerOutput] = (),
) -> Explanation:
    """Return the causes of the change in one event.

    Both profiles must have the same events, in the same order. `builds` are base's and head's."""
    sides = Sides(base, head)
    has_calls = base.profile.has_calls and head.profile.has_calls
    attribution = Attribution(sides, event, change, includes_libraries=not has_calls)
    if causes := _find_causes(attribution):
        notes = _add_lost_vectorisation(attribution, causes, Sides(*builds)) if builds else []
        return Explanation(causes, notes + _limitations(attribution, causes[0], has_calls=has_calls))
    if has_calls and abs(attribution.total_delta) >= attribution.noise_floor:
        del attribution  # Each takes about as much memory as the profiles.
        causes = _find_causes(Attribution(sides, event, change, includes_libraries=True))
    return Explanation(causes, [_OUTSIDE] if causes else [])


def _find_causes(attribution: Attribution) -> list[Cause]:
    ranked = _rank_suspects(attribution)
    if not ranked:
        return []
    if attribution.edits:
        ranked = _without_sharing_errors(attribution, ranked)
        inferred = _find_indirect_cause(attribution, attribution.edits, ranked[0])
    else:
        inferred = _find_inlining_change(attribution, ranked)
    if inferred:
        others = [function for function in ranked if function not in inferred.replaces]
        return [inferred.cause, *(describe(attribution, function) for function in others)]
    causes = [describe(attribution, function) for function in ranked]
    _say_if_outweighed(attribution, causes[0], ranked)
    return causes


def _rank_suspects(attribution: Attribution) -> list[SourceFunction]:
    """Return the suspects that are worth listing: edited ones that moved a lot first, then by size."""

    def rank(function: SourceFunction) -> tuple[bool, float, SourceFunction]:
        delta = attribution.deltas[function]
        is_major_edit = _has_major_share(attribution, function) and attribution.seems_edited(function)
        weight = _OPPOSING_WEIGHT if delta * attribution.total_delta < 0 else 1
        return not is_major_edit, -abs(delta) * weight, function

    least = max(attribution.noise_floor, WORTH_LISTING * abs(attribution.total_delta))
    notable = (function for function, delta in attribution.deltas.items() if abs(delta) >= least)
    return sorted(notable, key=rank)[:_MOST_CAUSES]


def _has_major_share(attribution: Attribution, function: SourceFunction) -> bool:
    return abs(attribution.deltas[function]) >= _MAJOR_SHARE * abs(attribution.total_delta)


def _without_sharing_errors(attribution: Attribution, ranked: list[SourceFunction]) -> list[SourceFunction]:
    """Drop the untouched functions that moved a little, if the edited ones explain the change.

    Sharing out a cycle's cost is approximate, and leaves small changes on its untouched callers."""
    edited = [function for function in ranked if function in attribution.suspects.edited]
    unexplained = attribution.total_delta - sum(attribution.deltas[function] for function in edited)
    if abs(unexplained) >= _LEAST_UNEXPLAINED * abs(attribution.total_delta):
        return ranked
    return [function for function in ranked if function in edited or _has_major_share(attribution, function)]


def _find_indirect_cause(
    attribution: Attribution, edits: Edits, leader: SourceFunction
) -> _InferredCause | None:
    """Return the likeliest edit behind the change in `leader`, the first suspect, if that is untouched.

    An edit can be cheap itself and make other code costly, as a worse hash function does."""
    edited, deltas = attribution.suspects.edited, attribution.deltas
    if leader in edited:
        return None
    edits_that_ran = [function for function, edit in edited.items() if edit.ran] or list(edited)
    candidates = [function for function in edits_that_ran if function in attribution.suspects.callees(leader)]
    # A changed data or build file is a likelier cause than an edit that the leader does not call.
    if not candidates and not edits.other_files:
        candidates = edits_that_ran
    if not candidates:
        return None
    self_costs = attribution.profiles.head.self_costs(attribution.column)
    likeliest = max(candidates, key=lambda function: (abs(deltas[function]), self_costs[function], function))
    reason = reasons.indirect_reason(leader.name, deltas[leader], attribution.event)
    return _InferredCause(describe(attribution, likeliest, reason), replaces=[likeliest])


def _find_inlining_change(attribution: Attribution, ranked: list[SourceFunction]) -> _InferredCause | None:
    """Return a function that is inlined on one side only, if that moved several of the suspects.

    Without debug information, a change in a function's inlining shows only in its callers."""
    base, head = attribution.profiles
    callees = attribution.suspects.callees
    for calling_side, inlining_side, reason in (
        (base, head, "is now inlined"),
        (head, base, "is no longer inlined"),
    ):
        for function in sorted(callees(ranked[0]) - inlining_side.ran):
            callers = [caller for caller in ranked if function in callees(caller)]
            # Where it is inlined, its callers make its calls.
            if len(callers) > 1 and all(
                inlining_side.callees(caller) & callees(function) for caller in callers
            ):
                cause = Cause(
                    function=calling_side.full_names[function],
                    file=function.file or None,
                    delta=sum(attribution.deltas[caller] for caller in callers),
                    reason=reason,
                )
                return _InferredCause(cause, replaces=callers)
    return None


def _say_if_outweighed(attribution: Attribution, cause: Cause, ranked: list[SourceFunction]) -> None:
    """If a cause moved against the total, add to its reason the first suspect that moved with the total."""
    deltas, total_delta = attribution.deltas, attribution.total_delta
    with_the_total = [function for function in ranked if deltas[function] * total_delta > 0]
    if cause.delta * total_delta < 0 and with_the_total:
        other = with_the_total[0]
        cause.reason += reasons.outweighed_clause(other.name, deltas[other], attribution.event)
        cause.remedy = None


def _add_lost_vectorisation(
    attribution: Attribution, causes: list[Cause], builds: Sides[CompilerOutput]
) -> list[str]:
    """Add each loop that is no longer vectorised to its cause's reason, and return at most one note.

    A report spells out only the first cause, so another's loop needs the note."""
    if not attribution.edits:
        return []
    finder, head = LostVectorisationFinder(attribution, attribution.edits, builds), attribution.profiles.head
    functions = {(function.file, head.full_names[function]): function for function in head.ran}
    notes = []
    for cause in causes:
        function = functions.get((cause.file or "", cause.function))
        if not function or cause.delta <= 0:
            continue
        if loss := finder.costliest_loss(function):
            clause = reasons.unvectorised_clause(
                loss.loop.file, loss.loop.lines.start, is_partial=loss.is_partial
            )
            cause.reason += f", and {clause}"
            cause.remedy = reasons.VECTORISATION_REMEDY
            if cause is not causes[0]:
                notes.append(f"In `{function.name}`, {clause}.")
    return notes[:1]


def _limitations(attribution: Attribution, first_cause: Cause, *, has_calls: bool) -> list[str]:
    """Return a note on what most limits the answer, if anything does."""
    if first_cause.function.startswith(names.UNNAMED):
        return [NO_SYMBOLS]
    # A table of costs has no lines, however the program was built.
    could_have_lines = (
        INSTRUCTIONS in attribution.profiles.head.events and attribution.sides.head.profile.has_sites
    )
    if not first_cause.file and could_have_lines:
        return [NO_DEBUG_INFO]
    if not has_calls:
        return [_NO_CALLS]
    if not attribution.edits:
        return [_NO_REPOSITORY]
    if first_cause.edited:
        return []
    other_files = ", ".join(f"`{path}`" for path in attribution.edits.other_files[:_MOST_OTHER_FILES])
    return [f"{_UNEDITED} The change also touches {other_files}." if other_files else _UNEDITED]
