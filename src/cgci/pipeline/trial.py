"""Measure one benchmark on both sides, as often as its verdict needs."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from cgci.analysis import variation, verdicts
from cgci.analysis.verdicts import Draw, Finding
from cgci.config import Limit
from cgci.errors import CgciError, IncomparableError
from cgci.measure import clocks
from cgci.measure.logs import tail
from cgci.measure.pinning import Pins
from cgci.measure.run import Conditions, Run
from cgci.measure.runner import Runner
from cgci.measure.valgrind import Tool
from cgci.model.result import Verdict
from cgci.pipeline.draws import SideError, count, each, first_runs

MOVED = (Verdict.REGRESSION, Verdict.IMPROVEMENT)
_LIKE = 0.001  # two tools and two seeds differ by less, unless the program takes chances


class Pair(NamedTuple):
    base: Run
    head: Run

    @property
    def draw(self) -> Draw:
        return Draw(self.base.totals, self.head.totals, str(self.head.conditions.tool))


@dataclass
class Evidence:
    reported: Pair  # a typical draw, with every event
    traced: Pair | None  # a draw with the call graph
    finding: Finding
    findings: list[Finding]
    draws: int
    output_changed: bool
    varying: list[str]
    is_layout: bool  # the difference repeats, but comes from where code or data happens to lie


class Trial:
    def __init__(self, base: Runner, head: Runner, limits: dict[str, Limit]) -> None:
        self.runners = [base, head]
        self.limits = limits
        self.pairs: list[Pair] = []

    async def run(self) -> Evidence:
        first = Pair(*await first_runs(self.runners))
        self.pairs.append(first)
        self._refuse_casualties(first)
        await self._refuse_real_time(first)
        chancy = self._is_chancy()
        while doubts := verdicts.doubts(findings := self._examine(chancy)):
            self.pairs.append(await self._confirm(doubts))
            if len(self.pairs) == 2 and self._is_stale():
                for runner in self.runners:
                    runner.trusts_cache = False
                return await Trial(self.runners[0], self.runners[1], self.limits).run()
        finding = verdicts.decisive(findings)
        is_layout = await self._is_layout(finding)
        if is_layout:
            finding = replace(finding, verdict=Verdict.NOISY)
        elif finding.verdict == Verdict.NOISY:
            await self._refuse_false_noise()
        return Evidence(
            reported=await self._typical(finding),
            traced=next(
                (p for p in self.pairs if p.head.conditions.detailed and finding.event in p.head.totals), None
            ),
            finding=finding,
            findings=findings,
            draws=len(self.pairs),
            output_changed=await self._output_changed(),
            varying=self._varying(finding) if finding.verdict == Verdict.NOISY and not is_layout else [],
            is_layout=is_layout,
        )

    async def _draw(
        self, purpose: str, seed: int, *, simulate: bool, trace: bool = False, plain: bool = False
    ) -> Pair:
        first = self.pairs[0].head.conditions
        conditions = replace(
            first,
            purpose=purpose,
            tool=Tool.CALLGRIND if trace else first.tool,
            simulate=simulate,
            detailed=trace,
            pins=replace(first.pins, seed=seed, read_budget=0),
            plain_strings=plain,
        )
        return Pair(*await count(self.runners, conditions))

    async def _confirm(self, doubts: list[Finding]) -> Pair:
        """The second draw also takes the call graph. Simulation is slow, so instructions go first."""
        seed = len(self.pairs)
        pressing = [doubt for doubt in doubts if abs(doubt.change) > doubt.allowance] or doubts
        simulate = all(doubt.event != "Ir" for doubt in pressing)
        traced = any(
            p.head.conditions.detailed and p.head.conditions.simulate >= simulate for p in self.pairs
        )
        return await self._draw("confirm", seed, simulate=simulate, trace=not traced)

    def _examine(self, chancy: bool) -> list[Finding]:
        return verdicts.examine([pair.draw for pair in self.pairs], self.limits, chancy=chancy)

    def _is_stale(self) -> bool:
        """A cached run may have read something that has since changed, and that cgci cannot see."""
        return any(
            kept.is_cached and abs(kept.totals["Ir"] - fresh.totals["Ir"]) > _LIKE * kept.totals["Ir"]
            for kept, fresh in zip(*self.pairs[:2], strict=True)
        )

    def _is_chancy(self) -> bool:
        return self._rests_on_strings("Ir") or any(
            not run.pinned or runner.takes_uncounted_chances or variation.takes_chances(run.profile)
            for runner, run in zip(self.runners, self.pairs[0], strict=True)
        )

    def _refuse_casualties(self, first: Pair) -> None:
        """A script can exit 0 although the program that does its work gave up early."""
        allowance = self.limits["Ir"].allowance(first.base.totals["Ir"])
        for runner, run, other in zip(self.runners, first, reversed(first), strict=True):
            if run.casualties > other.casualties and run.totals["Ir"] < other.totals["Ir"] - allowance:
                problem = (
                    "One of its processes failed or was stopped, which does not happen on the other side."
                )
                raise SideError(
                    runner,
                    CgciError(problem, "Run it by hand, and check each process's status.", tail(runner.log)),
                )

    async def _refuse_false_noise(self) -> None:
        """Two faults set the first draw apart from all the others, and would pass for chance.
        Pinned chance repeats under the same seed, and they do not."""
        first, *later = self.pairs
        allowance = self.limits["Ir"].allowance(first.base.totals["Ir"])
        is_steady = verdicts.spread_of([pair.draw for pair in later], "Ir") <= allowance
        if not all(run.pinned and variation.repeats(run.profile) for run in first):
            return
        again = await self._draw("repeat", 0, simulate=False)
        gains = [fast.totals["Ir"] / slow.totals["Ir"] for fast, slow in zip(again, first, strict=True)]
        if is_steady and verdicts.spread_of([first.draw, again.draw], "Ir") > allowance:
            raise IncomparableError(
                "Its first run differs from every later one, so it keeps something from run to run.",
                "Remove its caches and output in `setup`, which runs before each.",
            )
        if min(gains) > clocks.MORE_WHEN_FASTER:
            raise clocks.ClockDrivenError

    async def _refuse_real_time(self, first: Pair) -> None:
        # Real time never gives the same count twice.
        if first.draw.delta("Ir") and clocks.meets_real_time(first.head):
            checks = (clocks.works_until_real_time(*side) for side in zip(self.runners, first, strict=True))
            if all(await each(self.runners, checks)):
                raise clocks.ClockDrivenError

    def _rests_on_strings(self, event: str) -> bool:
        first = self.pairs[0]
        base, head = (variation.in_string_routines(run.profile, event) for run in first)
        delta, allowance = first.draw.delta(event), self.limits[event].allowance(first.base.totals[event])
        return abs(delta - (head - base)) <= allowance < abs(delta)

    async def _is_layout(self, finding: Finding) -> bool:
        """No seed moves a static string or a function, so these differences need a test of their own."""
        event = finding.event
        if finding.verdict == Verdict.NOISY:
            return all(
                abs(p.draw.judged_delta(event)) <= finding.allowance
                for p in self.pairs
                if event in p.head.totals
            )
        if finding.verdict not in MOVED or not self._rests_on_strings(event):
            return False
        plain = await self._draw("check alignment of", 0, simulate=event != "Ir", plain=True)
        return abs(plain.draw.delta(event)) <= min(finding.allowance, abs(finding.change) / 4)

    async def _typical(self, finding: Finding) -> Pair:
        """The first draw, unless it was an odd one and would mislead."""
        first, event = self.pairs[0], finding.event

        def error(pair: Pair) -> float:
            return abs(pair.draw.judged_delta(event) - finding.change)

        size = abs(finding.change)
        tolerance = min(size / 4, size - finding.allowance) if finding.verdict in MOVED else finding.allowance
        if error(first) <= tolerance:
            return first
        nearest = min((pair for pair in self.pairs if event in pair.head.totals), key=error)
        if nearest.head.conditions.simulate:
            return nearest
        return await self._draw("measure", nearest.head.conditions.pins.seed, simulate=True)

    async def _output_changed(self) -> bool:
        """Only output that repeats on each side counts: a timestamp or an address proves nothing."""
        pairs = self.pairs
        if pairs[0].base.stdout_digest == pairs[0].head.stdout_digest:
            return False
        if len(pairs) == 1:
            again = Conditions(
                "check output of", None, pins=Pins(1, pairs[0].head.conditions.pins.clock_step)
            )
            pairs = [*pairs, Pair(*await each(self.runners, (runner.run(again) for runner in self.runners)))]
        return all(len({run.stdout_digest for run in side}) == 1 for side in zip(*pairs, strict=True))

    def _varying(self, finding: Finding) -> list[str]:
        # The tools attribute a call through the PLT differently, which would pass for variation.
        event, usual = finding.event, self.pairs[0].head.conditions.tool
        pairs = [pair for pair in self.pairs if event in pair.head.totals]
        alike = [pair for pair in pairs if pair.head.conditions.tool == usual]
        shows_it = 2 * verdicts.spread_of([pair.draw for pair in alike], event) >= (finding.spread or 0)
        sides = [[run.profile for run in side] for side in zip(*(alike if shows_it else pairs), strict=True)]
        return variation.varying_functions(sides, event)
