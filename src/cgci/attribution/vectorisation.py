"""Find the loop that a compiler vectorised on base and not on head.

A missing remark proves little: paths in a log are ambiguous, and a file's remarks may not have been printed.
So the instructions that ran must agree with the remarks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from cgci.attribution.analysis import Attribution, ProfiledSide
from cgci.attribution.edits import Edits
from cgci.attribution.source_profile import SourceFunction, SourceProfile
from cgci.build.binaries import machine_code
from cgci.build.binaries.compiler_output import CompilerOutput
from cgci.formats.compiler_remarks import REMARK_FLAGS
from cgci.languages.outline import Outline
from cgci.model.events import INSTRUCTIONS
from cgci.model.profile import Call, Function, Site
from cgci.model.sides import Sides
from cgci.model.source import Frame
from cgci.profiles import graphs
from cgci.profiles.project_code import ProjectCode

_LEAST_SHARE_OF_CAUSE = 0.25  # A loop whose rise is a smaller share of its cause's does not matter.
# Two loops can be one, edited, if this share of their words match and their lengths are within this ratio.
_LEAST_SIMILARITY = 0.6
_MOST_LENGTH_RATIO = 3
# A loop counts as vectorised, or as scalar, by the share of vector instructions among those that it ran.
_LEAST_SHARE_IF_VECTORISED = 0.1
_MOST_SHARE_IF_SCALAR = 0.01


class Loop(NamedTuple):
    """Locates a loop in one side's source."""

    function: SourceFunction
    file: str  # as its own side spells it
    lines: range
    words: tuple[str, ...]


class VectorisationLoss(NamedTuple):
    """Names a loop in head that was vectorised on base."""

    loop: Loop
    is_partial: bool  # whether other copies are still vectorised


@dataclass(kw_only=True)
class _LoopInspector:
    """Answers questions about one side's loops, from its source, profile and build."""

    side: ProfiledSide
    source_profile: SourceProfile
    build: CompilerOutput
    scope: ProjectCode
    outline_of: Callable[[str], Outline]  # by a file's path in head
    paths: Mapping[str, str]  # from a file's path in head to its path on this side, where they may differ

    def loops_that_ran(self, functions: Collection[SourceFunction]) -> Iterator[Loop]:
        """Yield the loops that ran in these functions."""
        for function in sorted(self.source_profile.ran.intersection(functions)):
            outline, lines_that_ran = self.outline_of(function.file), self.source_profile.lines(function)
            for lines in outline.loops:
                if not lines_that_ran.isdisjoint(lines):
                    words = tuple(word for line in lines for word in outline.words(line))
                    yield Loop(function, self.paths.get(function.file, function.file), lines, words)

    def count_remarks(self, loop: Loop) -> int:
        """Return how often the log says that a loop was vectorised. Remarks on inner loops do not count."""
        outline = self.outline_of(loop.function.file)
        return sum(
            remark.may_be_in(loop.file, self.scope.root) and outline.loop_at(remark.line) == loop.lines
            for remark in self.build.remarks
            if remark.line in loop.lines
        )

    def inclusive_cost(self, loop: Loop, event: str) -> int:
        """Return the cost of a loop and of what it calls."""
        sites = self._sites(loop)
        self_costs = [self._site_costs[site] for site in sites]
        call_costs = [costs for call, costs in self._call_costs.items() if call.site in sites]
        return self.side.profile.summed(self_costs + call_costs)[event]

    def vector_shares(self, loop: Loop) -> dict[str, float]:
        """Return vector instructions' share of what a loop ran, for each symbol that holds a copy of it.

        A symbol whose code cannot be read is left out."""
        executions: dict[Function, Counter[int]] = defaultdict(Counter)  # by symbol, and then address
        for site in self._sites(loop):
            executions[site.function][site.address] += self.side.profile.named(self._site_costs[site])[
                INSTRUCTIONS
            ]
        shares = {}
        for symbol, counts in executions.items():
            addresses = range(min(counts), max(counts) + machine_code.LONGEST_INSTRUCTION)
            if counts.total() and (code := self.build.disassemble(symbol.object, addresses)):
                vector_code = filter(machine_code.is_vector, code)
                shares[symbol.name] = sum(counts[each.address] for each in vector_code) / counts.total()
        return shares

    def _sites(self, loop: Loop) -> set[Site]:
        return {site for line in loop.lines for site in self._sites_by_line.get((loop.file, line), ())}

    @cached_property
    def _site_costs(self) -> dict[Site, list[int]]:
        return self.side.profile.site_costs

    @cached_property
    def _call_costs(self) -> dict[Call, list[int]]:
        return self.side.profile.call_costs

    @cached_property
    def _sites_by_line(self) -> dict[tuple[str, int], list[Site]]:
        """Return the sites at each file and line, with those that are inlined there."""
        sites = defaultdict(list)
        for site in self._site_costs:
            chain = self.side.frames.get((site.function.object, site.address))
            for frame in chain or [Frame("", site.file, site.line)]:
                sites[self.scope.relative(frame.file), frame.line].append(site)
        return sites


