"""Put each cost of a profile in the project's source functions, through inlining."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache

from cgci.analysis import names
from cgci.analysis.attribution.traces import Piece, Routine, Scope, Step, Trace, by_position
from cgci.model.lanes import LANE, LANE_MASK, pack
from cgci.model.profile import Code, Function, Profile
from cgci.model.source import Frame, Frames

_CLOSURE = re.compile(r"::\{+(closure|lambda|\$_\d+).*|::\$_\d+::.*")

# A symbol, the frames that some of its code shares, that code, its say in where the symbol is written,
# and whether its lines are in its positions, and not in the frames.
_Stretch = tuple[Function, tuple[Frame, ...], Code, int, bool]


def retell(profile: Profile, frames: Frames, scope: Scope, events: dict[str, int]) -> Trace:
    trace = Trace(events)
    has_file, relative = cache(scope.has_file), cache(scope.relative)

    @cache
    def routine(whole: str, file: str) -> Routine:
        key = Routine(relative(file), _CLOSURE.sub("", names.shorten(whole)))
        if key not in trace.spellings or _CLOSURE.search(names.shorten(trace.spellings[key])):
            trace.spellings[key] = key.name if _CLOSURE.search(names.shorten(whole)) else whole
        return key

    stretches = list(_stretches(profile, frames))
    for symbol, file in _homes(stretches, scope, has_file).items():
        if (whole := names.fold(symbol.name)) == names.UNNAMED:  # one bucket an object
            whole, file = f"{names.UNNAMED} {names.object_name(symbol.object)}".strip(), ""
        trace.routines[symbol] = routine(whole, file)

    # An instruction that belongs to no line is given any file, even a library's.
    written_in = {
        f.function: f.file for chain in frames.values() for f in chain if f.line and has_file(f.file)
    }

    @cache
    def steps_of(own: Routine | None, chain: tuple[Frame, ...]) -> tuple[tuple[Step, ...], str]:
        steps, library = [], ""
        if own:
            steps.append(Step(own, chain[0].line if relative(chain[0].file) == own.file else 0))
        for frame in chain[1:]:
            file = frame.file if frame.line else written_in.get(frame.function, frame.file)
            if has_file(file):
                steps.append(Step(routine(names.fold(frame.function), file), frame.line))
                library = ""
            elif file:
                library = library or frame.function
        return tuple(steps), library if steps else ""

    for symbol, chain, (costs, calls), _, by_line in stretches:
        own = trace.routines.get(symbol)
        steps, library = steps_of(own, chain) if own or len(chain) > 1 else ((), "")
        by_line = by_line and own is not None and relative(chain[0].file) == own.file
        trace.pieces.append(Piece(symbol, steps, library, costs, calls, by_line))
    return trace


def _stretches(profile: Profile, frames: Frames) -> Iterator[_Stretch]:
    binaries = {binary for binary, _ in frames}

    @cache
    def bare(file: str, line: int) -> tuple[Frame, ...]:
        return (Frame("", file, line),)

    if not profile.has_sites:
        for symbol, costs in profile.self_costs.items():
            yield symbol, bare(symbol.file, 0), ({0: pack(costs)}, {}), 2, False
    for (symbol, file), code in profile.code.items():
        # A profile names a function's file after its first instruction, which may be inlined.
        say = 2 if file == symbol.file else 1
        if symbol.object not in binaries:
            yield symbol, bare(file, 0), code, say * len(code[0]), True
            continue
        for position, one in by_position(code).items():
            chain = frames.get((symbol.object, position >> LANE))
            votes = len(one[0]) * (2 if chain else say)
            yield symbol, chain or bare(file, position & LANE_MASK), one, votes, False


def _homes(stretches: list[_Stretch], scope: Scope, has_file: Callable[[str], bool]) -> dict[Function, str]:
    """The project's symbols, each with the file in which it is written, or none if that is unknown."""
    files: dict[Function, dict[str, int]] = defaultdict(dict)
    for symbol, chain, _, say, _ in stretches:
        if say:
            votes = files[symbol]
            votes[chain[0].file] = votes.get(chain[0].file, 0) + say
    homes = {}
    for symbol, votes in files.items():
        ours = max(filter(has_file, votes), key=votes.__getitem__, default="")
        if scope.everything:
            homes[symbol] = ours or symbol.file
        elif (ours or not any(votes)) and scope.may_have(symbol):
            homes[symbol] = ours
    return homes
