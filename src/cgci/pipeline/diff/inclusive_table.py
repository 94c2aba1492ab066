"""Replaces the self costs in a table with inclusive ones, for `cgci diff --inclusive`."""

from cgci.errors import UsageError
from cgci.model.profile import Profile
from cgci.profiles.inclusive import CallGraph, Numbers
from cgci.profiles.table import RunTable


def with_inclusive_costs(table: RunTable) -> RunTable:
    """Return the table with inclusive costs, marking the rows for which recursion leaves only a bound."""
    for run in table.columns:
        if run.profile and not run.profile.has_calls and not run.profile.stacks:
            raise UsageError(
                f"{run.name} has no call graph.", "For `--inclusive`, give raw callgrind files or stacks."
            )

    def inclusive_costs(profile: Profile, column: int) -> list[int]:
        # In the call graph, a function's number is the index of its row.
        numbers: Numbers = {}
        for index, row in enumerate(table.rows):
            for spelling in row.spellings[column]:
                numbers[spelling] = index
        (flow,) = CallGraph([profile], [numbers]).costs_by_profile
        for index in flow.at_most:
            table.rows[index].is_upper_bound = True
        event_index = profile.events.index(table.event)
        zeros = [0] * len(profile.events)
        return [flow.inclusive.get(index, zeros)[event_index] for index in range(len(table.rows))]

    return table.with_costs(inclusive_costs)
