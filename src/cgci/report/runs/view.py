"""The input to every report on a table of runs."""

from dataclasses import dataclass

from cgci.attribution.causes import Explanation
from cgci.profiles.table import RunTable, TableRow


@dataclass(frozen=True, kw_only=True)
class RunTableView:
    """Holds a table of runs, the rows that were chosen from it, and why its last run differs."""

    title: str | None
    table: RunTable
    shown_rows: list[TableRow]
    omitted_row_count: int  # the rows that only a limit on their number keeps from being shown
    references: list[int | None]  # for each column, the one that it is compared with
    explanation: Explanation
    is_inclusive: bool
