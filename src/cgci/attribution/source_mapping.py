"""Put each cost of a profile in the project's source functions, through inlining."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import groupby
from operator import itemgetter

import numpy as np

from cgci.attribution.source_profile import InlinePath, SourceFrame, SourceFunction, SourceProfile
from cgci.languages.registry import combined_pattern
from cgci.model.arrays import Array, Groups, Numbering, iter_rows, narrow, run_starts, spread
from cgci.model.profile import Function, Profile, ProfileRow, Site
from cgci.model.source import Frame, Frames
from cgci.profiles import names
from cgci.profiles.project_code import ProjectCode

_CLOSURE = combined_pattern(lambda language: language.closure_patterns)
_CONFIRMED_VOTES = 2  # for a row whose file is its symbol's stated one, or comes from the debug information


def map_to_source(
    profile: Profile, frames: Frames, scope: ProjectCode, events: dict[str, int], *, includes_libraries: bool
) -> SourceProfile:
    """Return a profile in terms of source functions. `includes_libraries` makes every symbol one of them."""
    if not profile.has_sites:
        profile = _with_a_row_for_each_symbol(profile)
    rows = profile.rows
    resolver, runs = _SourceResolver(scope, frames), _RowRuns(profile, frames)

    symbol_functions: list[SourceFunction | None] = [None] * len(profile.functions)
    for number, home in runs.home_files(resolver.has_file):
        symbol = profile.functions[number]
        if includes_libraries:
            symbol_functions[number] = resolver.function_of_symbol(symbol, home or symbol.file)
        elif home is not None and scope.may_have(symbol):
            symbol_functions[number] = resolver.function_of_symbol(symbol, home)

    # Where the debug information gives no frames, a row's own line holds, if it is in its function's file.
    paths, files = Numbering[InlinePath](), Numbering[str | None]()
    run_paths = paths.column(map(InlinePath, symbol_functions))[runs.symbol]
    home_of_run = files.column(function and function.file for function in symbol_functions)[runs.symbol]
    keeps_line = home_of_run == files.column(map(resolver.relative, profile.files))[runs.file]
    run_lines = np.zeros(len(run_paths), np.uint64)
    for run, chain in runs.chains.items():
        path, run_lines[run] = resolver.follow_frames(symbol_functions[runs.symbol[run]], chain)
        run_paths[run], keeps_line[run] = paths[path], False
    lines = np.where(runs.spread(keeps_line), rows.line, runs.spread(narrow(run_lines)))
    return SourceProfile(
        events=events,
        symbols=profile.functions,
        symbol_functions=symbol_functions,
        rows=replace(rows, line=lines),
        paths=paths.things,
        row_paths=runs.spread(run_paths),
        full_names=resolver.full_names,
    )


def _with_a_row_for_each_symbol(profile: Profile) -> Profile:
    """Return a copy of a profile that has only a table of self costs, with that table as rows."""
    copy = replace(profile)
    copy.add_entries(
        [ProfileRow(Site(symbol, symbol.file, 0, 0), costs) for symbol, costs in profile.self_costs.items()]
    )
    return copy


class _RowRuns:
    """Groups consecutive rows that have one symbol, one file, and one chain of frames or none.

    There are far fewer runs than rows, so the work is done for each run and then spread over its rows."""

    def __init__(self, profile: Profile, frames: Frames) -> None:
        self._profile = profile
        rows, framed_binaries = profile.rows, {binary for binary, _ in frames}
        has_frames = np.array([symbol.object in framed_binaries for symbol in profile.functions], bool)
        framed_addresses = np.where(has_frames[rows.function], rows.address, 0)
        self._starts = run_starts(rows.function, rows.file, framed_addresses)
        self.symbol, self.file = rows.function[self._starts], rows.file[self._starts]  # of each run
        self.chains: dict[int, tuple[Frame, ...]] = {}  # by run
        framed = np.flatnonzero(has_frames[self.symbol])
        for run, symbol, address in iter_rows(
            framed, self.symbol[framed], rows.address[self._starts[framed]]
        ):
            if chain := frames.get((profile.functions[symbol].object, address)):
                self.chains[run] = chain

    def spread(self, values: Array) -> Array:
        """Turn a value for each run into a value for each row."""
        return spread(values, self._starts, len(self._profile.rows))

    def home_files(self, is_ours: Callable[[str], bool]) -> Iterator[tuple[int, str | None]]:
        """Yield the number of each symbol that ran, with the project's file in which most of it is written.

        The file is empty if none is known, and None if all are libraries'. A profile names a symbol's file
        after its first instruction, which may be inlined. So each row of self cost votes for its own file,
        and twice if that file is confirmed. For a `parse` that the profile puts in util.h:

            util.h         3 rows, in the stated file      6 votes
            parse.c       10 rows                         10 votes: its home
            stl_vector.h  40 rows                         a library's, so it cannot win
        """
        profile, files = self._profile, Numbering(self._profile.files)
        run_files: Array = self.file.astype(np.int32)
        is_confirmed = run_files == files.column(symbol.file for symbol in profile.functions)[self.symbol]
        run_files[list(self.chains)] = files.column(chain[0].file for chain in self.chains.values())
        is_confirmed[list(self.chains)] = True
        self_rows = np.add.reduceat(profile.rows.is_self_cost, self._starts, dtype=np.int64)
        run_votes = np.where(is_confirmed, _CONFIRMED_VOTES * self_rows, self_rows)

        symbols, voted_files, votes = (
            column[run_votes > 0] for column in (self.symbol, run_files, run_votes)
        )
        places = Groups(symbols, voted_files)
        tallies = iter_rows(symbols[places.firsts], voted_files[places.firsts], places.sums(votes))
        for symbol, symbol_tallies in groupby(tallies, itemgetter(0)):
            votes_by_file = {files.things[file]: count for _, file, count in symbol_tallies}
            yield symbol, _elect_home(votes_by_file, profile.functions[symbol].file, is_ours)


def _elect_home(votes: dict[str, int], stated_file: str, is_ours: Callable[[str], bool]) -> str | None:
    """Return the project's file with the most votes. The one that the profile states wins a tie."""
    candidates = [
        (count, file == stated_file, file) for file, count in votes.items() if file and is_ours(file)
    ]
    if candidates:
        _, _, winner = max(candidates)
        return winner
    is_any_file_known = any(votes)
    return None if is_any_file_known else ""


