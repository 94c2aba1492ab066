"""Choose the lines that the source view shows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cgci.languages.registry import SOURCE_SUFFIXES
from cgci.model.profile import Profile
from cgci.model.result import Cause
from cgci.model.source import Change, Frames
from cgci.profiles import names
from cgci.profiles.inclusive import CallGraph, Numbers
from cgci.report.document import printable
from cgci.report.page.catalogue import Catalogue
from cgci.report.page.costs import movement
from cgci.report.page.excerpts import excerpt
from cgci.report.page.lines import Line, LineCosts, Listing

_MOST_LISTINGS = 20
_MOST_LINES = 400  # of a file
_MOST_BARE_LINES = 25  # of a function whose text is unknown


@dataclass(frozen=True)
class Source:
    profiles: Sequence[Profile]
    numbers: Sequence[Numbers]
    graph: CallGraph | None
    column: int  # of the event that ranks

    def with_text(
        self, change: Change, roots: Sequence[str], frames: Sequence[Frames], causes: Sequence[Cause]
    ) -> dict[str, object]:
        """Files are named by the change and its causes, and never by a profile."""
        base, head = sides = [
            LineCosts(profile, numbers, chains, self.graph, partial(_file, root))
            for profile, numbers, chains, root in zip(self.profiles, self.numbers, frames, roots, strict=True)
        ]

        def rank(path: str) -> tuple[int, bool, str]:
            moved = movement([base.total(change.paths[path]), head.total(path)], self.column)
            return -abs(moved), path not in head.own, path

        blamed = [cause.file for cause in causes if cause.file and cause.file in change.head.files]
        edited = [path for path in change.paths if path in head.own or path.endswith(SOURCE_SUFFIXES)]
        paths = list(dict.fromkeys([*blamed, *sorted(edited, key=rank)]))
        listings = []
        for path in paths[:_MOST_LISTINGS]:
            old_path, text = change.paths.get(path, path), change.head.read(path)
            old_text = change.base.read(old_path) if path in change.paths else text
            lines = [cause.line for cause in causes if cause.file == path and cause.line]
            title = printable(path if path == old_path else f"{old_path} → {path}")
            listings.append(Listing(title, [old_path, path], *excerpt(old_text, text, lines, _MOST_LINES)))
        return {
            "hasText": True,
            "listings": [
                listing.data(self.profiles[0].events, sides) for listing in listings if listing.lines
            ],
            "leftOut": len(paths) - len(listings),
        }

    def without_text(self, catalogue: Catalogue) -> dict[str, object]:
        """The dearest lines of the functions that moved most."""
        each = list(zip(self.profiles, self.numbers, strict=True))
        costs = [self._on_lines(*side) for side in each]

        def rank(place: tuple[int, str]) -> tuple[int, int, tuple[int, str]]:
            totals = [[side[place]] for side in costs]
            return -abs(movement(totals, 0)), -totals[-1][0], place

        places = sorted(set().union(*costs), key=rank)
        shown = set(places[:_MOST_LISTINGS])
        sides = [
            LineCosts(_within(shown, profile, numbers), numbers, {}, self.graph, _function_and_file)
            for profile, numbers in each
        ]

        def weight(place: tuple[int, str], line: int) -> int:
            parts = (costs for side in sides for costs in (side.of(place, line), side.in_calls(place, line)))
            return sum(costs[self.column] for costs in parts if costs)

        listings = []
        for place in places[:_MOST_LISTINGS]:
            ran = sorted({line for side in sides for line in side.lines(place)})
            dearest = sorted(ran, key=partial(weight, place), reverse=True)[:_MOST_BARE_LINES]
            lines = [Line((line,) * len(sides)) for line in sorted(dearest)]
            title = f"{catalogue.short_name(place[0])} · {printable(place[1])}"
            listings.append(Listing(title, [place] * len(sides), lines, len(ran) - len(lines)))
        return {
            "hasText": False,
            "listings": [listing.data(self.profiles[0].events, sides) for listing in listings],
            "leftOut": len(places) - len(listings),
        }

    def _on_lines(self, profile: Profile, numbers: Numbers) -> Counter[tuple[int, str]]:
        """The self cost whose line is known, by function and file."""
        costs: Counter[tuple[int, str]] = Counter()
        on_lines = replace(profile, rows=profile.rows[profile.rows.is_own & (profile.rows.line > 0)])
        places, groups = on_lines.places()
        sums = groups.sums(on_lines.rows.costs[:, self.column]).tolist()
        for (function, file), cost in zip(places, sums, strict=True):
            costs[_function_and_file(numbers[function], file)] += cost
        return costs


def _within(places: set[tuple[int, str]], profile: Profile, numbers: Numbers) -> Profile:
    own, groups = profile.places()
    is_within = np.array([_function_and_file(numbers[function], file) in places for function, file in own])
    return replace(profile, rows=profile.rows[groups.spread(is_within)])


def _file(root: str, function: int, file: str) -> str:
    return names.relative(file, root)


def _function_and_file(function: int, file: str) -> tuple[int, str]:
    # The sides may have been built in different folders.
    return function, file.rpartition("/")[2]
