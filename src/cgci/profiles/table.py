"""Any number of runs side by side: a row a function, a column a run."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import compress
from typing import Self

from cgci.errors import UsageError
from cgci.model.profile import Column, Function, Profile
from cgci.profiles import identity
from cgci.profiles.scope import source_root

Amount = int | Decimal


@dataclass(slots=True)
class TableRow:
    label: str
    file: str
    spellings: list[list[Function]]  # in each run; none where it did not run or is unknown
    values: list[Amount | None]  # None is unknown
    is_bound: bool = False  # recursion leaves only an upper bound on its inclusive cost


@dataclass(frozen=True)
class Choices:
    """What to show, as the options of `cgci diff` spell it."""

    relative_to: str = "first"
    sort_by: str | None = None
    everything: bool = False
    pattern: re.Pattern[str] | None = None


@dataclass(frozen=True)
class RunTable:
    columns: list[Column]
    event: str
    totals: list[Amount | None]
    entries: list[TableRow]

    @classmethod
    def of(cls, columns: list[Column], event: str, replacements: Sequence[tuple[str, str]] = ()) -> Self:
        """Self cost. Functions whose names become equal are summed."""
        profiles = [column.profile or Profile([event], unlisted=[0]) for column in columns]
        merged: dict[str, TableRow] = {}
        for row in identity.line_up(profiles, [source_root(profile) for profile in profiles]):
            label = row.label
            for old, new in replacements:
                label = label.replace(old, new)
            if namesake := merged.get(label):
                for known, more in zip(namesake.spellings, row.spellings, strict=True):
                    known += more
            else:
                merged[label] = TableRow(label, row.function.file, row.spellings, [])
        totals = [amount(c.profile, event, c.profile.total(event)) if c.profile else None for c in columns]
        table = cls(columns, event, totals, list(merged.values()))
        return table.valued(table._self_costs)

    def valued(self, costs_in: Callable[[Profile, int], list[int]]) -> Self:
        """With other values. `costs_in` is given a run's profile and number, and gives each entry's cost."""
        values: list[list[Amount | None]] = []
        for at, column in enumerate(self.columns):
            if (profile := column.profile) is None:
                values.append([None] * len(self.entries))
                continue
            missing = 0 if profile.unlisted is None else None
            costs = zip(self.entries, costs_in(profile, at), strict=True)
            values.append(
                [amount(profile, self.event, cost) if e.spellings[at] else missing for e, cost in costs]
            )
        rows = zip(self.entries, zip(*values, strict=True), strict=True)
        return replace(
            self, entries=[TableRow(e.label, e.file, e.spellings, list(row), e.is_bound) for e, row in rows]
        )

    def _self_costs(self, profile: Profile, at: int) -> list[int]:
        column = profile.events.index(self.event)
        return [sum([profile.self_costs[f][column] for f in entry.spellings[at]]) for entry in self.entries]

    def references(self, relative_to: str) -> list[int | None]:
        """The column that each is compared with. A gap is passed over, unless it is asked for by number."""
        measured = [at for at, column in enumerate(self.columns) if column.profile]
        if relative_to == "previous":
            return [
                max((other for other in measured if other < at), default=None)
                for at in range(len(self.columns))
            ]
        fixed = self._column(
            {"first": f"column{measured[0]}", "last": f"column{measured[-1]}"}.get(relative_to, relative_to)
        )
        return [None if at == fixed else fixed for at in range(len(self.columns))]

    def chosen(self, choices: Choices) -> list[TableRow]:
        is_measured = [column.profile is not None for column in self.columns]
        shows_all = choices.everything or sum(is_measured) == 1
        entries = [
            entry
            for entry in self.entries
            if (shows_all or len(set(compress(entry.values, is_measured))) > 1)
            and (not choices.pattern or choices.pattern.search(entry.label))
        ]
        order = choices.sort_by or ("symbol" if len(self.columns) > 1 else "-first-ir")
        entries.sort(key=lambda entry: entry.label, reverse=order == "-symbol")
        if (field := order.lstrip("+-")) != "symbol":
            value, sign = self._sort_value(field, choices.relative_to), -1 if order.startswith("-") else 1
            entries.sort(key=lambda entry: (value(entry) is None, sign * (value(entry) or 0)))
        return entries

    def _sort_value(self, field: str, relative_to: str) -> Callable[[TableRow], Amount | None]:
        if field == "delta":
            reference = self.references(relative_to)[-1]
            ends = (-1, 0) if reference is None else (reference, -1)
            return lambda entry: difference(entry.values[ends[0]], entry.values[ends[1]])
        at = self._column(
            {"first-ir": "column0", "last-ir": f"column{len(self.columns) - 1}"}.get(field, field)
        )
        return lambda entry: entry.values[at]

    def _column(self, name: str) -> int:
        if (at := int(name.removeprefix("column"))) >= len(self.columns):
            raise UsageError(
                f"There is no {name}.", f"Columns are numbered from 0 to {len(self.columns) - 1}."
            )
        return at


def amount(profile: Profile, event: str, cost: int) -> Amount:
    """In the file's own units."""
    return Decimal(cost).scaleb(-places) if (places := profile.decimals.get(event)) else cost


def difference(before: Amount | None, after: Amount | None) -> Amount | None:
    return None if before is None or after is None else after - before


def largest(entries: list[TableRow], most: int) -> list[TableRow]:
    """Those that change most, or else cost most, in their given order."""

    def size(at: int) -> tuple[Amount, Amount]:
        known = [value for value in entries[at].values if value is not None] or [0]
        return max(known) - min(known), max(known)

    return [entries[at] for at in sorted(sorted(range(len(entries)), key=size, reverse=True)[:most])]
