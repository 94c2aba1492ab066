"""Turn `function = "..."` into flags that count exactly what runs inside it.

Callgrind flips collection at every entry to a matching function, so one match inside another silently
stops the count, and its wildcards interfere with each other. A first, unscoped run finds the exact names."""

import asyncio
import fnmatch
import re
from collections.abc import Iterator

from cgci.build.binaries import symbols
from cgci.errors import CgciError
from cgci.measure.run import Run
from cgci.measure.runner import Runner
from cgci.model.profile import Profile
from cgci.profiles import graphs, names

_NO_INLINING = "Mark it `__attribute__((noinline))`, or in Rust `#[inline(never)]`."


async def flags_for(runner: Runner, survey: Run) -> list[str]:
    wanted, profile = runner.benchmark.function or "", survey.profile
    matches = {_entry(f.name) for f in profile.self_costs if _matches(f.name, wanted)}
    frames = await asyncio.to_thread(symbols.frames_of, profile, runner.side.tree)
    inlined_into = {
        _entry(site.function.name)
        for site in profile.site_costs
        if any(_matches(f.function, wanted) for f in frames.get((site.function.object, site.address), ())[1:])
    }
    callees = _callees(profile)

    def called_by(name: str) -> set[str]:
        return callees.get(name, set())

    outside = graphs.reachable(called_by, set(callees) - set().union(*callees.values()), stop=matches)
    outermost = matches & outside
    if escaped := (inlined_into & outside) - matches:
        raise CgciError(
            f"`{wanted}` was inlined into `{names.shorten(min(escaped))}`, where it cannot be counted.",
            _NO_INLINING,
        )
    if not outermost:
        raise CgciError(
            f"No function called `{wanted}` ran.",
            f"Check its name, and keep the program's symbols. {_NO_INLINING}",
        )
    for name in outermost:
        if nested := graphs.reachable(called_by, callees[name]) & outermost - {name}:
            raise CgciError(
                f"`{wanted}` matches `{min(nested)}`, which runs both on its own and inside `{name}`.",
                "Name one of them in full, or a function that calls both.",
            )
    return [f"--toggle-collect={pattern}" for pattern in _patterns(sorted(outermost), list(callees))]


def _patterns(wanted: list[str], everything: list[str]) -> Iterator[str]:
    """A `*` in a name can only be matched by a wildcard, and callgrind loses one whose pattern begins like
    two others. So each such pattern begins with a different number of wildcards."""
    yield from (name for name in wanted if "*" not in name)
    for blanks, name in enumerate((name for name in wanted if "*" in name), start=1):
        pattern = "?" * blanks + name[blanks:].replace("*", "?")
        matches = set(fnmatch.filter(everything, pattern.replace("[", "[[]")))
        if others := matches - set(wanted):
            raise CgciError(
                f"Callgrind cannot tell `{name}` from `{min(others)}`.", "Name a function that calls it."
            )
        yield pattern


def _matches(name: str, wanted: str) -> bool:
    """By its whole name, or by the end of its qualified name. `*` is a wildcard in the second."""
    whole = names.fold(name)
    short = names.shorten(whole)
    return whole == wanted or any(fnmatch.fnmatchcase(short, scope + wanted) for scope in ("", "*::"))


def _entry(name: str) -> str:
    return re.sub(r"'\d+$", "", name)


def _callees(profile: Profile) -> dict[str, set[str]]:
    callees: dict[str, set[str]] = {_entry(function.name): set() for function in profile.self_costs}
    for call in profile.call_costs:
        callees.setdefault(_entry(call.site.function.name), set()).add(_entry(call.callee.name))
    return callees
