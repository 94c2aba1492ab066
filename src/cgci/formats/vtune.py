"""VTune's hotspots and top-down reports, as CSV."""

import re

from cgci.formats import numerals
from cgci.formats.malformed import Malformed, quoted
from cgci.formats.sheets import Row, Sheet
from cgci.formats.tally import Tally
from cgci.model.profile import Function, Profile

_FLAT = ("function", "source function")
_TREE = ("function stack", "source function stack")
# Rates, percentages and the inclusive `:Total` columns do not add up, so only known sums are read.
_SUM = re.compile(
    r"((cpu|wait|spin|overhead|inactive) time(:[\w ]+)*|hardware event (sample )?count:.+"
    r"|instructions retired|clockticks|loads|stores|(wait|llc miss) count)(?<!:total)(:self)?"
)


def is_header(cells: list[str]) -> bool:
    return any(name in cells for name in _TREE + _FLAT) and any(map(_SUM.match, cells))


def parse(table: Sheet, detailed: bool) -> Profile:
    columns = table.columns()
    label = next(name for name in _TREE + _FLAT if name in columns)
    is_tree = label in _TREE
    if is_tree and columns[label]:
        raise Malformed("the stack is not the first column", "Export the report again.", table.header.line)
    events = {
        table.header[column]: column
        for heading, column in columns.items()
        if _SUM.fullmatch(heading) and (heading.endswith(":self") or not is_tree)
    }
    if not events or not table.rows:
        raise Malformed(
            "the report has no self costs",
            'Write it again with a column such as "CPU Time:Self".',
            table.header.line,
        )
    cells = ((row.line, row[column]) for row in table.rows for column in events.values())
    values = numerals.read(cells, table.delimiter)
    tally = Tally(events, keep_stacks=detailed and is_tree)
    path: list[Function] = []
    for row in table.rows:
        depth = row.indent if is_tree else 0
        if depth > len(path):
            raise Malformed(
                f"{quoted(row[0])} is indented under nothing", "Export the report again.", row.line
            )
        if len(row.cells) <= max(events.values()):
            raise Malformed(f"{quoted(row[0])} is cut short", "Export the report again.", row.line)
        path[depth:] = [_function(row, columns, label)]
        # The tree hangs from a row that is no function.
        stack = tuple(path[1:] if depth and path[0].name == "Total" else path)
        for event, column in events.items():
            if cost := values.get(row[column]):
                tally.add(stack, event, cost)
    return tally.profile()


def _function(row: Row, columns: dict[str, int], label: str) -> Function:
    parts = (row[columns[name]] if name in columns else "" for name in ("module", "source file", label))
    return Function(*("" if part == "[Unknown]" else part for part in parts))
