"""Draw a report for a terminal. Tables are never wrapped or cut, so a line holds a whole row."""

from collections.abc import Iterator

import click
from rich.cells import cell_len

from cgci.report.document import Block, Fold, Heading, Line, Listing, Paragraph, Span, Table

_COLOURS = {"bad": "red", "good": "green", "warning": "yellow"}


def draw(blocks: list[Block]) -> str:
    """With colours, which `click.echo` removes where they are not wanted."""
    return "\n\n".join(_paragraphs(blocks))


def quoted(log: str) -> str:
    """The bar also keeps a CI runner from taking a line for a command."""
    return "\n".join(f"  │ {line}" for line in log.split("\n"))


def _paragraphs(blocks: list[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Heading(line):
                yield click.style(_defused("".join(span.text for span in line)), bold=True)
            case Paragraph(line):
                yield _defused(_styled(line))
            case Listing(text):
                yield quoted(text)
            case Fold(title, inner, in_terminal=True):
                yield click.style(title, bold=True)
                yield from _paragraphs(inner)
            case Table():
                yield "\n".join(_rows(block))


def _rows(table: Table) -> Iterator[str]:
    rows = [[[Span(text, is_strong=True)] for text in table.labels + table.figures], *table.rows]
    lengths = [[sum(cell_len(span.text) for span in cell) for cell in row] for row in rows]
    widths = [max(column) for column in zip(*lengths, strict=True)]
    for row, used in zip(rows, lengths, strict=True):
        gaps = (" " * (width - length) for width, length in zip(widths, used, strict=True))
        cells = zip(map(_styled, row), gaps, strict=True)
        aligned = (
            text + gap if at < len(table.labels) else gap + text for at, (text, gap) in enumerate(cells)
        )
        yield _defused("  ".join(aligned).rstrip())
        if row is rows[0]:
            yield "─" * (sum(widths) + 2 * (len(widths) - 1))


def _styled(line: Line) -> str:
    return "".join(
        click.style(
            span.text,
            _COLOURS.get(span.tone or ""),
            bold=span.is_strong or None,
            dim=span.tone == "faint" or None,
        )
        if span.tone or span.is_strong
        else span.text
        for span in line
    )


def _defused(line: str) -> str:
    """A CI runner obeys a line that starts with two colons."""
    return f"· {line}" if "::" in line[:40] and click.unstyle(line).lstrip().startswith("::") else line
