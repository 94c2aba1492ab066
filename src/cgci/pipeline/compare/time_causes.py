"""Place the reason for a change in time in the source: a function, a line and a sentence."""

from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from cgci.attribution import causes
from cgci.attribution.analysis import ProfiledSide
from cgci.attribution.edits import Edits
from cgci.attribution.source_profile import SourceFunction
from cgci.build.binaries import executed, symbols
from cgci.measure.session import Tree
from cgci.model.events import INSTRUCTIONS
from cgci.model.profile import Profile, accumulate
from cgci.model.result import Cause
from cgci.model.sides import Sides
from cgci.model.source import Change, Codebase
from cgci.model.timing import Pace, TimeReason
from cgci.profiles import names
from cgci.profiles.project_code import ProjectCode
from cgci.report import numbers
from cgci.verdict.library_parts import is_in_loader
from cgci.verdict.time_check import CheckedTime
from cgci.verdict.time_reasons import ATOMICS, SYSTEM_CALLS, SYSTEM_TIME
from cgci.walltime.native_profile import NATIVE_TIME

_MUCH_OF_THE_CHANGE = 0.25
_DIVISIONS = "divisions"
# The events whose change shows where each reason arose. Of several, the one that moved most is used.
_EVENTS = {
    TimeReason.SYSTEM_CALLS: [SYSTEM_CALLS],
    TimeReason.WAITING: [SYSTEM_TIME],
    TimeReason.KERNEL: [SYSTEM_TIME],
    TimeReason.PAGE_FAULTS: ["DLmw", "DLmr"],  # The first touch of a page also misses every cache.
    TimeReason.ATOMICS: [ATOMICS],
    TimeReason.DIVISIONS: [_DIVISIONS],
    TimeReason.MISPREDICTIONS: ["Bcm", "Bim"],
    TimeReason.CACHE_MISSES: ["D1mr", "D1mw", "DLmr", "DLmw"],
}


def cause_of(checked: CheckedTime, trees: Sides[Tree], change: Change) -> Cause | None:
    """Return the function that is most to blame for a change in time, if one can be named."""
    reason, sign = checked.timing.reason, 1 if checked.timing.pace is Pace.SLOWER else -1
    if reason in _EVENTS and checked.counted:
        return _counted_cause(reason, sign, checked.counted, trees, change)
    return _sampled_cause(sign, checked.native, change) if checked.native else None


def _counted_cause(
    reason: TimeReason, sign: int, profiles: Sides[Profile], trees: Sides[Tree], change: Change
) -> Cause | None:
    """Return the first cause of the change in the reason's event, among those that moved the way time did."""
    if reason is TimeReason.DIVISIONS:
        profiles = profiles.map(_with_divisions)
    event = max(
        _EVENTS[reason], key=lambda name: sign * (profiles.head.total(name) - profiles.base.total(name))
    )
    base, head = (
        ProfiledSide(_without_loader(profile), symbols.inlined_frames(profile, tree.root))
        for profile, tree in zip(profiles, trees, strict=True)
    )
    cause = next((c for c in causes.explain(base, head, event, change).causes if c.delta * sign > 0), None)
    if cause is None or reason in (TimeReason.MISPREDICTIONS, TimeReason.CACHE_MISSES):
        return cause  # Attribution has sentences of its own for those.
    return cause.model_copy(update={"reason": _sentence(reason, cause), "remedy": None})


def _sampled_cause(sign: int, native: Sides[Profile], change: Change) -> Cause | None:
    """Return the project's function whose own native time moved most, if that is much of the whole change."""
    base, head = _time_by_line(native.base, change.base), _time_by_line(native.head, change.head)
    deltas = {
        function: head[function].total() - base[function].total() for function in sorted({*base, *head})
    }
    function = max(deltas, key=lambda candidate: sign * deltas[candidate], default=None)
    whole = native.head.total(NATIVE_TIME) - native.base.total(NATIVE_TIME)
    if function is None or sign * deltas[function] < _MUCH_OF_THE_CHANGE * abs(whole):
        return None
    edit = Edits(change).find_edit(function, base_lines=set(base[function]), head_lines=set(head[function]))
    lines = sorted(edit.lines if edit else head[function])
    amount = numbers.duration(abs(deltas[function]) / 1e12)
    return Cause(
        function=function.name,
        file=function.file,
        line=max(lines, key=head[function].__getitem__, default=None),
        delta=deltas[function],
        edited=edit is not None,
        through=edit.through if edit else None,
        reason=f"takes about {amount} {'longer' if sign > 0 else 'less'} natively",
    )


def _time_by_line(native: Profile, codebase: Codebase) -> dict[SourceFunction, Counter[int]]:
    """Return the native time of each of the project's lines, with the library code that is inlined there."""
    frames, project = (
        symbols.inlined_frames(native, Path(codebase.root)),
        ProjectCode.for_profile(native, codebase),
    )
    times: dict[SourceFunction, Counter[int]] = defaultdict(Counter)
    for site, (time,) in native.site_costs.items():
        own_frames = [
            f for f in frames.get((site.function.object, site.address), ()) if project.has_file(f.file)
        ]
        if own_frames:
            name, file, line = own_frames[-1]
            times[SourceFunction(project.relative(file), names.shorten(names.fold(name)))][line] += time
    return times


def _sentence(reason: TimeReason, cause: Cause) -> str:
    amount = abs(cause.delta)
    more, longer = ("more", "longer") if cause.delta > 0 else ("fewer", "less")
    callee = next((f", in `{part.name}`" for part in cause.parts[:1] if part.name), "")
    match reason:
        case TimeReason.SYSTEM_CALLS:
            return f"makes {amount:,} {more} system calls{callee}"
        case TimeReason.WAITING:
            return f"waits {numbers.duration(amount / 1e9)} {longer}{callee}"
        case TimeReason.KERNEL:
            return f"spends {numbers.duration(amount / 1e9)} {longer} in the kernel{callee}"
        case TimeReason.PAGE_FAULTS:
            return f"touches {'more' if cause.delta > 0 else 'less'} memory for the first time{callee}"
        case TimeReason.ATOMICS:
            return f"runs {amount:,} {more} atomic instructions{callee}"
    return f"runs {amount:,} {more} divisions{callee}"


def _without_loader(profile: Profile) -> Profile:
    """Return a profile without the loader, whose system calls take valgrind long, and by chance longer."""
    self_costs = {
        function: costs for function, costs in profile.self_costs.items() if not is_in_loader(function)
    }
    return replace(profile, self_costs=self_costs)


def _with_divisions(profile: Profile) -> Profile:
    """Return a profile whose only event is divisions.

    A call keeps its instructions, as its share of a callee's.
    """
    instructions = executed.instructions_run(profile)
    dividing = {
        address for address, (instruction, _) in instructions.items() if executed.is_division(instruction)
    }
    column = profile.events.index(INSTRUCTIONS)
    divisions, rows = Profile([_DIVISIONS]), []
    for row in profile.entries(np.ones(len(profile.rows), bool)):
        is_counted = row.callee or (row.site.function.object, row.site.address) in dividing
        rows.append(row._replace(costs=[row.costs[column] if is_counted else 0]))
        if not row.callee:
            accumulate(divisions.self_costs, row.site.function, rows[-1].costs)
    divisions.add_entries(rows)
    return divisions
