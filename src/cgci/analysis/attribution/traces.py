"""A profile retold in terms of the project's own source functions."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from cgci.analysis import names
from cgci.model.lanes import LANE_MASK, lane
from cgci.model.profile import Code, Function, Profile
from cgci.model.source import Codebase

_SYSTEM_OBJECT = re.compile(r"^/(usr/)?(local/)?lib|^/nix/store/|/site-packages/|/cgci-\w+\.so$")
_FOREIGN_FILE = re.compile(
    r"^/(usr|rustc|rust/deps|nix/store)/(?!src/)|/\.(cargo|rustup|conan2?)/|/cargo/registry/|/_deps/|/vcpkg|/include/c\+\+/"
)
_FOREIGN_NAME = re.compile(r"(std|core|alloc|__gnu_cxx|hashbrown)::|\(below main\)|_start$|__rust")


class Routine(NamedTuple):
    """A function as its author wrote it: all its instantiations, clones, closures and inlined copies."""

    file: str
    name: str


class Step(NamedTuple):
    routine: Routine
    line: int


class Piece(NamedTuple):
    """Code that is reached through the same steps. Its costs are packed, and may be the profile's own."""

    symbol: Function
    steps: tuple[Step, ...]  # outermost first; none in a library
    library: str  # the library function inlined below the last step, if any
    own: dict[int, int]
    calls: dict[tuple[int, Function], int]
    by_line: bool = False  # the last step's line is in each cost's position

    def line(self, position: int) -> int:
        """Of the last step."""
        return position & LANE_MASK if self.by_line else self.steps[-1].line if self.steps else 0

    def line_by_line(self) -> Iterator["Piece"]:
        if not self.by_line:
            yield self
            return
        *outer, last = self.steps
        for position, code in by_position((self.own, self.calls)).items():
            yield Piece(self.symbol, (*outer, Step(last.routine, position & LANE_MASK)), self.library, *code)


@dataclass
class Trace:
    events: dict[str, int]  # those that matter, with their columns
    pieces: list[Piece] = field(default_factory=list)
    routines: dict[Function, Routine] = field(default_factory=dict)  # of the project's symbols
    spellings: dict[Routine, str] = field(default_factory=dict)  # whole names

    @cached_property
    def ran(self) -> list[Piece]:
        """Those with some of the project's code."""
        return [piece for piece in self.pieces if piece.own and piece.steps]

    @cached_property
    def nested(self) -> set[tuple[Step, ...]]:
        """The steps to each inlined copy that ran."""
        return {piece.steps for piece in self.ran if len(piece.steps) > 1}

    @cached_property
    def lines(self) -> dict[Routine, set[int]]:
        """Every routine that ran, with the lines that did."""
        lines: dict[Routine, set[int]] = defaultdict(set)
        for piece in self.ran:
            for routine, line in piece.steps:
                lines[routine].add(line)
            if piece.by_line:
                lines[routine].update([position & LANE_MASK for position in piece.own])
        for found in lines.values():
            found.discard(0)
        return dict(lines)

    def own_costs(self, column: int) -> Counter[Routine]:
        costs: dict[Routine, int] = defaultdict(int)
        for piece in self.ran:
            costs[piece.steps[-1].routine] += sum(piece.own.values())
        return Counter({routine: lane(packed, column) for routine, packed in costs.items()})

    @cached_property
    def calls(self) -> dict[tuple[Routine | None, Routine], int]:
        """Counts by caller and callee. A library is None, and an inlined call counts 0."""
        counts: dict[tuple[Routine | None, Routine], int] = defaultdict(int)
        for piece in self.pieces:
            caller = piece.steps[-1].routine if piece.steps else None
            for (_, symbol), packed in piece.calls.items():
                if (callee := self.routines.get(symbol)) and callee != caller:
                    counts[caller, callee] += packed & LANE_MASK
        return dict.fromkeys(self._inlinings(), 0) | counts

    def _inlinings(self) -> set[tuple[Routine | None, Routine]]:
        return {(a.routine, b.routine) for steps in self.nested for a, b in pairwise(steps)}

    def callers(self, routines: Collection[Routine]) -> dict[Routine, set[tuple[Routine | None, int]]]:
        """For each of these, every call's routine and count, line by line."""
        counts: Counter[tuple[Function, tuple[Step, ...], str, int, Function]] = Counter()
        for piece in self.pieces if routines else ():
            for (position, symbol), packed in piece.calls.items():
                if self.routines.get(symbol) in routines:
                    counts[*piece[:3], piece.line(position), symbol] += packed & LANE_MASK
        found: dict[Routine, set[tuple[Routine | None, int]]] = {routine: set() for routine in routines}
        for (_, steps, _, _, symbol), count in counts.items():
            if (caller := steps[-1].routine if steps else None) != self.routines[symbol]:
                found[self.routines[symbol]].add((caller, count))
        for outer, inner in self._inlinings():
            if inner in found:
                found[inner].add((outer, 0))
        return found

    @cached_property
    def entries(self) -> dict[Routine, int]:
        """How often each routine was entered, recursion aside. That is unknown once a copy is inlined."""
        counts: Counter[Routine] = Counter()
        for (_, callee), count in self.calls.items():
            counts[callee] += count
        inlined = {
            step.routine
            for piece in self.ran
            for step in piece.steps
            if step.routine != self.routines.get(piece.symbol)
        }
        return {routine: count for routine, count in counts.items() if count and routine not in inlined}

    def renamed(self, renames: Mapping[Routine, Routine]) -> "Trace":
        return self.rewritten(renames, lambda step: renames[step.routine])

    def rewritten(self, routines: Collection[Routine], rewrite: Callable[[Step], Routine]) -> "Trace":
        """With each step in one of `routines` given to another routine."""

        def owner(step: Step) -> Routine:
            return rewrite(step) if step.routine in routines else step.routine

        @cache
        def moved(steps: tuple[Step, ...]) -> tuple[Step, ...]:
            new = [Step(owner(step), step.line) for step in steps]
            # A closure or a clone inside its own function is one step, at the inner line.
            return tuple(list(run)[-1] for _, run in groupby(new, lambda step: step.routine))

        is_moot = self.lines.keys().isdisjoint(routines)
        if is_moot and all(moved(steps) == steps for steps in self.nested):
            return self
        trace = Trace(self.events)
        for whole in self.pieces:
            is_affected = whole.by_line and whole.steps[-1].routine in routines
            for piece in whole.line_by_line() if is_affected else [whole]:
                steps = moved(piece.steps)
                trace.pieces.append(piece if steps == piece.steps else piece._replace(steps=steps))
                for step in piece.steps if piece.own else ():
                    trace.spellings.setdefault(owner(step), self.spellings[step.routine])
                    if step.routine == self.routines.get(piece.symbol):
                        trace.routines[piece.symbol] = owner(step)
        trace.spellings.update({new: old for new in trace.spellings if (old := self.spellings.get(new))})
        return trace


