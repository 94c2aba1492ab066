"""Merge sampled stacks into one tree, from which the page renders an exact flame graph."""

from collections.abc import Sequence

from cgci.model.profile import Profile, accumulate
from cgci.profiles.inclusive import Numbers
from cgci.report.page.costs import by_event

_ROOT = -1  # This is the parent of the outermost frames, here and in frames.js.


def stack_tree_data(profiles: Sequence[Profile], function_numbers: Sequence[Numbers]) -> dict[str, object]:
    """Return the parent, function and self cost of each frame. A frame comes after its parent."""
    frames: dict[tuple[int, int], int] = {}  # by parent frame and function
    sides = []
    for profile, numbers in zip(profiles, function_numbers, strict=True):
        self_costs: dict[int, list[int]] = {}
        for stack, costs in profile.stacks.items():
            frame = _ROOT
            for function in stack:
                frame = frames.setdefault((frame, numbers[function]), len(frames))
            accumulate(self_costs, frame, costs)
        sides.append(self_costs)
    return {
        "parents": [parent for parent, _ in frames],
        "functions": [function for _, function in frames],
        "self": by_event(profiles[0].events, (map(side.get, range(len(frames))) for side in sides)),
    }
