"""Sampled stacks as one tree, from which the page draws an exact flame graph."""

from collections.abc import Sequence

from cgci.model.profile import Profile, accumulate
from cgci.profiles.inclusive import Numbers
from cgci.report.page.costs import series

ROOT = -1


def tree(profiles: Sequence[Profile], numbers: Sequence[Numbers]) -> dict[str, object]:
    """A frame comes after its parent, and has only its self cost."""
    frames: dict[tuple[int, int], int] = {}
    sides: list[dict[int, list[int]]] = [{} for _ in profiles]
    for profile, numbered, own in zip(profiles, numbers, sides, strict=True):
        for stack, costs in profile.stacks.items():
            frame = ROOT
            for function in stack:
                frame = frames.setdefault((frame, numbered[function]), len(frames))
            accumulate(own, frame, costs)
    return {
        "parents": [parent for parent, _ in frames],
        "functions": [function for _, function in frames],
        "self": series(profiles[0].events, (map(own.get, range(len(frames))) for own in sides)),
    }
