"""Give each function one identity across runs, and line up its self cost."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from cgci.model.profile import Function, Profile
from cgci.profiles import names

_TRANSLATION_UNITS = (".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".m", ".mm")

Spellings = list[list[Function]]  # what each profile calls one function


@dataclass(slots=True)
class AlignedFunction:
    function: Function  # folded, with a relative path
    label: str  # its name, and what tells it from any namesake
    spellings: Spellings
    profiles: Sequence[Profile]

    def costs(self, column: int) -> dict[str, int] | None:
        """Its self cost in one profile, if it is there."""
        profile, found = self.profiles[column], self.spellings[column]
        return profile.summed([profile.self_costs[function] for function in found]) if found else None


class _Place(NamedTuple):
    object: str
    file: str
    unit: str  # the file, if the project compiles it on its own


def line_up(profiles: Sequence[Profile], roots: Sequence[str]) -> list[AlignedFunction]:
    """A row a function; a profile's rows add up to its totals. `roots` are the profiles' source folders."""
    by_name: dict[str, Spellings] = defaultdict(lambda: [[] for _ in profiles])
    for column, profile in enumerate(profiles):
        for function in profile.self_costs:
            by_name[names.fold(function.name)][column].append(function)

    rows = []
    for name, spellings in by_name.items():
        for binary, in_object in _split(spellings, roots, "object", is_bucket=name == names.UNNAMED).items():
            # One name under several files is one function with inlined code, unless the project compiles
            # two of those files on their own: then it is two static functions.
            for file, members in _split(in_object, roots, "unit").items():
                home, qualifier = _home(members, profiles, roots), file or binary
                label = f"{name} ({qualifier})" if qualifier else name
                rows.append(AlignedFunction(Function(home.object, home.file, name), label, members, profiles))
    return rows


def _split(
    spellings: Spellings, roots: Sequence[str], by: str, is_bucket: bool = False
) -> dict[str, Spellings]:
    """Namesakes are told apart only where one run has both, and every run knows their places.
    Otherwise a moved function, or a renamed program, would be two."""
    if not is_bucket and max(map(len, spellings)) == 1:
        return {"": spellings}
    places = [
        [getattr(_place(function.object, function.file, root), by) for function in found]
        for found, root in zip(spellings, roots, strict=True)
    ]
    known = [set(found) - {""} for found in places if found]
    if not all(known) or not (is_bucket or max(map(len, known)) > 1):
        return {"": spellings}
    groups: dict[str, Spellings] = defaultdict(lambda: [[] for _ in spellings])
    for column, found in enumerate(spellings):
        first = min(filter(None, places[column]), default="")
        for function, place in zip(found, places[column], strict=True):
            groups[place or first][column].append(function)
    return groups


def _home(spellings: Spellings, profiles: Sequence[Profile], roots: Sequence[str]) -> _Place:
    """Where the latest run that has a function puts it."""
    column = len(spellings) - 1
    while not spellings[column]:
        column -= 1

    def place(function: Function) -> _Place:
        return _place(function.object, function.file, roots[column])

    def claim(function: Function) -> tuple[bool, bool, list[int]]:
        found = place(function)
        return bool(found.unit), names.is_inside(found.file), profiles[column].self_costs[function]

    latest = spellings[column]
    return place(max(latest, key=claim) if latest[1:] else latest[0])


@cache
def _place(binary: str, path: str, root: str) -> _Place:
    file = names.relative(path, root)
    is_compiled = names.is_inside(file) and file.endswith(_TRANSLATION_UNITS)
    return _Place(names.object_name(binary), file, file if is_compiled else "")
