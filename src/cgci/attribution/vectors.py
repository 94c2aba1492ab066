"""Find the loop that a compiler vectorised on base and not on head.

A missing remark proves little: paths in a log are ambiguous, and a file may not have been compiled aloud.
So the instructions that ran must agree with the remarks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from cgci.attribution.case import Case, ProfiledSide
from cgci.attribution.edits import Edits
from cgci.attribution.traces import Routine, Trace
from cgci.build.binaries import machine_code
from cgci.build.binaries.compiler_output import CompilerOutput
from cgci.formats.remarks import FLAGS
from cgci.languages.outline import Outline
from cgci.model.profile import Call, Function, Site
from cgci.model.source import Frame
from cgci.profiles import graphs
from cgci.profiles.scope import Scope

_EXPLAINS = 0.25  # of the cause's change
_ALIKE = 0.6  # of two loops' words
_VECTOR, _SCALAR = 0.1, 0.01  # vector instructions' share of a loop's


class Loop(NamedTuple):
    routine: Routine
    file: str  # as its own side spells it
    lines: range
    words: tuple[str, ...]


class Loss(NamedTuple):
    loop: Loop  # in head
    is_partial: bool  # other copies are still vectorised


@dataclass
class _Side:
    subject: ProfiledSide
    trace: Trace
    build: CompilerOutput
    scope: Scope
    source: Callable[[str], tuple[str, Outline]]  # by a file's path in head

    def loops(self, routines: Collection[Routine]) -> Iterator[Loop]:
        """Those that ran."""
        for routine in sorted(self.trace.ran.intersection(routines)):
            file, outline = self.source(routine.file)
            for lines in outline.loops:
                if not self.trace.lines(routine).isdisjoint(lines):
                    yield Loop(routine, file, lines, tuple(w for line in lines for w in outline.words(line)))

    def remarks(self, loop: Loop) -> int:
        """Those on a loop inside it are not its own."""
        _, outline = self.source(loop.routine.file)
        return sum(
            remark.may_be_in(loop.file, self.scope.root) and outline.loop_at(remark.line) == loop.lines
            for remark in self.build.remarks
            if remark.line in loop.lines
        )

    def cost(self, loop: Loop, event: str) -> int:
        """With what it calls."""
        profile, sites = self.subject.profile, self._sites(loop)
        calls = (costs for call, costs in self._call_costs.items() if call.site in sites)
        return profile.summed([*(self._site_costs[site] for site in sites), *calls])[event]

    def vector_shares(self, loop: Loop) -> dict[str, float]:
        """For each function that holds a copy of the loop, if its code can be read."""
        profile = self.subject.profile
        runs: dict[Function, Counter[int]] = defaultdict(Counter)
        for site in self._sites(loop):
            runs[site.function][site.address] += profile.named(self._site_costs[site])["Ir"]
        shares = {}
        for function, counts in runs.items():
            span = range(min(counts), max(counts) + machine_code.LONGEST_INSTRUCTION)
            if counts.total() and (code := self.build.disassemble(function.object, span)):
                vector = sum(counts[i.address] for i in code if machine_code.is_vector(i))
                shares[function.name] = vector / counts.total()
        return shares

    def _sites(self, loop: Loop) -> set[Site]:
        return {site for line in loop.lines for site in self._by_line.get((loop.file, line), ())}

    @cached_property
    def _site_costs(self) -> dict[Site, list[int]]:
        return self.subject.profile.site_costs

    @cached_property
    def _call_costs(self) -> dict[Call, list[int]]:
        return self.subject.profile.call_costs

    @cached_property
    def _by_line(self) -> dict[tuple[str, int], list[Site]]:
        sites = defaultdict(list)
        for site in self._site_costs:
            chain = self.subject.frames.get((site.function.object, site.address))
            for frame in chain or [Frame("", site.file, site.line)]:
                sites[self.scope.relative(frame.file), frame.line].append(site)
        return sites


class Vectors:
    def __init__(self, case: Case, edits: Edits, base: CompilerOutput, head: CompilerOutput) -> None:
        self._case, self._edits = case, edits
        change = edits.change
        self._base = _Side(
            case.subjects[0],
            case.base,
            base,
            Scope(change.base.root, change.base),
            lambda file: (change.paths.get(file, file), edits.diff(file).base),
        )
        self._head = _Side(
            case.subjects[1],
            case.head,
            head,
            Scope(change.head.root, change.head),
            lambda file: (file, edits.diff(file).head),
        )

    def lost_by(self, routine: Routine) -> Loss | None:
        """The costliest loss in the code that is charged to the routine."""
        case = self._case
        if not self._base.build.remarks or self._is_silenced:
            return None
        others = case.suspects.routines - {routine}
        charged = graphs.reachable(case.suspects.callees, [routine], others) - others
        before, after = list(self._base.loops(charged)), list(self._head.loops(charged))
        losses = []
        for old in filter(self._base.remarks, before):
            new = self._likest(old, after)
            # Or the loop is gone, and this is its neighbour.
            if not new or self._likest(new, before) != old:
                continue
            rise = self._head.cost(new, case.event) - self._base.cost(old, case.event)
            if rise >= _EXPLAINS * case.deltas[routine] and (loss := self._loss(old, new)):
                losses.append((rise, loss))
        return max(losses, key=lambda found: found[0])[1] if losses else None

    def _loss(self, old: Loop, new: Loop) -> Loss | None:
        if self._head.remarks(new) >= self._base.remarks(old):
            return None
        was_vector = {name for name, share in self._base.vector_shares(old).items() if share >= _VECTOR}
        shares = self._head.vector_shares(new)
        scalar = {name for name, share in shares.items() if share < _SCALAR}
        if was_vector and scalar and scalar == shares.keys():
            return Loss(new, is_partial=False)
        return Loss(new, is_partial=True) if was_vector & scalar else None

    def _likest(self, loop: Loop, candidates: list[Loop]) -> Loop | None:
        """By their words, since a diff pairs one `for` line with any other that is spelt alike."""

        def likeness(other: Loop) -> tuple[float, bool, int]:
            ratio = SequenceMatcher(None, loop.words, other.words, autojunk=False).ratio()
            return ratio, other.routine == loop.routine, -abs(other.lines.start - loop.lines.start)

        of_its_size = (other for other in candidates if 1 / 3 < len(other.words) / len(loop.words) < 3)
        best = max(of_its_size, key=likeness, default=None)
        return best if best and likeness(best)[0] >= _ALIKE else None

    @cached_property
    def _is_silenced(self) -> bool:
        """Head's log is as bare when its only vectorised loop is lost, so the build files have to tell."""
        change = self._edits.change
        return not self._head.build.remarks and any(
            FLAGS.search(change.base.read(change.paths[path])) and not FLAGS.search(change.head.read(path))
            for path in self._edits.other_files
        )
