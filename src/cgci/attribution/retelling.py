"""Put each cost of a profile in the project's source functions, through inlining."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from itertools import groupby
from operator import itemgetter

import numpy as np

from cgci.attribution.traces import Route, Routine, Step, Trace
from cgci.model.arrays import Array, Groups, Numbering, across, narrow, run_starts, spread
from cgci.model.profile import Profile, ProfileRow, Site
from cgci.model.source import Frame, Frames
from cgci.profiles import names
from cgci.profiles.scope import Scope

_CLOSURE = re.compile(r"::\{+(closure|lambda|\$_\d+).*|::\$_\d+::.*")


def retell(profile: Profile, frames: Frames, scope: Scope, events: dict[str, int]) -> Trace:
    if not profile.has_sites:
        profile = replace(profile)
        profile.add_entries([ProfileRow(Site(f, f.file, 0, 0), own) for f, own in profile.self_costs.items()])
    teller = _Teller(scope, frames)
    rows = profile.rows or replace(profile.rows, costs=np.zeros((0, len(profile.events)), np.int64))
    stretches = _Stretches(profile, frames)
    routines: list[Routine | None] = [None] * len(profile.functions)
    for at, file in stretches.homes(teller.has_file):
        symbol = profile.functions[at]
        if scope.everything or (file is not None and scope.may_have(symbol)):
            whole, file = names.fold(symbol.name), file or symbol.file * scope.everything
            if whole == names.UNNAMED:  # one bucket an object
                whole, file = f"{names.UNNAMED} {names.object_name(symbol.object)}".strip(), ""
            routines[at] = teller.routine(whole, file)

    # Where the debug information gives no frames, a row's own line holds, if it is in its routine's file.
    routes, files = Numbering[Route](), Numbering[str | None]()
    route = routes.column(map(Route, routines))[stretches.function]
    home = files.column(routine and routine.file for routine in routines)[stretches.function]
    keeps_line = home == files.column(map(teller.relative, profile.files))[stretches.file]
    line = np.zeros(len(route), np.uint64)
    for at, chain in stretches.chains.items():
        way, line[at] = teller.follow(routines[stretches.function[at]], chain)
        route[at], keeps_line[at] = routes[way], False
    lines = np.where(stretches.spread(keeps_line), rows.line, stretches.spread(narrow(line)))
    told = replace(rows, line=lines)
    return Trace(
        events, profile.functions, routines, told, routes.things, stretches.spread(route), teller.spellings
    )


class _Stretches:
    """Runs of rows that have one symbol and file, and one chain of frames or none."""

    def __init__(self, profile: Profile, frames: Frames) -> None:
        self._profile, rows, binaries = profile, profile.rows, {binary for binary, _ in frames}
        is_framed = np.array([symbol.object in binaries for symbol in profile.functions], bool)
        self._starts = run_starts(rows.function, rows.file, rows.address * is_framed[rows.function])
        self.function, self.file = rows.function[self._starts], rows.file[self._starts]
        framed = np.flatnonzero(is_framed[self.function])
        self.chains = {
            at: chain
            for at, symbol, address in across(
                framed, self.function[framed], rows.address[self._starts[framed]]
            )
            if (chain := frames.get((profile.functions[symbol].object, address)))
        }

    def spread(self, values: Array) -> Array:
        return spread(values, self._starts, len(self._profile.rows))

    def homes(self, is_ours: Callable[[str], bool]) -> Iterable[tuple[int, str | None]]:
        """Each symbol that ran, with the project's file in which most of it is written.
        That is empty if no file is known, and None if all are foreign."""
        profile, files = self._profile, Numbering(self._profile.files)
        file: Array = self.file.astype(np.int32)
        # A profile names a function's file after its first instruction, which may be inlined.
        is_sure = file == files.column(symbol.file for symbol in profile.functions)[self.function]
        file[list(self.chains)] = files.column(chain[0].file for chain in self.chains.values())
        is_sure[list(self.chains)] = True
        say = np.add.reduceat(profile.rows.is_own, self._starts, dtype=np.int64) * (1 + is_sure)
        symbol, file, say = (column[say > 0] for column in (self.function, file, say))
        places = Groups(symbol, file)
        votes = across(symbol[places.firsts], places.sums(say), file[places.firsts])
        for at, own in groupby(votes, itemgetter(0)):
            known = {name: count for _, count, number in own if (name := files.things[number])}
            stated = profile.functions[at].file
            ours = [(count, name == stated, name) for name, count in known.items() if is_ours(name)]
            yield at, max(ours)[-1] if ours else None if known else ""


class _Teller:
    """Names routines, and the routes through them."""

    def __init__(self, scope: Scope, frames: Frames) -> None:
        self.has_file, self.relative = cache(scope.has_file), cache(scope.relative)
        self.routine, self.follow = cache(self._routine), cache(self._follow)
        self.spellings: dict[Routine, str] = {}
        # An instruction that belongs to no line is given any file, even a library's.
        self._written_in = {
            f.function: f.file for chain in frames.values() for f in chain if f.line and self.has_file(f.file)
        }

    def _routine(self, whole: str, file: str) -> Routine:
        short = names.shorten(whole)
        routine = Routine(self.relative(file), _CLOSURE.sub("", short))
        if routine not in self.spellings or _CLOSURE.search(names.shorten(self.spellings[routine])):
            self.spellings[routine] = whole if routine.name == short else routine.name
        return routine

    def _follow(self, own: Routine | None, chain: tuple[Frame, ...]) -> tuple[Route, int]:
        """The route through these frames, and the line at its end."""
        steps, library = [], ""
        if own:
            steps.append(Step(own, chain[0].line if self.relative(chain[0].file) == own.file else 0))
        for frame in chain[1:]:
            file = frame.file if frame.line else self._written_in.get(frame.function, frame.file)
            if self.has_file(file):
                steps.append(Step(self.routine(names.fold(frame.function), file), frame.line))
                library = ""
            elif file:
                library = library or frame.function
        return (Route.through(steps, library), steps[-1].line) if steps else (Route(None), 0)
