"""Give each function one identity across runs, and line up its self cost."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from operator import attrgetter

from cgci.analysis import names
from cgci.model.profile import Function, Profile

_TRANSLATION_UNITS = (".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".m", ".mm")
_OBJECT, _UNIT = attrgetter("object"), attrgetter("unit")


@dataclass(slots=True)
class Row:
    function: Function  # folded, with a relative path
    label: str  # its name, and what tells it from any namesake
    spellings: list[list[Function]]  # what each profile calls it
    costs: list[dict[str, int] | None]  # self cost in each profile; None where the function is not in it


@dataclass(slots=True)
class _Spelling:
    column: int
    function: Function
    object: str
    file: str
    unit: str  # the file, if the project compiles it on its own
    costs: list[int]


def line_up(profiles: Sequence[Profile], roots: Sequence[str]) -> list[Row]:
    """A row a function; a profile's rows add up to its totals. `roots` are the profiles' source folders."""
    by_name: dict[str, list[_Spelling]] = defaultdict(list)
    for column, (profile, root) in enumerate(zip(profiles, roots, strict=True)):
        for function, costs in profile.self_costs.items():
            place = _place(function.object, function.file, root)
            by_name[names.fold(function.name)].append(_Spelling(column, function, *place, costs))

    rows = []
    for name, spellings in by_name.items():
        for object_name, in_object in _split(spellings, _OBJECT, is_bucket=name == names.UNNAMED).items():
            # One name under several files is one function with inlined code, unless the project compiles
            # two of those files on their own: then it is two static functions.
            for file, members in _split(in_object, _UNIT).items():
                qualifier = file or object_name
                rows.append(_row(name, f"{name} ({qualifier})" if qualifier else name, members, profiles))
    return rows


def _split(
    spellings: list[_Spelling], place: Callable[[_Spelling], str], is_bucket: bool = False
) -> dict[str, list[_Spelling]]:
    """Namesakes are told apart only where one run has both, and every run knows their places.
    Otherwise a moved function, or a renamed program, would be two."""
    if not is_bucket and len(set(map(place, spellings))) == 1:
        return {"": spellings}
    places: dict[int, set[str]] = defaultdict(set)
    for spelling in spellings:
        places[spelling.column].update(filter(None, [place(spelling)]))
    if not all(places.values()) or not (is_bucket or any(len(found) > 1 for found in places.values())):
        return {"": spellings}
    groups: dict[str, list[_Spelling]] = defaultdict(list)
    for spelling in spellings:
        groups[place(spelling) or min(places[spelling.column])].append(spelling)
    return groups


def _row(name: str, label: str, members: list[_Spelling], profiles: Sequence[Profile]) -> Row:
    columns: list[list[_Spelling]] = [[] for _ in profiles]
    for member in members:
        columns[member.column].append(member)
    latest = columns[members[-1].column]
    home = (
        max(latest, key=lambda s: (bool(s.unit), names.is_inside(s.file), s.costs))
        if latest[1:]
        else latest[0]
    )
    return Row(
        Function(home.object, home.file, name),
        label,
        [[member.function for member in found] for found in columns],
        [
            p.summed([m.costs for m in found]) if found[1:] else p.named(found[0].costs) if found else None
            for p, found in zip(profiles, columns, strict=True)
        ],
    )


@cache
def _place(binary: str, path: str, root: str) -> tuple[str, str, str]:
    file = names.relative(path, root)
    is_compiled = names.is_inside(file) and file.endswith(_TRANSLATION_UNITS)
    return names.object_name(binary), file, file if is_compiled else ""
