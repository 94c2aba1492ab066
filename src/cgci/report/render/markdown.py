"""Draw a report as GitHub's Markdown. Whatever a project wrote stays text."""

import re
from itertools import groupby
from urllib.parse import quote

from cgci.report.document import Block, Fold, Heading, Line, Listing, Paragraph, Span, Table

MAX_BYTES = 64_000  # GitHub takes 65,536 characters, and a marker goes in front

# A word is left bare only if it can be nothing else: no markup, mention, reference, address, emoji or maths.
_BARE_WORD = re.compile(
    r"""[("]?(?:
        [A-Za-z]+(?:['-][A-Za-z]+)*\d? | [+−×]?<?\d+(?:,\d{3})*(?:\.\d+)?%? | [^\x00-\x7f]+ | µs |
    )[)"]?[.,:;]?""",
    re.VERBOSE,
)


def draw(blocks: list[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(line):
            return f"### {_line(line)}"
        case Paragraph(line):
            return _line(line)
        case Listing(text):
            fence = _fence(text, 3)
            # A runner would obey a line that starts with two colons, were this printed to its log.
            return f"{fence}text\n{re.sub(r'(?m)^([^:a-zA-Z0-9]*)::', _apart, text)}\n{fence}"
        case Fold(title, blocks):
            return f"<details><summary>{title}</summary>\n\n{draw(blocks)}\n</details>"
        case Table(labels, figures, rows):
            heading = [[Span(text)] for text in labels + figures]
            rule = "|" + "---|" * len(labels) + "--:|" * len(figures)
            return "\n".join([_row(heading), rule, *map(_row, rows)])


def _apart(match: re.Match[str]) -> str:
    return f"{match[1]}: :"


def _row(cells: list[Line]) -> str:
    # A pipe ends a cell even inside a code span. A backslash before it would cancel the escape.
    return "| " + " | ".join(re.sub(r"(\\?)\|", _escaped_pipe, _line(cell)) for cell in cells) + " |"


def _escaped_pipe(match: re.Match[str]) -> str:
    return r"\ \|" if match[1] else r"\|"


def _line(line: Line) -> str:
    text = ""
    for piece in map(_span, line):
        # Two code spans that touch would read as one longer fence.
        text += " " * (text.endswith("`") and piece.startswith("`")) + piece
    return text.strip()


def _span(span: Span) -> str:
    text = _code(span.text) if span.is_code else _words(span.text)
    if span.url:
        text = f"[{text}]({quote(span.url, safe='/:#?=%')})"
    return f"**{text}**" if span.is_strong and text else text


def _words(text: str) -> str:
    runs = groupby(text.split(" "), key=lambda word: bool(_BARE_WORD.fullmatch(word)))
    return " ".join(
        " ".join(words).replace("<", "&lt;") if bare else _quoted(" ".join(words)) for bare, words in runs
    )


def _quoted(words: str) -> str:
    body = words.rstrip(".,:;") or words
    return _code(body) + words[len(body) :]


def _code(text: str) -> str:
    fence = _fence(text, 1)
    padding = " " * (text.startswith("`") or text.endswith("`"))
    return f"{fence}{padding}{text}{padding}{fence}"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