class LostVectorisationFinder:
    """Compares the loops of base and head, in the code that is charged to a suspect."""

    def __init__(self, attribution: Attribution, edits: Edits, builds: Sides[CompilerOutput]) -> None:
        self._attribution, self._edits = attribution, edits
        change = edits.change
        self._base = _LoopInspector(
            side=attribution.sides.base,
            source_profile=attribution.profiles.base,
            build=builds.base,
            scope=ProjectCode(change.base.root, change.base),
            outline_of=lambda file: edits.diff(file).base,
            paths=change.paths,
        )
        self._head = _LoopInspector(
            side=attribution.sides.head,
            source_profile=attribution.profiles.head,
            build=builds.head,
            scope=ProjectCode(change.head.root, change.head),
            outline_of=lambda file: edits.diff(file).head,
            paths={},
        )

    def costliest_loss(self, suspect: SourceFunction) -> VectorisationLoss | None:
        """Return the costliest loss in the code that is charged to a suspect, if there is one."""
        if not self._base.build.remarks or self._are_remarks_switched_off:
            return None
        event, delta = self._attribution.event, self._attribution.deltas[suspect]
        rises: dict[VectorisationLoss, int] = {}
        for old, new in self._once_vectorised_loops(suspect):
            rise = self._head.inclusive_cost(new, event) - self._base.inclusive_cost(old, event)
            if rise >= _LEAST_SHARE_OF_CAUSE * delta and (loss := self._confirm_loss(old, new)):
                rises[loss] = rise
        return max(rises, key=rises.__getitem__, default=None)

    def _once_vectorised_loops(self, suspect: SourceFunction) -> Iterator[Sides[Loop]]:
        """Yield the loops charged to a suspect that base's log says were vectorised, each with head's."""
        suspects = self._attribution.suspects
        others = suspects.functions - {suspect}
        charged = graphs.reachable(suspects.callees, [suspect], others) - others
        base_loops = list(self._base.loops_that_ran(charged))
        head_loops = list(self._head.loops_that_ran(charged))
        for old in filter(self._base.count_remarks, base_loops):
            new = _most_similar(old, head_loops)
            # Unless the match holds both ways, the loop is gone and this is its neighbour.
            if new and _most_similar(new, base_loops) == old:
                yield Sides(old, new)

    def _confirm_loss(self, old: Loop, new: Loop) -> VectorisationLoss | None:
        """Return a loss if both the remarks and the instructions that ran show one."""
        if self._head.count_remarks(new) >= self._base.count_remarks(old):
            return None
        base_shares, head_shares = self._base.vector_shares(old), self._head.vector_shares(new)
        was_vectorised = {name for name, share in base_shares.items() if share >= _LEAST_SHARE_IF_VECTORISED}
        is_scalar = {name for name, share in head_shares.items() if share < _MOST_SHARE_IF_SCALAR}
        if was_vectorised and is_scalar and is_scalar == head_shares.keys():
            return VectorisationLoss(new, is_partial=False)
        return VectorisationLoss(new, is_partial=True) if was_vectorised & is_scalar else None

    @cached_property
    def _are_remarks_switched_off(self) -> bool:
        """Tell whether head has no remarks because the change removed their flag.

        Head's log is just as bare when its only vectorised loop is lost, so the build files have to tell."""
        change = self._edits.change
        return not self._head.build.remarks and any(
            REMARK_FLAGS.search(change.base.read(change.paths[path]))
            and not REMARK_FLAGS.search(change.head.read(path))
            for path in self._edits.other_files
        )


def _most_similar(loop: Loop, candidates: list[Loop]) -> Loop | None:
    """Return the candidate whose words are most like a loop's, if it is alike enough.

    The diff cannot tell, since it pairs one `for` line with any other that is spelt alike."""

    def similarity(other: Loop) -> float:
        return SequenceMatcher(None, loop.words, other.words, autojunk=False).ratio()

    def preference(other: Loop) -> tuple[float, bool, int]:
        return similarity(other), other.function == loop.function, -abs(other.lines.start - loop.lines.start)

    def has_similar_length(other: Loop) -> bool:
        return 1 / _MOST_LENGTH_RATIO < len(other.words) / len(loop.words) < _MOST_LENGTH_RATIO

    best = max(filter(has_similar_length, candidates), key=preference, default=None)
    return best if best and similarity(best) >= _LEAST_SIMILARITY else None
