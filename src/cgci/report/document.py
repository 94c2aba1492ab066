"""A report's content, apart from how it is drawn."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from cgci.model.text import clip

Tone = Literal["bad", "good", "warning", "faint"]

# Controls, and the marks that reorder or hide text.
_UNPRINTABLE = re.compile(
    r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


@dataclass(frozen=True)
class Links:
    repository: str | None = None
    artefact: str | None = None


@dataclass(frozen=True)
class Span:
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
    line: Line


@dataclass(frozen=True)
class Paragraph:
    line: Line


@dataclass(frozen=True)
class Listing:
    text: str


@dataclass(frozen=True)
class Table:
    labels: list[str]  # headings of the columns of text
    figures: list[str]  # then of the columns of numbers
    rows: list[list[Line]] = field(default_factory=list)


@dataclass(frozen=True)
class Fold:
    title: str  # cgci's own words, never a project's
    blocks: list["Block"]
    in_terminal: bool = False


Block = Heading | Paragraph | Listing | Table | Fold


def printable(text: str) -> str:
    # A CI runner obeys `##[command]` anywhere in a line of its log.
    return _UNPRINTABLE.sub("", text).replace("##[", "## [")


def code(text: str, url: str | None = None, most: int = 100) -> Span:
    """For anything that a project named."""
    return Span(clip(" ".join(printable(text[: 4 * most]).split()), most) or "?", is_code=True, url=url)


def prose(message: str) -> Line:
    """A message in which backticks mark code."""
    pieces = clip(message, 900).split("`")
    return [code(piece, most=200) if odd % 2 else Span(piece) for odd, piece in enumerate(pieces) if piece]


def strong(span: Span) -> Span:
    return replace(span, is_strong=True)


def listing(text: str, lines: int) -> Listing:
    return Listing("\n".join(clip(line, 200) for line in printable(text[-20_000:]).split("\n")[-lines:]))


def joined(spans: list[Span], separator: str = ", ") -> Line:
    return [piece for span in spans for piece in (Span(separator), span)][1:]