@dataclass(frozen=True)
class Scope:
    """Which code is the project's. Without a codebase, that is whatever does not look like a library."""

    root: str
    codebase: Codebase | None = None
    everything: bool = False

    @classmethod
    def of(cls, profile: Profile, codebase: Codebase | None, everything: bool) -> "Scope":
        return cls(codebase.root if codebase else source_root(profile), codebase, everything)

    def relative(self, path: str) -> str:
        path = names.relative(path, self.root)
        # A build may have mapped its own folder to a dot.
        return path[2:] if self.codebase and path[:2] == "./" and path[2:] in self.codebase.files else path

    def has_file(self, path: str) -> bool:
        if self.codebase:
            return self.relative(path) in self.codebase.files
        return bool(path) and not _FOREIGN_FILE.search(path)

    def may_have(self, symbol: Function) -> bool:
        if self.codebase:
            is_ours = symbol.object.startswith(f"{self.root}/")
        else:
            is_ours = not _is_system(symbol.object)
        return is_ours and not _FOREIGN_NAME.match(names.shorten(names.fold(symbol.name)))


@cache
def _is_system(binary: str) -> bool:
    return bool(_SYSTEM_OBJECT.search(binary))


def source_root(profile: Profile) -> str:
    """A guess at the checkout's folder, for a profile that comes without one."""
    scope, has_file = Scope(""), cache(Scope("").has_file)
    ours: set[tuple[str, str]] = set()
    for symbol in profile.self_costs:
        if symbol[:2] not in ours and has_file(symbol.file) and scope.may_have(symbol):
            ours.add(symbol[:2])
    folders = {posixpath.dirname(path) for place in ours for path in place if path.startswith("/")}
    return posixpath.commonpath(list(folders)).rstrip("/") if folders else ""


def by_position(code: Code) -> dict[int, Code]:
    split: dict[int, Code] = {position: ({position: costs}, {}) for position, costs in code[0].items()}
    for call, packed in code[1].items():
        split.setdefault(call[0], ({}, {}))[1][call] = packed
    return split
