"""Turn the benchmarks in any of cgci's own artefacts into two runs, base and head."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cgci.formats import limits
from cgci.formats.malformed import Malformed, quoted
from cgci.model.profile import Column, Function, Profile, accumulate

SIDES = ("base", "head")


@dataclass(slots=True)
class Measured:
    """One side of one benchmark."""

    totals: dict[str, int] = field(default_factory=dict)
    functions: list[tuple[Function, Mapping[str, int]]] = field(default_factory=list)


Benchmarks = dict[str, dict[str, Measured]]  # by name, then by the sides that were measured


def columns(benchmarks: Benchmarks, wanted: str | None, *, prefix: bool = True) -> list[Column]:
    names = f"Its benchmarks are {', '.join(map(quoted, benchmarks))}."
    if wanted is not None and benchmarks:
        if wanted not in benchmarks:
            raise Malformed(f"there is no benchmark called {quoted(wanted)}", names)
        benchmarks = {wanted: benchmarks[wanted]}
    if not any(benchmarks.values()):
        raise Malformed("it holds no measured benchmark", "Pass the result of a `cgci compare` that ran.")
    several = len(benchmarks) > 1
    if several:
        # One that only head has would pass for a rise in the total.
        benchmarks = {name: sides for name, sides in benchmarks.items() if len(sides) == len(SIDES)}
        if not benchmarks:
            raise Malformed("no benchmark was measured on both sides", f"Select one. {names}")
    events = _shared_events([side for sides in benchmarks.values() for side in sides.values()])
    runs = []
    for side in SIDES:
        measured = {name: sides[side] for name, sides in benchmarks.items() if side in sides}
        runs.append(Column(side, _profile(measured, events, prefix and several) if measured else None))
    return runs


def _shared_events(sides: list[Measured]) -> list[str]:
    """An event that some benchmarks lack has no true total."""
    events = [event for event in sides[0].totals if all(event in side.totals for side in sides)]
    if not events:
        raise Malformed("the measurements have no event in common", "Select one benchmark.")
    limits.check_events(len(events))
    return events


def _profile(benchmarks: dict[str, Measured], events: list[str], prefix: bool) -> Profile:
    profile = Profile(events.copy())
    for name, measured in benchmarks.items():
        for function, named in measured.functions:
            costs = [named.get(event, 0) for event in events]
            if any(costs):
                label = f"{name}: {function.name}" if prefix else function.name
                accumulate(profile.self_costs, function._replace(name=label), costs)
    unlisted = [
        sum(measured.totals[event] for measured in benchmarks.values()) - listed
        for event, listed in profile.totals().items()
    ]
    if min(unlisted) < 0:
        raise Malformed("the functions add up to more than the totals", "Measure again.")
    profile.unlisted = unlisted if any(unlisted) else None
    return profile
