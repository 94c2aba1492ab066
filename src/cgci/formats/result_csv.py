"""cgci's own functions.csv and summary.csv."""

from collections.abc import Iterable

from cgci.formats import benchmarks, numerals
from cgci.formats.benchmarks import SIDES, Benchmarks, Measured
from cgci.formats.malformed import Malformed, quoted
from cgci.formats.sheets import Sheet, event_name
from cgci.model.profile import Column, Function


def is_header(cells: list[str]) -> bool:
    return "benchmark" in cells and ("function" in cells or {"event", *SIDES} <= set(cells))


def parse(table: Sheet, wanted: str | None) -> list[Column]:
    columns = table.columns()
    for row in table.rows:
        if not row[columns["benchmark"]]:
            raise Malformed("this row names no benchmark", "Name it, or remove the row.", row.line)
    if "function" in columns:
        return benchmarks.columns(_functions(table, columns), wanted)
    return benchmarks.columns(_summary(table, columns), wanted, prefix=False)


def _functions(table: Sheet, columns: dict[str, int]) -> Benchmarks:
    places = {
        column: (side.lower(), event_name(event))
        for column in columns.values()
        for side, _, event in [table.header[column].replace(" ", "_").partition("_")]
        if side.lower() in SIDES and event
    }
    counts = _counts(table, places)
    found: Benchmarks = {}
    shapes: dict[str, list[int]] = {}
    for row in table.rows:
        name = row.text(columns["benchmark"])
        filled = [column for column in places if row[column]]
        if shapes.setdefault(name, filled) != filled:
            raise Malformed(
                f"this row does not have the same cells filled as the others of {quoted(name)}",
                "Check that the file is whole. A function that did not run has zeros.",
                row.line,
            )
        sides = found.setdefault(name, {})
        costs: dict[str, dict[str, int]] = {}
        for column in filled:
            side, event = places[column]
            costs.setdefault(side, {})[event] = counts[row[column]]
        file = row.text(columns["file"]) if "file" in columns else ""
        for side, named in costs.items():
            measured = sides.setdefault(side, Measured())
            measured.functions.append((Function("", file, row.text(columns["function"])), named))
            for event, cost in named.items():
                measured.totals[event] = measured.totals.get(event, 0) + cost
    return found


def _summary(table: Sheet, columns: dict[str, int]) -> Benchmarks:
    counts = _counts(table, [columns[side] for side in SIDES])
    found: Benchmarks = {}
    for row in table.rows:
        name, event = row.text(columns["benchmark"]), row.text(columns["event"])
        sides = found.setdefault(name, {})
        if not event or any(event in measured.totals for measured in sides.values()):
            raise Malformed(
                f"the event of {quoted(name)} is missing or repeated",
                "Keep one row for each benchmark and event.",
                row.line,
            )
        for side in SIDES:
            if cell := row[columns[side]]:
                if side not in sides:
                    totals: dict[str, int] = {}  # the benchmark is its own one function
                    sides[side] = Measured(totals, [(Function("", "", name), totals)])
                sides[side].totals[event] = counts[cell]
    return found


def _counts(table: Sheet, columns: Iterable[int]) -> dict[str, int]:
    cells = ((row.line, row[column]) for row in table.rows for column in columns)
    return {cell: int(value) for cell, value in numerals.read(cells, table.delimiter, whole=True).items()}
