"""Find what runs from different sources have in common, and explain one against another."""

from dataclasses import replace

import numpy as np

from cgci.attribution import causes
from cgci.attribution.case import ProfiledSide
from cgci.errors import ProfileError, UsageError
from cgci.model.events import CYCLES
from cgci.model.profile import UNLABELLED, Column, Function, Profile, accumulate
from cgci.model.result import LARGEST_COUNT
from cgci.profiles import units
from cgci.profiles.table import RunTable


def choose_event(columns: list[Column], wanted: str | None) -> str:
    """Also gives the profiles that event, where it is derived or they do not say what they count."""
    measured = [(column.name, column.profile) for column in columns if column.profile]
    if not measured:
        raise ProfileError("No run has any costs.", "Check the input.")
    for _, profile in measured if wanted == CYCLES else ():
        profile.estimate_cycles()
    labelled = [(name, profile) for name, profile in measured if profile.events != [UNLABELLED]]
    common = labelled[0][1].events if labelled else [wanted or "Ir"]
    for name, profile in labelled:
        if not set(common) & set(profile.events):
            raise ProfileError(
                f"{name} counts {', '.join(profile.events)}, and the runs before it {', '.join(common)}: "
                "they have no event in common.",
                "Compare runs made by the same profiler, with the same options.",
            )
        common = [event for event in common if event in profile.events]
    usual = "Ir" if "Ir" in common else common[0]
    available = common if len(labelled) == len(measured) else [usual]
    if wanted and wanted not in available:
        advice = " For cycles, profile with `--cache-sim=yes`." * (wanted == CYCLES)
        raise UsageError(f"Not every run counts {wanted}.", f"They share {', '.join(available)}.{advice}")
    for _, profile in measured:
        if profile.events == [UNLABELLED]:
            profile.events, profile.decimals = [usual], {usual: profile.decimals.get(UNLABELLED, 0)}
    return wanted or usual


def explain(table: RunTable, reference: int) -> causes.Explanation:
    """The last run against an earlier one. Costs are in the smaller of the two runs' units."""
    base, head = table.columns[reference].profile, table.columns[-1].profile
    if not base or not head or base == head:
        return causes.Explanation([], [])
    # A report with a cut-off may list only some of a function's spellings and inlined parts.
    doubt = max(_understated_by(profile, table.event) for profile in (base, head))
    if not (base.has_calls and head.has_calls):
        base, head = _as_tabled(table, base, reference, -1), _as_tabled(table, head, -1, reference)
    base, head = units.aligned([base, head], units.finest_decimals([base, head]))
    if max(_size(profile, table.event) for profile in (base, head)) >= LARGEST_COUNT // 2:
        return causes.Explanation([], [])
    found = causes.explain(ProfiledSide(base), ProfiledSide(head), table.event)
    return causes.Explanation([cause for cause in found.causes if abs(cause.delta) > doubt], found.notes)


def _size(profile: Profile, event: str) -> int:
    column = profile.events.index(event)
    return sum(abs(costs[column]) for costs in profile.self_costs.values())


def _understated_by(profile: Profile, event: str) -> int:
    column = profile.events.index(event)
    if not profile.unlisted or not profile.self_costs:
        return 0
    return min(profile.unlisted[column], 5 * min(costs[column] for costs in profile.self_costs.values()))


def _as_tabled(table: RunTable, profile: Profile, at: int, other: int) -> Profile:
    """Under the table's names, and without the functions that the other run knows nothing about."""
    tabled = Profile(profile.events, decimals=profile.decimals, unlisted=[0] * len(profile.events))
    renamed = {
        spelling: Function("", entry.file, entry.label.removesuffix(f" ({entry.file})"))
        for entry in table.entries
        if entry.values[other] is not None
        for spelling in entry.spellings[at]
    }
    for function, costs in profile.self_costs.items():
        if function in renamed:
            accumulate(tabled.self_costs, renamed[function], costs)
    if profile.has_sites:
        places, groups = profile.places()
        is_known = [function in renamed for function, _ in places]
        is_home = [f in renamed and file.endswith(renamed[f].file.removeprefix("./")) for f, file in places]
        functions = [renamed.get(function, function) for function in profile.functions]
        rows = profile.rows
        rows = replace(rows, file=rows.function, line=rows.line * groups.spread(np.array(is_home)))
        tabled.add_rows(
            rows[rows.is_own & groups.spread(np.array(is_known))], functions, (f.file for f in functions)
        )
    tabled.unlisted = [
        total - listed
        for total, listed in zip(profile.totals().values(), tabled.totals().values(), strict=True)
    ]
    return tabled
