"""Render a report as GitHub's Markdown. Whatever a project wrote stays text."""

import re
from itertools import groupby
from urllib.parse import quote

from cgci.report.document import Block, Fold, Heading, Line, Listing, Paragraph, Span, Table

MAX_BYTES = 64_000  # GitHub takes 65,536 characters, and a marker goes in front.

# A word is left bare only if it can be nothing else: no markup, mention, reference, address, emoji or maths.
_BARE_WORD = re.compile(
    r"""[("]?(?:
        [A-Za-z]+(?:['-][A-Za-z]+)*\d?           # a word, such as "isn't" or "L1"
        | [+−×]?<?\d+(?:,\d{3})*(?:\.\d+)?%?     # a number
        | [^\x00-\x7f]+                          # symbols outside ASCII
        | µs
        |                                        # nothing, as between two spaces
    )[)"]?[.,:;]?""",
    re.VERBOSE,
)
# A CI runner would obey a line that starts with two colons, were the report printed to its log.
_RUNNER_COMMAND = re.compile(r"^([^:a-zA-Z0-9]*)::", re.MULTILINE)


def render(blocks: list[Block]) -> str:
    """Return the blocks as Markdown that ends in a newline."""
    return "\n\n".join(map(_render_block, blocks)) + "\n"


def _render_block(block: Block) -> str:
    match block:
        case Heading(line):
            return f"### {_render_line(line)}"
        case Paragraph(line):
            return _render_line(line)
        case Listing(text):
            fence = _fence(text, min_length=3)
            without_commands = _RUNNER_COMMAND.sub(r"\1: :", text)
            return f"{fence}text\n{without_commands}\n{fence}"
        case Fold(title, blocks):
            return f"<details><summary>{title}</summary>\n\n{render(blocks)}\n</details>"
        case Table(labels, figures, rows):
            heading = [[Span(text)] for text in labels + figures]
            rule = "|" + "---|" * len(labels) + "--:|" * len(figures)
            return "\n".join([_render_row(heading), rule, *map(_render_row, rows)])


def _render_row(cells: list[Line]) -> str:
    return "| " + " | ".join(_escape_pipes(_render_line(cell)) for cell in cells) + " |"


def _escape_pipes(text: str) -> str:
    """Escape each pipe, which would end a table's cell even inside a code span."""
    # A backslash just before the pipe would cancel the escape, so a space goes between them.
    return text.replace(r"\|", r"\ |").replace("|", r"\|")


def _render_line(line: Line) -> str:
    text = ""
    for piece in map(_render_span, line):
        # Two code spans that touch would read as one longer fence.
        if text.endswith("`") and piece.startswith("`"):
            text += " "
        text += piece
    return text.strip()


def _render_span(span: Span) -> str:
    text = _code_span(span.text) if span.is_code else _escape_prose(span.text)
    if span.url:
        text = f"[{text}]({quote(span.url, safe='/:#?=%')})"
    return f"**{text}**" if span.is_strong and text else text


def _escape_prose(text: str) -> str:
    """Return the text with a code span around each run of words that GitHub might interpret."""
    pieces = []
    for is_bare, words in groupby(text.split(" "), key=lambda word: bool(_BARE_WORD.fullmatch(word))):
        phrase = " ".join(words)
        if is_bare:
            pieces.append(phrase.replace("<", "&lt;"))
        else:
            # The sentence's punctuation stays outside the code span.
            body = phrase.rstrip(".,:;") or phrase
            pieces.append(_code_span(body) + phrase.removeprefix(body))
    return " ".join(pieces)


def _code_span(text: str) -> str:
    fence = _fence(text, min_length=1)
    padding = " " if text.startswith("`") or text.endswith("`") else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _fence(text: str, min_length: int) -> str:
    """Return a run of backticks that is longer than any in `text`."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(min_length, longest + 1)
