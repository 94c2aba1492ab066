"""Define what the page needs to know about a benchmark."""

from dataclasses import dataclass, field

from cgci.model.profile import Column, Profile
from cgci.model.result import Cause
from cgci.model.source import Change, Frames
from cgci.profiles.identity import AlignedFunction


@dataclass(frozen=True)
class PageInput:
    """Holds one benchmark's profiles and source, from which its section of the page is made.

    `columns`, `roots`, `traced` and `frames` have an entry for each side: one profile, or base and head.
    """

    name: str
    event: str  # the event to show first
    columns: list[Column]  # self cost, for every event
    roots: list[str]  # source folders
    traced: list[Profile] | None = None  # calls, stacks and lines, if they come from other runs
    change: Change | None = None  # The page reads source text only through this.
    causes: list[Cause] = field(default_factory=list)
    # These are the inlined frames of the traced runs. With them, a line's calls include what it inlines.
    frames: list[Frames] | None = None
    rows: list[AlignedFunction] | None = None  # the columns' functions, if the caller has aligned them