class _SourceResolver:
    """Turns symbols and debug frames into source functions and inline paths, caching each answer."""

    def __init__(self, scope: ProjectCode, frames: Frames) -> None:
        self.has_file, self.relative = cache(scope.has_file), cache(scope.relative)
        self.function_named, self.follow_frames = cache(self._function_named), cache(self._follow_frames)
        self.full_names: dict[SourceFunction, str] = {}
        # An instruction that belongs to no line is given any file, even a library's.
        self._files_by_name = {
            frame.function: frame.file
            for chain in frames.values()
            for frame in chain
            if frame.line and self.has_file(frame.file)
        }

    def function_of_symbol(self, symbol: Function, file: str) -> SourceFunction:
        """Return the source function of a symbol. All of a binary's unnamed code counts as one."""
        name = names.fold(symbol.name)
        if name == names.UNNAMED:
            return self.function_named(f"{names.UNNAMED} {names.object_name(symbol.object)}".strip(), "")
        return self.function_named(name, file)

    def _function_named(self, full_name: str, file: str) -> SourceFunction:
        """Return the function of this name, or for a closure the one around it. Note its full name."""
        short_name = names.shorten(full_name)
        function = SourceFunction(self.relative(file), _CLOSURE.sub("", short_name))
        if function not in self.full_names or _CLOSURE.search(names.shorten(self.full_names[function])):
            self.full_names[function] = full_name if function.name == short_name else function.name
        return function

    def _follow_frames(
        self, symbol_function: SourceFunction | None, chain: tuple[Frame, ...]
    ) -> tuple[InlinePath, int]:
        """Return the path through a chain of frames, and the line at its end."""
        outermost, *inlined = chain
        frames, library = [], ""
        if symbol_function:
            is_in_its_file = self.relative(outermost.file) == symbol_function.file
            frames.append(SourceFrame(symbol_function, outermost.line if is_in_its_file else 0))
        for frame in inlined:
            file = frame.file if frame.line else self._files_by_name.get(frame.function, frame.file)
            if self.has_file(file):
                frames.append(SourceFrame(self.function_named(names.fold(frame.function), file), frame.line))
                library = ""
            elif file:
                library = library or frame.function
        if not frames:
            return InlinePath(None), 0
        return InlinePath.from_frames(frames, library), frames[-1].line
