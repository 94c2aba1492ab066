"""Reads cgci's own functions.csv and summary.csv."""

from collections.abc import Iterable

from cgci.formats.malformed import Malformed, quoted
from cgci.formats.tables import numerals
from cgci.formats.tables.benchmarks import SIDE_NAMES, CostsByBenchmark, ExportedCosts, base_and_head
from cgci.formats.tables.csv_table import CsvTable, event_name
from cgci.model.profile import Column, Function


def is_header(cells: list[str]) -> bool:
    """Return whether these cells, in lower case, are the header of either file."""
    return "benchmark" in cells and ("function" in cells or {"event", *SIDE_NAMES} <= set(cells))


def parse(table: CsvTable, wanted: str | None) -> list[Column]:
    """Return the runs of base and head, for the `wanted` benchmark or for all of them."""
    columns = table.columns_by_heading()
    for row in table.rows:
        if not row[columns["benchmark"]]:
            raise Malformed("this row names no benchmark", "Name it, or remove the row.", row.line)
    if "function" in columns:
        return base_and_head(_read_functions(table, columns), wanted)
    return base_and_head(_read_summary(table, columns), wanted, prefix_names=False)


def _read_functions(table: CsvTable, columns: dict[str, int]) -> CostsByBenchmark:
    """Read functions.csv, which has a row for each function of each benchmark."""
    cost_columns = _cost_columns(table)
    counts = _parse_counts(table, cost_columns)
    benchmarks: CostsByBenchmark = {}
    filled_by_benchmark: dict[str, list[int]] = {}
    for row in table.rows:
        benchmark = row.text(columns["benchmark"])
        filled_columns = [column for column in cost_columns if row[column]]
        if filled_by_benchmark.setdefault(benchmark, filled_columns) != filled_columns:
            raise Malformed(
                f"this row does not have the same cells filled as the others of {quoted(benchmark)}",
                "Check that the file is whole. A function that did not run has zeros.",
                row.line,
            )
        costs_by_side: dict[str, dict[str, int]] = {}
        for column in filled_columns:
            side, event = cost_columns[column]
            costs_by_side.setdefault(side, {})[event] = counts[row[column]]
        file = row.text(columns["file"]) if "file" in columns else ""
        function = Function("", file, row.text(columns["function"]))
        sides = benchmarks.setdefault(benchmark, {})
        for side, costs in costs_by_side.items():
            exported = sides.setdefault(side, ExportedCosts())
            exported.functions.append((function, costs))
            for event, cost in costs.items():
                exported.totals[event] = exported.totals.get(event, 0) + cost
    return benchmarks


def _cost_columns(table: CsvTable) -> dict[int, tuple[str, str]]:
    """Return the side and the event of each column whose heading is like `base_Ir` or `Head IR`."""
    cost_columns = {}
    for column, heading in enumerate(table.header.cells):
        side, _, event = heading.replace(" ", "_").partition("_")
        if side.lower() in SIDE_NAMES and event:
            cost_columns[column] = side.lower(), event_name(event)
    return cost_columns


def _read_summary(table: CsvTable, columns: dict[str, int]) -> CostsByBenchmark:
    """Read summary.csv, which has a row for each event of each benchmark."""
    counts = _parse_counts(table, [columns[side] for side in SIDE_NAMES])
    benchmarks: CostsByBenchmark = {}
    for row in table.rows:
        benchmark, event = row.text(columns["benchmark"]), row.text(columns["event"])
        sides = benchmarks.setdefault(benchmark, {})
        if not event or any(event in exported.totals for exported in sides.values()):
            raise Malformed(
                f"the event of {quoted(benchmark)} is missing or repeated",
                "Keep one row for each benchmark and event.",
                row.line,
            )
        for side in SIDE_NAMES:
            if cell := row[columns[side]]:
                if side not in sides:
                    # The benchmark stands as its own only function, so the two share one dictionary.
                    totals: dict[str, int] = {}
                    sides[side] = ExportedCosts(totals, [(Function("", "", benchmark), totals)])
                sides[side].totals[event] = counts[cell]
    return benchmarks


def _parse_counts(table: CsvTable, columns: Iterable[int]) -> dict[str, int]:
    """Return the value of each cell in these columns that is not empty, by its text."""
    cells = ((row.line, row[column]) for row in table.rows for column in columns)
    values = numerals.parse_cells(cells, table.delimiter, whole=True)
    return {cell: int(value) for cell, value in values.items()}
