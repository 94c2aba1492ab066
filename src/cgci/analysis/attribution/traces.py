"""A profile retold in terms of the project's own source functions."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from cgci.analysis import names
from cgci.model.profile import Function, Profile, Site, accumulate
from cgci.model.source import Codebase, Frame, Frames

_SYSTEM_OBJECT = re.compile(r"^/(usr/)?(local/)?lib|^/nix/store/|/site-packages/|/cgci-\w+\.so$")
_FOREIGN_FILE = re.compile(
    r"^/(usr|rustc|rust/deps|nix/store)/(?!src/)|/\.(cargo|rustup|conan2?)/|/cargo/registry/|/_deps/|/vcpkg|/include/c\+\+/"
)
_FOREIGN_NAME = re.compile(r"(std|core|alloc|__gnu_cxx|hashbrown)::|\(below main\)|_start$|__rust")
_CLOSURE = re.compile(r"::\{+(closure|lambda|\$_\d+).*|::\$_\d+::.*")


class Routine(NamedTuple):
    """A function as its author wrote it: all its instantiations, clones, closures and inlined copies."""

    file: str
    name: str


class Step(NamedTuple):
    routine: Routine
    line: int


class Place(NamedTuple):
    symbol: Function
    steps: tuple[Step, ...]  # outermost first; none in a library
    library: str  # the library function inlined below the last step, if any


@dataclass
class Trace:
    events: list[str]
    costs: dict[Place, list[int]] = field(default_factory=dict)
    call_costs: dict[tuple[Place, Function], list[int]] = field(default_factory=dict)
    call_counts: Counter[tuple[Place, Function]] = field(default_factory=Counter)
    routines: dict[Function, Routine] = field(default_factory=dict)  # of the project's symbols
    spellings: dict[Routine, str] = field(default_factory=dict)  # whole names

    @cached_property
    def lines(self) -> dict[Routine, set[int]]:
        """Every routine that ran, with the lines that did."""
        lines: dict[Routine, set[int]] = defaultdict(set)
        for place in self.costs:
            for routine, line in place.steps:
                lines[routine].update([line] if line else [])
        return dict(lines)

    def own_costs(self, column: int) -> Counter[Routine]:
        costs: Counter[Routine] = Counter()
        for place, cost in self.costs.items():
            if place.steps:
                costs[place.steps[-1].routine] += cost[column]
        return costs

    def calls(self) -> Iterator[tuple[Routine | None, Routine, int]]:
        """Caller, callee and count. A library is None, and an inlined call counts 0."""
        for (place, callee), count in self.call_counts.items():
            caller = place.steps[-1].routine if place.steps else None
            if callee in self.routines and self.routines[callee] != caller:
                yield caller, self.routines[callee], count
        for place in self.costs:
            for outer, inner in zip(place.steps, place.steps[1:], strict=False):
                yield outer.routine, inner.routine, 0

    @cached_property
    def entries(self) -> dict[Routine, int]:
        """How often each routine was entered, recursion aside. That is unknown once a copy is inlined."""
        counts: Counter[Routine] = Counter()
        for _, callee, count in self.calls():
            counts[callee] += count
        inlined = {
            step.routine
            for place in self.costs
            for step in place.steps
            if step.routine != self.routines.get(place.symbol)
        }
        return {routine: count for routine, count in counts.items() if count and routine not in inlined}

    def rewritten(self, rewrite: Callable[[Step], Routine]) -> "Trace":
        @cache
        def moved(place: Place) -> Place:
            steps = [Step(rewrite(step), step.line) for step in place.steps]
            # A closure or a clone inside its own function is one step, at the inner line.
            kept = [
                step
                for step, inner in zip(steps, [*steps[1:], None], strict=False)
                if not inner or inner.routine != step.routine
            ]
            return place._replace(steps=tuple(kept))

        if all(moved(place) == place for place in self.costs):
            return self
        trace = Trace(self.events)
        for place, cost in self.costs.items():
            accumulate(trace.costs, moved(place), cost)
            for step in place.steps:
                trace.spellings.setdefault(rewrite(step), self.spellings[step.routine])
                if step.routine == self.routines.get(place.symbol):
                    trace.routines[place.symbol] = rewrite(step)
        trace.spellings.update({new: old for new in trace.spellings if (old := self.spellings.get(new))})
        for (place, callee), cost in self.call_costs.items():
            accumulate(trace.call_costs, (moved(place), callee), cost)
            trace.call_counts[moved(place), callee] += self.call_counts[place, callee]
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
        if _FOREIGN_NAME.match(names.shorten(names.fold(symbol.name))):
            return False
        if self.codebase:
            return symbol.object.startswith(f"{self.root}/")
        return not _SYSTEM_OBJECT.search(symbol.object)


def source_root(profile: Profile) -> str:
    """A guess at the checkout's folder, for a profile that comes without one."""
    scope = Scope("")
    ours = [symbol for symbol in profile.self_costs if scope.may_have(symbol) and scope.has_file(symbol.file)]
    folders = {posixpath.dirname(path) for symbol in ours for path in symbol[:2] if path.startswith("/")}
    return posixpath.commonpath(list(folders)).rstrip("/") if folders else ""


