"""Give each function one identity across runs, and line up its self cost."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from cgci.analysis import names
from cgci.model.profile import Function, Profile, accumulate

_TRANSLATION_UNITS = (".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".m", ".mm")

ByFile = dict[str, list[int]]


@dataclass(slots=True)
class Row:
    function: Function
    costs: list[dict[str, int] | None]  # one a profile; None where the function is not in it


def line_up(profiles: Sequence[Profile], roots: Sequence[str]) -> list[Row]:
    """A row a function; a profile's rows add up to its totals. `roots` are the profiles' source folders."""
    spellings: dict[tuple[str, str], list[ByFile]] = defaultdict(lambda: [{} for _ in profiles])
    for column, (profile, root) in enumerate(zip(profiles, roots, strict=True)):
        for function, costs in profile.self_costs.items():
            by_file = spellings[names.object_name(function.object), names.fold(function.name)][column]
            accumulate(by_file, names.relative(function.file, root), costs)

    rows = []
    for (object_name, name), columns in spellings.items():
        for file, found in _by_defining_file(columns).items():
            named = [profile.named(found[i]) if i in found else None for i, profile in enumerate(profiles)]
            rows.append(Row(Function(object_name, file, name), named))
    return rows


def _by_defining_file(columns: list[ByFile]) -> dict[str, dict[int, list[int]]]:
    """One name under several files is one function with inlined code, unless the project compiles two of
    those files on their own: then it is two static functions."""
    has_namesakes = any(sum(map(_is_compiled, files)) > 1 for files in columns)
    latest = next(files for files in reversed(columns) if files)
    home = max(latest, key=lambda file: (_is_compiled(file), names.is_inside(file), latest[file]))
    functions: dict[str, dict[int, list[int]]] = defaultdict(dict)
    for column, files in enumerate(columns):
        for file, costs in files.items():
            accumulate(functions[file if has_namesakes and _is_compiled(file) else home], column, costs)
    return functions


def _is_compiled(file: str) -> bool:
    return names.is_inside(file) and file.endswith(_TRANSLATION_UNITS)
