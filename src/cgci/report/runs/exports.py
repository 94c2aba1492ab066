"""Renders a table of runs for other programs to read. Names are whole, and costs in their files' units."""

import json
import re
from typing import Any

from cgci.model.events import INSTRUCTIONS
from cgci.model.profile import Column
from cgci.profiles.table import Amount, RunTable, TableRow, in_file_units
from cgci.report.render import spreadsheet
from cgci.report.runs.view import RunTableView

_JSON_SCHEMA_VERSION = 1
_LOOKS_LIKE_A_NUMBER = re.compile(r"[\d\s.,eE+-]*")


def render_csv(table: RunTable, rows: list[TableRow]) -> str:
    """Return a table that `cgci diff` reads back. It states its totals where the rows alone would mislead."""
    cells: list[list[spreadsheet.Cell]] = [[row.label, *row.values] for row in rows]
    if table.event != INSTRUCTIONS or not _add_up_to_totals(rows, table.totals):
        cells.insert(0, [f"Total {table.event}", *table.totals])
    # A header whose second cell is a number would be read as a function called `name`.
    run_names = [
        f"run {run.name}" if _LOOKS_LIKE_A_NUMBER.fullmatch(run.name) else run.name for run in table.columns
    ]
    return spreadsheet.write(["name", *run_names], cells)


def _add_up_to_totals(rows: list[TableRow], totals: list[Amount | None]) -> bool:
    """Return whether the rows add up to the total in every column that has one."""
    for column, total in enumerate(totals):
        if total is not None and sum(row.values[column] or 0 for row in rows) != total:
            return False
    return True


def render_json(view: RunTableView) -> str:
    """Return the runs, the rows that are shown and the causes, as one line of JSON."""
    functions = [
        {"name": row.label, "file": row.file, "costs": row.values, "at_most": row.is_upper_bound}
        for row in view.shown_rows
    ]
    document = {
        "schema": _JSON_SCHEMA_VERSION,
        "event": view.table.event,
        "runs": [_run_record(run) for run in view.table.columns],
        "functions": functions,
        "causes": _cause_records(view),
        "notes": view.explanation.notes,
    }
    return json.dumps(document, ensure_ascii=False, default=float) + "\n"


def _run_record(run: Column) -> dict[str, Any]:
    profile = run.profile
    if not profile:
        return {"name": run.name, "events": [], "totals": None}
    totals = {event: in_file_units(profile, event, cost) for event, cost in profile.totals().items()}
    return {"name": run.name, "events": profile.events, "totals": totals}


def _cause_records(view: RunTableView) -> list[dict[str, Any]]:
    """Return the causes, with their changes in the files' units."""
    records = [cause.model_dump() for cause in view.explanation.causes]
    reference = view.references[-1]
    if not records or reference is None:
        return []
    table = view.table
    compared = (table.columns[reference].profile, table.columns[-1].profile)
    places = max(profile.decimals.get(table.event, 0) for profile in compared if profile)
    if places:
        # A reason and its parts would quote the scaled whole numbers, so they are left out.
        for record in records:
            record.update(delta=record["delta"] / 10**places, reason="", parts=[])
    return records
