"""A profile in terms of the project's own source functions, rather than the binary's symbols."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, groupby, pairwise
from typing import NamedTuple, Self

import numpy as np

from cgci.model.arrays import Array, Groups, Numbering, iter_rows, sums_by
from cgci.model.profile import Function
from cgci.model.rows import NO_CALLEE, Rows


class SourceFunction(NamedTuple):
    """Names a function as written, with all its instantiations, clones, closures and inlined copies."""

    file: str
    name: str


class SourceFrame(NamedTuple):
    """Names a line in a source function."""

    function: SourceFunction
    line: int


class InlinePath(NamedTuple):
    """Says how some code is reached from the start of its symbol, through inlined calls.

    The code's own line is in each row, so that many rows can share a path."""

    function: SourceFunction | None  # whose code it is; None in a library
    outer: tuple[SourceFrame, ...] = ()  # the inlined calls that lead there, outermost first
    library: str = ""  # the library function inlined below it, if any

    @classmethod
    def from_frames(cls, frames: Sequence[SourceFrame], library: str) -> Self:
        """Return the path through these frames, which start with the outermost."""
        # A closure or a clone inside its own function is one frame, at the inner line.
        *outer, last = (list(run)[-1] for _, run in groupby(frames, lambda frame: frame.function))
        return cls(last.function, tuple(outer), library)

    def frames(self, line: int) -> tuple[SourceFrame, ...]:
        """Return every frame, outermost first, given the line of the innermost."""
        return (*self.outer, SourceFrame(self.function, line)) if self.function else ()

    @property
    def functions(self) -> list[SourceFunction]:
        """Return every frame's function, outermost first."""
        return [frame.function for frame in self.frames(0)]


class Caller(NamedTuple):
    """Says who calls a function from one line, and how often."""

    function: SourceFunction | None  # None for a library
    calls: int  # 0 if the call is inlined


