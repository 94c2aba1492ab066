"""What the page is given."""

from dataclasses import dataclass, field

from cgci.model.profile import Column, Profile
from cgci.model.result import Cause
from cgci.model.source import Change, Frames
from cgci.profiles.identity import AlignedFunction


@dataclass(frozen=True)
class PageInput:
    """One benchmark. Every list has one entry, or two: base and head."""

    name: str
    event: str  # the one to show first
    columns: list[Column]  # self cost, for every event
    roots: list[str]  # source folders
    traced: list[Profile] | None = None  # calls, stacks and lines, if they come from other runs
    change: Change | None = None  # the only way to source text
    causes: list[Cause] = field(default_factory=list)
    frames: list[Frames] | None = None  # of the traced runs; with them, a line pays for what it inlines
    rows: list[AlignedFunction] | None = None  # the columns lined up, if the caller has done that already
