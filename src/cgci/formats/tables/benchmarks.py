"""Turns the benchmarks in any of cgci's own artefacts into two runs, base and head."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cgci.formats import limits
from cgci.formats.malformed import Malformed, quoted
from cgci.model.profile import Column, Function, Profile, accumulate

SIDE_NAMES = ("base", "head")


@dataclass(slots=True)
class ExportedCosts:
    """Holds what an artefact says about one side of one benchmark. Costs are by event."""

    totals: dict[str, int] = field(default_factory=dict)
    functions: list[tuple[Function, Mapping[str, int]]] = field(default_factory=list)


# The first key is a benchmark's name. The second is the name of a side, for those that were measured.
CostsByBenchmark = dict[str, dict[str, ExportedCosts]]


def base_and_head(
    benchmarks: CostsByBenchmark, wanted: str | None, *, prefix_names: bool = True
) -> list[Column]:
    """Return a run for each side, with the `wanted` benchmark, or else with all of them added up.

    If there are several, `prefix_names` calls each function `BENCHMARK: FUNCTION`.
    """
    listing = f"Its benchmarks are {', '.join(map(quoted, benchmarks))}."
    if wanted is not None and benchmarks:
        if wanted not in benchmarks:
            raise Malformed(f"there is no benchmark called {quoted(wanted)}", listing)
        benchmarks = {wanted: benchmarks[wanted]}
    if not any(benchmarks.values()):
        raise Malformed("it holds no measured benchmark", "Pass the result of a `cgci compare` that ran.")
    has_several = len(benchmarks) > 1
    if has_several:
        # A benchmark that only head has would pass for a rise in the total.
        benchmarks = {name: sides for name, sides in benchmarks.items() if len(sides) == len(SIDE_NAMES)}
        if not benchmarks:
            raise Malformed("no benchmark was measured on both sides", f"Select one. {listing}")
    events = _shared_events([costs for sides in benchmarks.values() for costs in sides.values()])
    runs = []
    for side in SIDE_NAMES:
        measured = {name: sides[side] for name, sides in benchmarks.items() if side in sides}
        profile = _add_up(measured, events, prefix_names=prefix_names and has_several) if measured else None
        runs.append(Column(side, profile))
    return runs


def _shared_events(exported: list[ExportedCosts]) -> list[str]:
    """Return the events that all of them have. One that some benchmarks lack has no true total."""
    events = [event for event in exported[0].totals if all(event in costs.totals for costs in exported)]
    if not events:
        raise Malformed("the measurements have no event in common", "Select one benchmark.")
    limits.check_events(len(events))
    return events


def _add_up(benchmarks: dict[str, ExportedCosts], events: list[str], *, prefix_names: bool) -> Profile:
    """Return one profile for one side of the benchmarks. What the functions leave over is unlisted."""
    profile = Profile(events.copy())
    for benchmark, exported in benchmarks.items():
        for function, costs_by_event in exported.functions:
            costs = [costs_by_event.get(event, 0) for event in events]
            if any(costs):
                name = f"{benchmark}: {function.name}" if prefix_names else function.name
                accumulate(profile.self_costs, function._replace(name=name), costs)
    unlisted = [
        sum(exported.totals[event] for exported in benchmarks.values()) - listed
        for event, listed in profile.totals().items()
    ]
    if min(unlisted) < 0:
        raise Malformed("the functions add up to more than the totals", "Measure again.")
    profile.unlisted = unlisted if any(unlisted) else None
    return profile
