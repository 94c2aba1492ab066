"""Render a report for a terminal. Tables are never wrapped or cut, so a line holds a whole row."""

from collections.abc import Iterator

import click
from rich.cells import cell_len

from cgci.report.document import Block, Fold, Heading, Line, Listing, Paragraph, Span, Table

_COLOURS = {"bad": "red", "good": "green", "warning": "yellow"}
_COLUMN_GAP = "  "
# Only a line with two colons this near its start is stripped of its styles, which is slow, and checked.
_COMMAND_SEARCH_LENGTH = 40


def render(blocks: list[Block]) -> str:
    """Return the blocks as text with colours, which `click.echo` removes where they are not wanted."""
    return "\n\n".join(_render_blocks(blocks))


def quoted(log: str) -> str:
    """Return the log with a bar before each line, which also keeps a CI runner from obeying the line."""
    return "\n".join(f"  │ {line}" for line in log.split("\n"))


def _render_blocks(blocks: list[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Heading(line):
                yield click.style(_escape_runner_command("".join(span.text for span in line)), bold=True)
            case Paragraph(line):
                yield _escape_runner_command(_render_line(line))
            case Listing(text):
                yield quoted(text)
            case Fold(title, inner, in_terminal=True):
                yield click.style(title, bold=True)
                yield from _render_blocks(inner)
            case Table():
                yield _render_table(block)


def _render_table(table: Table) -> str:
    heading = [[Span(text, is_strong=True)] for text in table.labels + table.figures]
    rows = [heading, *table.rows]
    cell_widths = [[_width(cell) for cell in row] for row in rows]
    column_widths = [max(column) for column in zip(*cell_widths, strict=True)]
    lines = []
    for row, widths in zip(rows, cell_widths, strict=True):
        cells = []
        for column, cell in enumerate(row):
            text, padding = _render_line(cell), " " * (column_widths[column] - widths[column])
            cells.append(text + padding if column < len(table.labels) else padding + text)
        lines.append(_escape_runner_command(_COLUMN_GAP.join(cells).rstrip()))
    rule = "─" * (sum(column_widths) + len(_COLUMN_GAP) * (len(column_widths) - 1))
    return "\n".join([lines[0], rule, *lines[1:]])


def _width(line: Line) -> int:
    """Return how many of the terminal's columns the line takes. A wide character takes two."""
    return sum(cell_len(span.text) for span in line)


def _render_line(line: Line) -> str:
    return "".join(map(_render_span, line))


def _render_span(span: Span) -> str:
    if not span.tone and not span.is_strong:
        return span.text
    # Given False and not None, click would emit a code that turns the style off.
    return click.style(
        span.text,
        fg=_COLOURS.get(span.tone or ""),
        bold=True if span.is_strong else None,
        dim=True if span.tone == "faint" else None,
    )


def _escape_runner_command(line: str) -> str:
    """Put a dot before a line that starts with two colons, which a CI runner would obey."""
    if "::" in line[:_COMMAND_SEARCH_LENGTH] and click.unstyle(line).lstrip().startswith("::"):
        return f"· {line}"
    return line
