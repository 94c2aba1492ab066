"""Puts any number of runs side by side, with a row for each function and a column for each run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Self

from cgci.errors import UsageError
from cgci.model.profile import Column, Profile
from cgci.profiles import identity
from cgci.profiles.project_code import source_root

Amount = int | Decimal  # a cost in its file's own units


@dataclass(slots=True)
class TableRow:
    """Holds one function's cost in each run."""

    label: str
    file: str
    spellings: identity.Spellings  # empty for a run in which it did not run, or is unknown
    values: list[Amount | None]  # None where the cost is unknown
    is_upper_bound: bool = False  # Recursion can leave only an upper bound on an inclusive cost.


@dataclass(frozen=True)
class RunTable:
    """Holds the cost in one event of every function in every run."""

    columns: list[Column]
    event: str
    totals: list[Amount | None]  # None for a gap
    rows: list[TableRow]

    @classmethod
    def from_runs(
        cls, columns: list[Column], event: str, replacements: Sequence[tuple[str, str]] = ()
    ) -> Self:
        """Return a table of self costs. Functions whose names the `replacements` make equal are summed."""
        profiles = [column.profile or Profile([event], unlisted=[0]) for column in columns]
        rows_by_label: dict[str, TableRow] = {}
        for aligned in identity.line_up(profiles, [source_root(profile) for profile in profiles]):
            label = aligned.label
            for old, new in replacements:
                label = label.replace(old, new)
            if namesake := rows_by_label.get(label):
                for spellings, more in zip(namesake.spellings, aligned.spellings, strict=True):
                    spellings.extend(more)
            else:
                rows_by_label[label] = TableRow(label, aligned.function.file, aligned.spellings, values=[])
        totals = [_total(column.profile, event) if column.profile else None for column in columns]
        table = cls(columns=columns, event=event, totals=totals, rows=list(rows_by_label.values()))
        return table.with_costs(table._self_costs)

    def with_costs(self, costs_in_run: Callable[[Profile, int], list[int]]) -> Self:
        """Return the table with other values.

        `costs_in_run` is given a run's profile and its column, and returns a cost for each row.
        """
        columns = [self._column_values(index, costs_in_run) for index in range(len(self.columns))]
        values_by_row = zip(*columns, strict=True)
        rows = [
            TableRow(row.label, row.file, row.spellings, list(values), row.is_upper_bound)
            for row, values in zip(self.rows, values_by_row, strict=True)
        ]
        return replace(self, rows=rows)

    def _column_values(
        self, column: int, costs_in_run: Callable[[Profile, int], list[int]]
    ) -> list[Amount | None]:
        """Return each row's value in one column."""
        profile = self.columns[column].profile
        if profile is None:
            return [None] * len(self.rows)
        # A function that a whole profile lacks did not run, but it may just be below a report's cut-off.
        if_missing = 0 if profile.unlisted is None else None
        return [
            in_file_units(profile, self.event, cost) if row.spellings[column] else if_missing
            for row, cost in zip(self.rows, costs_in_run(profile, column), strict=True)
        ]

    def _self_costs(self, profile: Profile, column: int) -> list[int]:
        event_index = profile.events.index(self.event)
        return [
            sum([profile.self_costs[spelling][event_index] for spelling in row.spellings[column]])
            for row in self.rows
        ]

    def reference_columns(self, relative_to: str) -> list[int | None]:
        """Return, for each column, the one that it is compared with, or None.

        `relative_to` is first, last, previous or columnN. A gap is passed over, unless columnN asks for it.
        """
        columns = range(len(self.columns))
        measured = [column for column in columns if self.columns[column].profile]
        match relative_to:
            case "previous":
                return [_last_before(column, measured) for column in columns]
            case "first":
                reference = measured[0]
            case "last":
                reference = measured[-1]
            case _:
                reference = self.column_index(relative_to)
        return [None if column == reference else reference for column in columns]

    def column_index(self, name: str) -> int:
        """Return the index in a name such as `column2`, or raise `UsageError` if there is no such column."""
        index = int(name.removeprefix("column"))
        if index >= len(self.columns):
            raise UsageError(
                f"There is no {name}.", f"Columns are numbered from 0 to {len(self.columns) - 1}."
            )
        return index


def in_file_units(profile: Profile, event: str, cost: int) -> Amount:
    """Return a cost as the profile's file gave it, before it was scaled to a whole number."""
    places = profile.decimals.get(event)
    return Decimal(cost).scaleb(-places) if places else cost


def difference(before: Amount | None, after: Amount | None) -> Amount | None:
    """Return the change in a cost, or None if either is unknown."""
    return None if before is None or after is None else after - before


def _total(profile: Profile, event: str) -> Amount:
    return in_file_units(profile, event, profile.total(event))


def _last_before(column: int, candidates: list[int]) -> int | None:
    return max((candidate for candidate in candidates if candidate < column), default=None)
