"""Reads VTune's reports as CSV: hotspots, which is a flat list, and top-down, which is an indented tree."""

import re

from cgci.formats.malformed import Malformed, quoted
from cgci.formats.profile_builder import ProfileBuilder
from cgci.formats.tables import numerals
from cgci.formats.tables.csv_table import CsvRow, CsvTable
from cgci.model.profile import Function, Profile

_EXPORT_AGAIN = "Export the report again."
_TREE_HEADINGS = ("function stack", "source function stack")
_NAME_HEADINGS = (*_TREE_HEADINGS, "function", "source function")
# Rates, percentages and the inclusive `:Total` columns do not add up, so only known sums are read.
_COST_HEADING = re.compile(
    r"((cpu|wait|spin|overhead|inactive) time(:[\w ]+)*|hardware event (sample )?count:.+"
    r"|instructions retired|clockticks|loads|stores|(wait|llc miss) count)(?<!:total)(:self)?"
)


def is_header(cells: list[str]) -> bool:
    """Return whether these cells, in lower case, are the header of a VTune report."""
    return any(heading in cells for heading in _NAME_HEADINGS) and any(map(_COST_HEADING.match, cells))


def parse(table: CsvTable, detailed: bool) -> Profile:
    """Return each function's self cost and, if `detailed`, the stacks of a top-down report."""
    columns = table.columns_by_heading()
    name_heading = next(heading for heading in _NAME_HEADINGS if heading in columns)
    is_tree = name_heading in _TREE_HEADINGS
    if is_tree and columns[name_heading] != 0:
        raise Malformed("the stack is not the first column", _EXPORT_AGAIN, table.header.line)
    event_columns = {
        table.header[column]: column
        for heading, column in columns.items()
        if _COST_HEADING.fullmatch(heading) and (heading.endswith(":self") or not is_tree)
    }
    if not event_columns or not table.rows:
        raise Malformed(
            "the report has no self costs",
            'Write it again with a column such as "CPU Time:Self".',
            table.header.line,
        )
    cells = ((row.line, row[column]) for row in table.rows for column in event_columns.values())
    values = numerals.parse_cells(cells, table.delimiter)

    builder = ProfileBuilder(event_columns, keep_stacks=detailed and is_tree)
    path: list[Function] = []  # from the root of the tree to the current row
    for row in table.rows:
        depth = row.indent if is_tree else 0
        if depth > len(path):
            raise Malformed(f"{quoted(row[0])} is indented under nothing", _EXPORT_AGAIN, row.line)
        if len(row.cells) <= max(event_columns.values()):
            raise Malformed(f"{quoted(row[0])} is cut short", _EXPORT_AGAIN, row.line)
        path[depth:] = [_row_function(row, columns, name_heading)]
        # The tree hangs from a row called Total, which is no function.
        stack = tuple(path[1:] if depth and path[0].name == "Total" else path)
        for event, column in event_columns.items():
            if cost := values.get(row[column]):
                builder.add(stack, event, cost)
    return builder.build()


def _row_function(row: CsvRow, columns: dict[str, int], name_heading: str) -> Function:
    """Return the function that a row describes. A part that is missing or unknown is left empty."""

    def cell(heading: str) -> str:
        text = row[columns[heading]] if heading in columns else ""
        return "" if text == "[Unknown]" else text

    return Function(object=cell("module"), file=cell("source file"), name=cell(name_heading))
