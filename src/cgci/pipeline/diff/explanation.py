"""Explains why the last run in a table differs from an earlier one."""

from dataclasses import replace

import numpy as np

from cgci.attribution import causes
from cgci.attribution.analysis import ProfiledSide
from cgci.model.profile import Function, Profile, accumulate
from cgci.model.result import LARGEST_COUNT
from cgci.profiles import units
from cgci.profiles.table import RunTable

# The difference between two runs can be the sum of their sizes, and it must still fit in a cause.
_MAX_RUN_SIZE = LARGEST_COUNT // 2
# A report's cut-off is taken to hide no more than this many pieces of any one function.
_MAX_HIDDEN_PIECES = 5


def explain_last_run(table: RunTable, reference: int) -> causes.Explanation:
    """Return the causes of the change from the column `reference` to the last one.

    Their costs are in the smaller of the two runs' units.
    """
    last = len(table.columns) - 1
    base, head = table.columns[reference].profile, table.columns[last].profile
    if not base or not head or base == head:
        return causes.Explanation([], [])
    uncertainty = max(_hidden_cost_bound(base, table.event), _hidden_cost_bound(head, table.event))
    if not (base.has_calls and head.has_calls):
        base = _with_table_names(base, table, column=reference, other_column=last)
        head = _with_table_names(head, table, column=last, other_column=reference)
    base, head = units.aligned([base, head], units.finest_decimals([base, head]))
    if max(_run_size(base, table.event), _run_size(head, table.event)) >= _MAX_RUN_SIZE:
        return causes.Explanation([], [])
    explanation = causes.explain(ProfiledSide(base), ProfiledSide(head), table.event)
    certain = [cause for cause in explanation.causes if abs(cause.delta) > uncertainty]
    return causes.Explanation(certain, explanation.notes)


def _run_size(profile: Profile, event: str) -> int:
    """Return the sum of the self costs, ignoring their signs."""
    event_index = profile.events.index(event)
    return sum(abs(costs[event_index]) for costs in profile.self_costs.values())


def _hidden_cost_bound(profile: Profile, event: str) -> int:
    """Return how much of one function's cost a report's cut-off may hide.

    The report may list only some of its spellings and inlined parts. Each hidden one costs less than the
    cheapest that is listed.
    """
    if not profile.unlisted or not profile.self_costs:
        return 0
    event_index = profile.events.index(event)
    cheapest_listed = min(costs[event_index] for costs in profile.self_costs.values())
    return min(profile.unlisted[event_index], _MAX_HIDDEN_PIECES * cheapest_listed)


def _with_table_names(profile: Profile, table: RunTable, *, column: int, other_column: int) -> Profile:
    """Return a column's profile with the table's names for its functions, and without calls.

    A function whose cost is unknown in the other column cannot be compared, so it becomes unlisted.
    """
    new_names: dict[Function, Function] = {}
    for row in table.rows:
        if row.values[other_column] is not None:
            for spelling in row.spellings[column]:
                new_names[spelling] = Function("", row.file, row.label.removesuffix(f" ({row.file})"))

    renamed = Profile(profile.events, decimals=profile.decimals)
    for spelling, costs in profile.self_costs.items():
        if spelling in new_names:
            accumulate(renamed.self_costs, new_names[spelling], costs)
    if profile.has_sites:
        _copy_sites(profile, renamed, new_names)
    listed = renamed.totals()
    renamed.unlisted = [total - listed[event] for event, total in profile.totals().items()]
    return renamed


def _copy_sites(original: Profile, renamed: Profile, new_names: dict[Function, Function]) -> None:
    """Copy the self costs by line of the functions in `new_names`, putting each in its function's file.

    Code that was inlined from another file has no line in that one, so it gets line 0.
    """
    places, groups = original.places()
    is_kept = [function in new_names for function, _ in places]
    is_in_function_file = [
        function in new_names and file.endswith(new_names[function].file.removeprefix("./"))
        for function, file in places
    ]
    functions = [new_names.get(function, function) for function in original.functions]
    # The list of files has an entry for each function, so a row's file has the index of its function.
    files = [function.file for function in functions]
    lines = np.where(groups.spread(np.array(is_in_function_file)), original.rows.line, 0)
    rows = replace(original.rows, file=original.rows.function, line=lines)
    renamed.add_rows(rows[rows.is_self_cost & groups.spread(np.array(is_kept))], functions, files)