def retell(profile: Profile, frames: Frames, scope: Scope, columns: slice) -> Trace:
    trace = Trace(profile.events[columns])
    sites = profile.site_costs or {Site(f, f.file, 0, 0): costs for f, costs in profile.self_costs.items()}
    has_file = cache(scope.has_file)

    def routine(name: str, file: str) -> Routine:
        whole = names.fold(name)
        key = Routine(scope.relative(file), _CLOSURE.sub("", names.shorten(whole)))
        if key not in trace.spellings or _CLOSURE.search(names.shorten(trace.spellings[key])):
            trace.spellings[key] = key.name if _CLOSURE.search(names.shorten(whole)) else whole
        return key

    for symbol, file in _homes(sites, frames, scope, has_file).items():
        if names.fold(symbol.name) == names.UNNAMED:  # one bucket an object
            trace.routines[symbol] = routine(
                f"{names.UNNAMED} {names.object_name(symbol.object)}".strip(), ""
            )
        else:
            trace.routines[symbol] = routine(symbol.name, file)

    # An instruction that belongs to no line is given any file, even a library's.
    written_in = {
        f.function: f.file for chain in frames.values() for f in chain if f.line and has_file(f.file)
    }

    @cache
    def place_of(symbol: Function, chain: tuple[Frame, ...]) -> Place:
        steps, library = [], ""
        if own := trace.routines.get(symbol):
            is_home = scope.relative(chain[0].file) == own.file
            steps.append(Step(own, chain[0].line if is_home else 0))
        for frame in chain[1:]:
            file = frame.file if frame.line else written_in.get(frame.function, frame.file)
            if has_file(file):
                steps.append(Step(routine(frame.function, file), frame.line))
                library = ""
            elif file:
                library = library or frame.function
        return Place(symbol, tuple(steps), library if steps else "")

    def locate(site: Site) -> Place:
        chain = frames.get((site.function.object, site.address)) or (Frame("", site.file, site.line),)
        return place_of(site.function, chain)

    for site, costs in sites.items():
        accumulate(trace.costs, locate(site), costs[columns])
    for call, costs in profile.call_costs.items():
        edge = locate(call.site), call.callee
        accumulate(trace.call_costs, edge, costs[columns])
        trace.call_counts[edge] += profile.call_counts[call]
    return trace


def _homes(
    sites: Mapping[Site, list[int]], frames: Frames, scope: Scope, has_file: Callable[[str], bool]
) -> dict[Function, str]:
    """The project's symbols, each with the file in which it is written, or none if that is unknown."""
    files: dict[Function, Counter[str]] = defaultdict(Counter)
    for site in sites:
        chain = frames.get((site.function.object, site.address))
        # A profile names a function's file after its first instruction, which may be inlined.
        files[site.function][chain[0].file if chain else site.file] += (
            2 if chain or site.file == site.function.file else 1
        )
    homes = {}
    for symbol, votes in files.items():
        ours = [file for file, _ in votes.most_common() if has_file(file)]
        if scope.everything:
            homes[symbol] = next(iter(ours), symbol.file)
        elif scope.may_have(symbol) and (ours or not any(votes)):
            homes[symbol] = next(iter(ours), "")
    return homes
