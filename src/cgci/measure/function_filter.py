"""Turn `function = "..."` into flags that count exactly what runs inside that function.

Callgrind flips collection at every entry to a matching function, so one match inside another silently stops
the count, and its wildcards interfere with each other. A profile of the whole program gives the exact names.
"""

import fnmatch
import re
from collections.abc import Iterator
from pathlib import Path

from cgci.build.binaries import symbols
from cgci.errors import CgciError
from cgci.model.profile import Profile
from cgci.profiles import graphs, names

_NO_INLINING = "Mark it `__attribute__((noinline))`, or in Rust `#[inline(never)]`."


def flags_for(wanted: str, profile: Profile, tree: Path) -> tuple[str, ...]:
    """Return callgrind's flags for the function `wanted`, given the whole program's call graph."""
    callees = _callees(profile)
    matches = {_symbol(function.name) for function in profile.self_costs if _matches(function.name, wanted)}

    def called_by(name: str) -> set[str]:
        return callees.get(name, set())

    roots = set(callees).difference(*callees.values())
    runs_outside = graphs.reachable(called_by, roots, stop=matches)
    if hosts := (_inlined_into(wanted, profile, tree) & runs_outside) - matches:
        raise CgciError(
            f"`{wanted}` was inlined into `{names.shorten(min(hosts))}`, where it cannot be counted.",
            _NO_INLINING,
        )
    outermost = matches & runs_outside
    if not outermost:
        raise CgciError(
            f"No function called `{wanted}` ran.",
            f"Check its name, and keep the program's symbols. {_NO_INLINING}",
        )
    for name in outermost:
        if nested := graphs.reachable(called_by, callees[name]) & (outermost - {name}):
            raise CgciError(
                f"`{wanted}` matches `{min(nested)}`, which runs both on its own and inside `{name}`.",
                "Name one of them in full, or a function that calls both.",
            )
    return tuple(f"--toggle-collect={pattern}" for pattern in _patterns(sorted(outermost), list(callees)))


def _inlined_into(wanted: str, profile: Profile, tree: Path) -> set[str]:
    """Return the symbols in which an inlined copy of the function ran."""
    frames = symbols.inlined_frames(profile, tree)
    hosts = set()
    for site in profile.site_costs:
        inlined = frames.get((site.function.object, site.address), ())[1:]
        if any(_matches(frame.function, wanted) for frame in inlined):
            hosts.add(_symbol(site.function.name))
    return hosts


def _patterns(wanted: list[str], all_symbols: list[str]) -> Iterator[str]:
    """Yield a callgrind pattern for each wanted symbol, which matches no unwanted one.

    A `*` in a name can only be matched by a wildcard, and callgrind loses a wildcard whose pattern begins
    like two others. So each such pattern begins with a different number of `?`.
    """
    yield from (name for name in wanted if "*" not in name)
    for leading, name in enumerate((name for name in wanted if "*" in name), start=1):
        pattern = "?" * leading + name[leading:].replace("*", "?")
        matches = set(fnmatch.filter(all_symbols, pattern.replace("[", "[[]")))
        if others := matches - set(wanted):
            raise CgciError(
                f"Callgrind cannot tell `{name}` from `{min(others)}`.", "Name a function that calls it."
            )
        yield pattern


def _matches(name: str, wanted: str) -> bool:
    """Return whether `wanted` is the whole name, or a wildcard pattern for the end of its qualified name."""
    whole = names.fold(name)
    short = names.shorten(whole)
    return whole == wanted or fnmatch.fnmatchcase(short, wanted) or fnmatch.fnmatchcase(short, f"*::{wanted}")


def _symbol(name: str) -> str:
    """Return a name without the depth of recursion that callgrind adds."""
    return re.sub(r"'\d+$", "", name)


def _callees(profile: Profile) -> dict[str, set[str]]:
    callees: dict[str, set[str]] = {_symbol(function.name): set() for function in profile.self_costs}
    for call in profile.call_costs:
        callees.setdefault(_symbol(call.site.function.name), set()).add(_symbol(call.callee.name))
    return callees
