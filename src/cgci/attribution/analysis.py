"""Work out, for one change and one event, the suspects and how far each one's cost moved."""

from dataclasses import dataclass, field
from functools import cached_property

from cgci.attribution import allocation, pairing, reasons, suspects
from cgci.attribution.allocation import CostAllocation
from cgci.attribution.edits import Edits
from cgci.attribution.source_mapping import map_to_source
from cgci.attribution.source_profile import SourceFunction, SourceProfile
from cgci.model.events import COUNTED, CYCLES, INSTRUCTIONS
from cgci.model.profile import Profile
from cgci.model.sides import Sides
from cgci.model.source import Change, Codebase, Frames
from cgci.profiles.project_code import ProjectCode

_NOISE_FLOOR = 0.0005  # of the total cost; a smaller change is never a cause


@dataclass(frozen=True)
class ProfiledSide:
    """Holds what was measured of one side."""

    profile: Profile
    frames: Frames = field(default_factory=dict)
    simulated: Profile | None = None  # another run of it, with branch events


class Attribution:
    """Charges each side's cost to the suspects. `deltas` holds the change in each suspect's charge."""

    def __init__(
        self, sides: Sides[ProfiledSide], event: str, change: Change | None, *, includes_libraries: bool
    ) -> None:
        """`includes_libraries` treats libraries as the project's code, so that they can be blamed."""
        self.sides, self.event = sides, event
        self.column = sides.head.profile.events.index(event)
        totals = sides.map(lambda side: side.profile.total(event))
        self.total_delta = totals.head - totals.base
        self.noise_floor = max(1, _NOISE_FLOOR * max(totals))
        self.edits = Edits(change) if change else None
        events = _events_needed(sides.head.profile, event)

        def in_source(side: ProfiledSide, codebase: Codebase | None) -> SourceProfile:
            scope = ProjectCode.for_profile(side.profile, codebase)
            return map_to_source(
                side.profile, side.frames, scope, events, includes_libraries=includes_libraries
            )

        self.profiles = pairing.pair(
            Sides(
                base=in_source(sides.base, change.base if change else None),
                head=in_source(sides.head, change.head if change else None),
            ),
            self.edits,
        )
        self.suspects = suspects.choose(self.profiles, self.column, self.edits)
        self.allocations = self.profiles.map(
            lambda profile: CostAllocation(profile, self.suspects.functions, events.values())
        )
        self.deltas = allocation.deltas(self.allocations, self.column)

    def seems_edited(self, function: SourceFunction) -> bool:
        """Tell whether a function was edited. Without a diff, that is a guess from the lines that ran."""
        if self.edits or not self.sides.base.profile.has_calls:
            return function in self.suspects.edited
        return suspects.ran_different_lines(
            self.profiles.base.lines(function), self.profiles.head.lines(function)
        )

    @cached_property
    def extra_heap_allocations(self) -> int:
        """Return how many more times the whole program allocates memory on head than on base."""
        counts = self.sides.map(lambda side: reasons.count_heap_allocations(side.profile))
        return counts.head - counts.base


def _events_needed(profile: Profile, event: str) -> dict[str, int]:
    """Return the column of each event that is needed to explain a change in `event`.

    Only misses and cycles need other events to explain them, and each event carried costs time."""
    needs_others = event == CYCLES or (event in COUNTED and event != INSTRUCTIONS)
    return {name: column for column, name in enumerate(profile.events) if needs_others or name == event}