@dataclass
class SourceProfile:
    """Holds a profile's rows, each with the inline path that places it in the source."""

    events: dict[str, int]  # the column of each event that matters
    symbols: list[Function]  # which the rows refer to by number
    symbol_functions: list[SourceFunction | None]  # for each symbol; None if it is not the project's
    rows: Rows  # a row's line is in its path's function, or else 0
    paths: list[InlinePath]
    row_paths: Array  # for each row, the number of its path
    full_names: dict[SourceFunction, str]

    @cached_property
    def ran(self) -> set[SourceFunction]:
        """Return the functions that ran, inlined or not."""
        innermost = {path.function for path in self._paths_that_ran if path.function}
        return innermost | {frame.function for path in self.inlined_paths for frame in path.outer}

    @cached_property
    def inlined_paths(self) -> list[InlinePath]:
        """Return the paths to the inlined copies that ran."""
        return [path for path in self._paths_that_ran if path.outer]

    def lines(self, function: SourceFunction) -> set[int]:
        """Return the lines of a function that ran."""
        lines: set[int] = set()
        for path, rows in self.paths_through(function):
            self_rows = self._without_calls(rows)
            if len(self_rows):
                lines.update(frame.line for frame in path.outer if frame.function == function)
                if path.function == function:
                    lines.update(self.rows.line[self_rows].tolist())
        return lines - {0}

    def callees(self, function: SourceFunction) -> set[SourceFunction]:
        """Return the project's other functions that a function calls, inlined or not."""
        callees: set[SourceFunction] = set()
        for path, rows in self.paths_through(function):
            symbols = set(self.rows.callee[rows].tolist())
            if NO_CALLEE in symbols:
                callees.update(inner for outer, inner in pairwise(path.functions) if outer == function)
            if path.function == function:
                callees.update(
                    filter(None, (self.symbol_functions[symbol] for symbol in symbols - {NO_CALLEE}))
                )
        return callees - {function}

    def callers(self, functions: Collection[SourceFunction]) -> dict[SourceFunction, set[Caller]]:
        """Return the callers of each of these functions, line by line."""
        is_wanted = np.array([function in functions for function in self.symbol_functions], bool)
        chosen = self.rows.is_call & is_wanted[self.rows.callee]
        calls, call_paths = self.rows[chosen], self.row_paths[chosen]
        sites = Groups(calls.function, call_paths, calls.line, calls.callee)
        callers: dict[SourceFunction, set[Caller]] = {function: set() for function in functions}
        for path_number, symbol, count in iter_rows(
            call_paths[sites.firsts], calls.callee[sites.firsts], sites.sums(calls.count)
        ):
            caller, callee = self.paths[path_number].function, self.symbol_functions[symbol]
            if callee and callee != caller:
                callers[callee].add(Caller(caller, count))
        for path in self.inlined_paths:
            for outer, inner in pairwise(path.functions):
                if inner in callers:
                    callers[inner].add(Caller(outer, 0))
        return callers

    def host_symbols(self, function: SourceFunction) -> list[Function]:
        """Return the symbols that hold a function's code."""
        numbers: set[int] = set()
        for _, rows in self.paths_through(function):
            numbers.update(self.rows.function[self._without_calls(rows)].tolist())
        return [self.symbols[number] for number in numbers]

    def self_costs(self, column: int) -> Counter[SourceFunction]:
        """Return the cost of each function's own code, with that of the library code inlined into it."""
        costs = np.where(self.rows.is_self_cost, self.rows.costs[:, column], 0)
        return self.totals_by_owner(costs, [path.function for path in self.paths])

    def totals_by_owner(
        self, row_amounts: Array, path_owners: Iterable[SourceFunction | None]
    ) -> Counter[SourceFunction]:
        """Add up an amount for each row, by the function that owns the row's path."""
        path_amounts = sums_by(self.row_paths, row_amounts, len(self.paths)).tolist()
        totals: dict[SourceFunction, int] = defaultdict(int)
        for owner, amount in zip(path_owners, path_amounts, strict=True):
            if owner:
                totals[owner] += amount
        return Counter(totals)

    @cached_property
    def call_counts(self) -> dict[SourceFunction, int]:
        """Return how often each function was called, recursion aside.

        A function is left out if any copy of it is inlined, since those calls cannot be counted."""
        rows, numbers = self.rows, Numbering[SourceFunction | None]()
        function_of_symbol = numbers.column(self.symbol_functions)
        function_of_row = numbers.column(path.function for path in self.paths)[self.row_paths]
        calls = np.flatnonzero(rows.is_call & (function_of_symbol[rows.callee] != function_of_row))
        counts = sums_by(function_of_symbol[rows.callee[calls]], rows.count[calls], len(numbers))

        # A function is inlined if its code is in another's symbol, or if it is only on the way to such code.
        counts[
            function_of_row[rows.is_self_cost & (function_of_symbol[rows.function] != function_of_row)]
        ] = 0
        is_inlined = (
            np.array([bool(path.outer) for path in self.paths], bool)[self.row_paths] & rows.is_self_cost
        )
        for path_number, symbol in set(iter_rows(self.row_paths[is_inlined], rows.function[is_inlined])):
            for frame in self.paths[path_number].outer:
                if frame.function != self.symbol_functions[symbol] and frame.function in numbers:
                    counts[numbers[frame.function]] = 0
        counted = zip(numbers.things, counts.tolist(), strict=True)
        return {function: count for function, count in counted if function and count}

    def paths_through(self, function: SourceFunction) -> Iterator[tuple[InlinePath, Array]]:
        """Yield each path that leads to or through a function, with the numbers of its rows."""
        order, bounds = self._rows_by_path
        for number in self._paths_by_function.get(function, ()):
            yield self.paths[number], order[bounds[number] : bounds[number + 1]]

    def renamed(self, renames: Mapping[SourceFunction, SourceFunction]) -> "SourceProfile":
        """Return the profile with these functions renamed."""
        return self.reassigned(renames, lambda frame: renames[frame.function])

    def reassigned(
        self, functions: Collection[SourceFunction], reassign: Callable[[SourceFrame], SourceFunction]
    ) -> "SourceProfile":
        """Return the profile with each frame in one of `functions` given to the function `reassign` picks."""
        affected = [rows for function in functions for _, rows in self.paths_through(function)]
        if not affected:
            return self

        def new_frame(frame: SourceFrame) -> SourceFrame:
            return SourceFrame(reassign(frame), frame.line) if frame.function in functions else frame

        rows = np.unique(np.concatenate(affected))
        keys = (
            self.rows.function[rows],
            self.row_paths[rows],
            self.rows.line[rows],
            self.rows.is_self_cost[rows],
        )
        sites = Groups(*keys)
        site_paths, symbol_functions, full_names = [], list(self.symbol_functions), dict(self.full_names)
        for symbol, path_number, line, is_self_cost in iter_rows(*(key[sites.firsts] for key in keys)):
            path = self.paths[path_number]
            old_frames = path.frames(line)
            new_frames = [new_frame(frame) for frame in old_frames]
            site_paths.append(InlinePath.from_frames(new_frames, path.library))
            if is_self_cost:
                for old, new in zip(old_frames, new_frames, strict=True):
                    full_names.setdefault(new.function, self.full_names[old.function])
                    if old.function == self.symbol_functions[symbol]:
                        symbol_functions[symbol] = new.function
        paths, row_paths = Numbering(self.paths), self.row_paths.copy()
        row_paths[rows] = sites.spread(paths.column(site_paths))
        return replace(
            self,
            symbol_functions=symbol_functions,
            paths=paths.things,
            row_paths=row_paths,
            full_names=full_names,
        )

    def _without_calls(self, rows: Array) -> Array:
        """Return those of these row numbers that hold self cost, without a pass over the whole profile."""
        self_rows: Array = rows[self.rows.callee[rows] == NO_CALLEE]
        return self_rows

    @cached_property
    def _paths_that_ran(self) -> list[InlinePath]:
        row_counts = np.bincount(self.row_paths[self.rows.is_self_cost], minlength=len(self.paths))
        return list(compress(self.paths, row_counts.tolist()))

    @cached_property
    def _rows_by_path(self) -> tuple[Array, Array]:
        """Return the row numbers sorted by path, and where in that order each path's rows start."""
        sizes = np.bincount(self.row_paths, minlength=len(self.paths))
        return np.argsort(self.row_paths, kind="stable").astype(np.int32), np.append(0, np.cumsum(sizes))

    @cached_property
    def _paths_by_function(self) -> dict[SourceFunction | None, list[int]]:
        numbers = defaultdict(list)
        for number, path in enumerate(self.paths):
            functions = set(path.functions) if path.outer else [path.function]
            for function in functions:
                numbers[function].append(number)
        return numbers
