"""Draw a report for a terminal."""

from collections.abc import Iterator

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column
from rich.table import Table as Grid
from rich.text import Text

from cgci.report.document import Block, Fold, Heading, Line, Listing, Paragraph, Table

_COLOURS = {"bad": "red", "good": "green", "warning": "yellow", "faint": "dim", None: ""}
_WIDTH_OF_A_FILE = 200


def draw(blocks: list[Block], console: Console) -> None:
    if not console.is_terminal:
        console.width = _WIDTH_OF_A_FILE
    for number, renderable in enumerate(_renderables(blocks)):
        if number:
            console.print()
        console.print(renderable, soft_wrap=isinstance(renderable, Text))


def quoted(log: str) -> str:
    """The bar also keeps a CI runner from taking a line for a command."""
    return "\n".join(f"  │ {line}" for line in log.split("\n"))


def _renderables(blocks: list[Block]) -> Iterator[RenderableType]:
    for block in blocks:
        match block:
            case Heading(line):
                yield _text(line, "bold")
            case Paragraph(line):
                yield _text(line, "")
            case Listing(text):
                yield Text(quoted(text))
            case Fold(title, inner, in_terminal=True):
                yield Text(title, "bold")
                yield from _renderables(inner)
            case Table(labels, figures, rows):
                grid = Grid(
                    *(Column(label, overflow="fold") for label in labels),
                    *(Column(label, justify="right", no_wrap=True) for label in figures),
                    box=box.SIMPLE_HEAD,
                    show_edge=False,
                )
                for row in rows:
                    grid.add_row(*(_text(cell, "") for cell in row))
                yield Padding(grid, 0, expand=False)


def _text(line: Line, style: str) -> Text:
    spans = [(span.text, f"{'bold' * span.is_strong} {_COLOURS[span.tone]}".strip()) for span in line]
    if spans and spans[0][0].lstrip().startswith("::"):
        spans.insert(0, ("· ", ""))
    return Text.assemble(*spans, style=style)
