"""Choose the lines that the source view shows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cgci.languages.registry import SOURCE_SUFFIXES
from cgci.model.profile import Profile
from cgci.model.result import Cause
from cgci.model.source import Change, Frames
from cgci.profiles import names
from cgci.profiles.inclusive import CallGraph, Numbers
from cgci.report.document import printable
from cgci.report.page.costs import change_or_cost
from cgci.report.page.excerpts import excerpt
from cgci.report.page.function_index import FunctionIndex
from cgci.report.page.line_costs import LineCosts
from cgci.report.page.listings import ListedLine, SourceListing

# These limits bound the size of the page.
_MAX_LISTINGS = 20
_MAX_LINES_PER_FILE = 400
_MAX_LINES_PER_FUNCTION = 25  # where the text is unknown


class _FunctionInFile(NamedTuple):
    """Identifies the lines that a function has in one file. Inlining can give it lines in several."""

    function: int
    file_name: str


@dataclass(frozen=True)
class SourceView:
    """Makes the source view's data, from profiles that have costs by line."""

    profiles: Sequence[Profile]
    function_numbers: Sequence[Numbers]
    graph: CallGraph | None
    event_index: int  # of the event by which files, functions and lines are ranked

    def with_text(
        self, change: Change, roots: Sequence[str], frames: Sequence[Frames], causes: Sequence[Cause]
    ) -> dict[str, object]:
        """Return excerpts of the blamed files and then of the edited ones, with each line's costs.

        The files to read are named by the change and its causes, and never by a profile.
        """
        inputs = zip(self.profiles, self.function_numbers, frames, roots, strict=True)
        sides = [
            LineCosts(profile, numbers, frames=inlined, graph=self.graph, key_of=partial(_path_key, root))
            for profile, numbers, inlined, root in inputs
        ]
        base, head = sides

        def largest_change_first(path: str) -> tuple[int, bool, str]:
            totals = [base.total_self_cost(change.paths[path]), head.total_self_cost(path)]
            never_ran = path not in head.own
            return -abs(change_or_cost(totals, self.event_index)), never_ran, path

        blamed = [cause.file for cause in causes if cause.file and cause.file in change.head.files]
        edited = [path for path in change.paths if path in head.own or path.endswith(SOURCE_SUFFIXES)]
        paths = list(dict.fromkeys([*blamed, *sorted(edited, key=largest_change_first)]))
        listings = [_file_listing(change, path, causes) for path in paths[:_MAX_LISTINGS]]
        events = self.profiles[0].events
        return {
            "hasText": True,
            "listings": [listing.data(events, sides) for listing in listings if listing.lines],
            "leftOut": len(paths) - len(listings),
        }

    def without_text(self, index: FunctionIndex) -> dict[str, object]:
        """Return the most expensive lines, by number alone, of the functions whose self cost changed most."""
        inputs = list(zip(self.profiles, self.function_numbers, strict=True))
        self_costs = [self._self_costs_with_lines(profile, numbers) for profile, numbers in inputs]

        def largest_change_first(key: _FunctionInFile) -> tuple[int, int, _FunctionInFile]:
            head_cost = self_costs[-1][key]
            amount = change_or_cost([[side[key]] for side in self_costs], event_index=0)
            return -abs(amount), -head_cost, key

        keys = sorted(set().union(*self_costs), key=largest_change_first)
        shown = keys[:_MAX_LISTINGS]
        sides = []
        for profile, numbers in inputs:
            reduced = _restrict_to(set(shown), profile, numbers)
            sides.append(LineCosts(reduced, numbers, frames={}, graph=self.graph, key_of=_function_key))
        listings = [self._function_listing(index, key, sides) for key in shown]
        return {
            "hasText": False,
            "listings": [listing.data(self.profiles[0].events, sides) for listing in listings],
            "leftOut": len(keys) - len(listings),
        }

    def _function_listing(
        self, index: FunctionIndex, key: _FunctionInFile, sides: Sequence[LineCosts[_FunctionInFile]]
    ) -> SourceListing[_FunctionInFile]:
        """Return a function's most expensive lines, counting their calls and every side."""

        def total_cost(line: int) -> int:
            self_costs = [side.self_cost(key, line) for side in sides]
            call_costs = [side.call_cost(key, line) for side in sides]
            return sum(costs[self.event_index] for costs in (*self_costs, *call_costs) if costs)

        executed = sorted({line for side in sides for line in side.executed_lines(key)})
        most_expensive = sorted(executed, key=total_cost, reverse=True)[:_MAX_LINES_PER_FUNCTION]
        return SourceListing(
            title=f"{index.short_name(key.function)} · {printable(key.file_name)}",
            keys=[key] * len(sides),
            lines=[ListedLine(numbers=(line,) * len(sides)) for line in sorted(most_expensive)],
            left_out=len(executed) - len(most_expensive),
        )

    def _self_costs_with_lines(self, profile: Profile, numbers: Numbers) -> Counter[_FunctionInFile]:
        """Return the self cost whose line is known, by function and file."""
        costs: Counter[_FunctionInFile] = Counter()
        with_lines = replace(profile, rows=profile.rows[profile.rows.is_self_cost & (profile.rows.line > 0)])
        places, groups = with_lines.places()
        sums = groups.sums(with_lines.rows.costs[:, self.event_index]).tolist()
        for (function, file), cost in zip(places, sums, strict=True):
            costs[_function_key(numbers[function], file)] += cost
        return costs


def _file_listing(change: Change, path: str, causes: Sequence[Cause]) -> SourceListing[str]:
    """Return the excerpt of the file that is at `path` in head."""
    base_path = change.paths.get(path, path)
    head_text = change.head.read(path)
    base_text = change.base.read(base_path) if path in change.paths else head_text
    blamed_lines = [cause.line for cause in causes if cause.file == path and cause.line]
    lines, left_out = excerpt(path, base_text, head_text, blamed_lines, _MAX_LINES_PER_FILE)
    title = printable(path if path == base_path else f"{base_path} → {path}")
    return SourceListing(title, keys=[base_path, path], lines=lines, left_out=left_out)


def _restrict_to(keys: set[_FunctionInFile], profile: Profile, numbers: Numbers) -> Profile:
    """Return the profile with only the rows of these functions and files."""
    places, groups = profile.places()
    is_wanted = np.array([_function_key(numbers[function], file) in keys for function, file in places])
    return replace(profile, rows=profile.rows[groups.spread(is_wanted)])


def _path_key(root: str, function: int, file: str) -> str:
    """Group lines by their file's path in the project, whichever function they were compiled into."""
    return names.relative(file, root)


def _function_key(function: int, file: str) -> _FunctionInFile:
    """Group lines by function and file name. The sides may have been built in different folders."""
    return _FunctionInFile(function, file.rpartition("/")[2])
