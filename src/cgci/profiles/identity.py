"""Gives each function one identity across runs, and lines up its self cost.

A *spelling* is a `Function` as one profile gives it. A function can have several: one for each clone that
the compiler made, each depth of recursion, and each file from which code was inlined.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from cgci.languages.registry import UNIT_SUFFIXES
from cgci.model.profile import Function, Profile
from cgci.profiles import names

Spellings = list[list[Function]]  # a list for each profile, which is empty if the function is not in it


@dataclass(slots=True)
class AlignedFunction:
    """Holds one function, and its spellings in each of several profiles."""

    function: Function  # with a folded name and a relative path
    label: str  # its name, and whatever tells it from another function of that name
    spellings: Spellings
    profiles: Sequence[Profile]

    def costs(self, column: int) -> dict[str, int] | None:
        """Return its self cost in the profile with this index, or None if it is not there."""
        profile, spellings = self.profiles[column], self.spellings[column]
        if not spellings:
            return None
        return profile.summed([profile.self_costs[spelling] for spelling in spellings])


class _FunctionLocation(NamedTuple):
    """Says where a function is, in terms that do not depend on the folder in which it was built."""

    object: str
    file: str
    translation_unit: str  # the file, if the project compiles it on its own, and otherwise empty


def line_up(profiles: Sequence[Profile], roots: Sequence[str]) -> list[AlignedFunction]:
    """Return every function in the profiles, once each. `roots` are the profiles' source folders.

    Each spelling belongs to exactly one of them, so their costs add up to a profile's totals.
    """
    by_name: dict[str, Spellings] = defaultdict(lambda: [[] for _ in profiles])
    for index, profile in enumerate(profiles):
        for spelling in profile.self_costs:
            by_name[names.fold(spelling.name)][index].append(spelling)

    aligned = []
    for name, namesakes in by_name.items():
        # Code without a name is no one function, so it is split by object even if no run has two.
        by_object = _split_namesakes(namesakes, roots, by="object", always=name == names.UNNAMED)
        for binary, in_object in by_object.items():
            # One name under several files is one function with inlined code, unless the project compiles
            # two of those files on their own: then it is two static functions.
            for file, spellings in _split_namesakes(in_object, roots, by="translation_unit").items():
                location = _main_location(spellings, profiles, roots)
                qualifier = file or binary
                label = f"{name} ({qualifier})" if qualifier else name
                function = Function(location.object, location.file, name)
                aligned.append(AlignedFunction(function, label, spellings, profiles))
    return aligned


def _split_namesakes(
    spellings: Spellings,
    roots: Sequence[str],
    *,
    by: Literal["object", "translation_unit"],
    always: bool = False,
) -> dict[str, Spellings]:
    """Group the spellings of one name by a field of their location, or return them all under "".

    They are told apart only where one run has two locations (unless `always`), and every run knows one.
    Otherwise a moved function, or one in a renamed program, would become two.
    """
    unsplit = {"": spellings}
    if not always and max(map(len, spellings)) == 1:
        return unsplit
    keys_by_run = [
        [getattr(_location(spelling.object, spelling.file, root), by) for spelling in in_run]
        for in_run, root in zip(spellings, roots, strict=True)
    ]
    known_key_counts = [len(set(keys) - {""}) for keys in keys_by_run if keys]
    if min(known_key_counts) == 0:
        return unsplit
    if not always and max(known_key_counts) == 1:
        return unsplit
    groups: dict[str, Spellings] = defaultdict(lambda: [[] for _ in spellings])
    for index, keys in enumerate(keys_by_run):
        # A spelling whose key is unknown joins the group that comes first in the alphabet.
        fallback = min(filter(None, keys), default="")
        for spelling, key in zip(spellings[index], keys, strict=True):
            groups[key or fallback][index].append(spelling)
    return groups


def _main_location(
    spellings: Spellings, profiles: Sequence[Profile], roots: Sequence[str]
) -> _FunctionLocation:
    """Return where the latest run that has a function puts it.

    Of several spellings, one in a translation unit wins, then one inside the project, then the costliest.
    """
    index = len(spellings) - 1
    while not spellings[index]:
        index -= 1
    candidates, root = spellings[index], roots[index]

    def rank(spelling: Function) -> tuple[bool, bool, list[int]]:
        location = _location(spelling.object, spelling.file, root)
        costs = profiles[index].self_costs[spelling]
        return bool(location.translation_unit), names.is_inside(location.file), costs

    best = max(candidates, key=rank) if len(candidates) > 1 else candidates[0]
    return _location(best.object, best.file, root)


@cache
def _location(binary: str, path: str, root: str) -> _FunctionLocation:
    """Return the location for a spelling's object and file, in a profile whose source is under `root`."""
    file = names.relative(path, root)
    is_compiled = names.is_inside(file) and file.endswith(UNIT_SUFFIXES)
    return _FunctionLocation(names.object_name(binary), file, translation_unit=file if is_compiled else "")
