"""Several runs, for other programs to read. Names are whole, and costs in their files' units."""

import json
import re
from collections.abc import Mapping
from typing import Any

from cgci.model.profile import Profile
from cgci.profiles.table import Amount, RunTable, TableRow, amount
from cgci.report.render import spreadsheet
from cgci.report.runs.columns import Sheet


def as_csv(table: RunTable, entries: list[TableRow]) -> str:
    """A table that `cgci diff` reads back. It states its totals where the rows alone would mislead."""
    sums = [
        sum(entry.values[at] or 0 for entry in entries) if total is not None else None
        for at, total in enumerate(table.totals)
    ]
    rows: list[list[spreadsheet.Cell]] = [[entry.label, *entry.values] for entry in entries]
    if table.event != "Ir" or sums != table.totals:
        rows.insert(0, [f"Total {table.event}", *table.totals])
    # A header whose second cell is a number would be read as a function called `name`.
    runs = [f"run {c.name}" if re.fullmatch(r"[\d\s.,eE+-]*", c.name) else c.name for c in table.columns]
    return spreadsheet.write(["name", *runs], rows)


def as_json(sheet: Sheet) -> str:
    table, reference = sheet.table, sheet.references[-1]
    runs = [
        {
            "name": column.name,
            "events": column.profile.events if column.profile else [],
            "totals": _amounts(column.profile, column.profile.totals()) if column.profile else None,
        }
        for column in table.columns
    ]
    causes = [cause.model_dump() for cause in sheet.explanation.causes]
    compared = [table.columns[at].profile for at in (reference or 0, -1)]
    if (
        places := max(profile.decimals.get(table.event, 0) for profile in compared if profile)
        if causes
        else 0
    ):
        causes = [c | {"delta": c["delta"] / 10**places, "reason": "", "parts": []} for c in causes]
    document: dict[str, Any] = {
        "schema": 1,
        "event": table.event,
        "runs": runs,
        "functions": [
            {"name": entry.label, "file": entry.file, "costs": entry.values, "at_most": entry.is_bound}
            for entry in sheet.entries
        ],
        "causes": causes,
        "notes": sheet.explanation.notes,
    }
    return json.dumps(document, ensure_ascii=False, default=float) + "\n"


def _amounts(profile: Profile, costs: Mapping[str, int]) -> dict[str, Amount]:
    return {event: amount(profile, event, cost) for event, cost in costs.items()}
