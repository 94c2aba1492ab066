"""Describe a report's content as blocks, which `render/` turns into Markdown or terminal text."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from cgci.model.text import clip

Tone = Literal["bad", "good", "warning", "faint"]

# This matches terminal escapes, control characters, and the marks that reorder or hide text.
_UNPRINTABLE = re.compile(
    r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)

# A project's text may be of any size, so all of it is bounded. Lengths are in characters.
_MAX_MESSAGE_LENGTH = 900
_MAX_CODE_IN_MESSAGE_LENGTH = 200
_MAX_LOG_LENGTH = 20_000
_MAX_LOG_LINE_LENGTH = 200
_CLEANING_ALLOWANCE = 4  # Cleaning shortens text, so it starts from this many times the length wanted.


@dataclass(frozen=True)
class Links:
    """Holds the web addresses that a report may link to, where they are known."""

    repository: str | None = None
    artefact: str | None = None


@dataclass(frozen=True)
class Span:
    """Holds text in one style. The text is made printable, and each run of white space becomes one space."""

    text: str
    is_code: bool = False
    is_strong: bool = False
    tone: Tone | None = None
    url: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", re.sub(r"\s+", " ", printable(self.text)))


Line = list[Span]


@dataclass(frozen=True)
class Heading:
    """Shows a line as a title. A report has one level of them."""

    line: Line


@dataclass(frozen=True)
class Paragraph:
    """Shows a line as running text."""

    line: Line


@dataclass(frozen=True)
class Listing:
    """Shows preformatted text, such as the end of a log."""

    text: str


@dataclass(frozen=True)
class Table:
    """Shows columns of text, aligned left, and then columns of numbers, aligned right."""

    labels: list[str]  # the headings of the columns of text
    figures: list[str]  # the headings of the columns of numbers
    rows: list[list[Line]] = field(default_factory=list)


@dataclass(frozen=True)
class Fold:
    """Hides blocks behind a title that the reader can open. A terminal omits them, unless `in_terminal`."""

    title: str  # It is not escaped, so it must be cgci's own words and never a project's.
    blocks: list["Block"]
    in_terminal: bool = False


Block = Heading | Paragraph | Listing | Table | Fold


def printable(text: str) -> str:
    """Return the text without anything that would hide or reorder it, or command a terminal or CI runner."""
    # A CI runner obeys `##[command]` anywhere in a line of its log.
    return _UNPRINTABLE.sub("", text).replace("##[", "## [")


def code(text: str, url: str | None = None, most: int = 100) -> Span:
    """Return a code span of at most `most` characters. Use it for anything that a project named."""
    cleaned = " ".join(printable(text[: _CLEANING_ALLOWANCE * most]).split())
    return Span(clip(cleaned, most) or "?", is_code=True, url=url)


def prose(message: str) -> Line:
    """Return the spans of a message in which backticks mark code."""
    line = []
    for index, piece in enumerate(clip(message, _MAX_MESSAGE_LENGTH).split("`")):
        is_in_backticks = index % 2 == 1
        if piece:
            line.append(code(piece, most=_MAX_CODE_IN_MESSAGE_LENGTH) if is_in_backticks else Span(piece))
    return line


def strong(span: Span) -> Span:
    """Return the span in bold."""
    return replace(span, is_strong=True)


def log_tail(text: str, lines: int) -> Listing:
    """Return the last `lines` lines of a log, made printable and bounded in length."""
    last_lines = printable(text[-_MAX_LOG_LENGTH:]).split("\n")[-lines:]
    return Listing("\n".join(clip(line, _MAX_LOG_LINE_LENGTH) for line in last_lines))


def joined(spans: list[Span], separator: str = ", ") -> Line:
    """Return the spans with `separator` between them."""
    line: Line = []
    for span in spans:
        if line:
            line.append(Span(separator))
        line.append(span)
    return line
