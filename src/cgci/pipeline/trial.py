"""Measure one benchmark on both sides, as often as its verdict needs."""

from dataclasses import dataclass, replace
from functools import cached_property

from cgci.config import Limit
from cgci.measure.pinning import Pins
from cgci.measure.run import Conditions
from cgci.measure.runner import Runner
from cgci.model.result import MOVED, Verdict
from cgci.pipeline import validity
from cgci.pipeline.draws import Pair, each, first_runs, redraw
from cgci.verdict import variation, verdicts
from cgci.verdict.verdicts import Finding

_LIKE = 0.001  # two tools and two seeds differ by less, unless the program takes chances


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
        validity.refuse_casualties(self.runners, first, self.limits["Ir"])
        await validity.refuse_real_time(self.runners, first)
        while doubts := verdicts.doubts(findings := self._examine()):
            self.pairs.append(await self._confirm(doubts))
            if len(self.pairs) == 2 and self._is_stale():
                for runner in self.runners:
                    runner.trusts_cache = False
                return await Trial(self.runners[0], self.runners[1], self.limits).run()
        finding = verdicts.decisive(findings)
        is_layout = await self._is_layout(finding)
        if is_layout:
            finding = replace(finding, verdict=Verdict.NOISY)
        elif finding.verdict == Verdict.NOISY or self._strays():
            await validity.refuse_false_noise(self.runners, self.pairs, self.limits["Ir"])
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

    async def _confirm(self, doubts: list[Finding]) -> Pair:
        """The second draw also takes the call graph. Simulation is slow, so instructions go first."""
        seed = len(self.pairs)
        pressing = [doubt for doubt in doubts if abs(doubt.change) > doubt.allowance] or doubts
        simulate = all(doubt.event != "Ir" for doubt in pressing)
        traced = any(
            p.head.conditions.detailed and p.head.conditions.simulate >= simulate for p in self.pairs
        )
        return await redraw(self.runners, self.pairs[0], "confirm", seed, simulate=simulate, trace=not traced)

    def _examine(self) -> list[Finding]:
        chancy = len(self.pairs) > 1 and self._is_chancy  # it has no bearing on the first draw
        return verdicts.examine([pair.draw for pair in self.pairs], self.limits, chancy=chancy)

    def _strays(self) -> bool:
        """A change can stand clear of a wide spread, and still be no more than a loop on real time."""
        allowance = self.limits["Ir"].allowance(self.pairs[0].base.totals["Ir"])
        return verdicts.spread_of([pair.draw for pair in self.pairs], "Ir") > allowance

    def _is_stale(self) -> bool:
        """A cached run may have read something that has since changed, and that cgci cannot see."""
        return any(
            kept.is_cached and abs(kept.totals["Ir"] - fresh.totals["Ir"]) > _LIKE * kept.totals["Ir"]
            for kept, fresh in zip(*self.pairs[:2], strict=True)
        )

    @cached_property
    def _is_chancy(self) -> bool:
        return self._rests_on_strings("Ir") or any(
            not run.pinned or runner.takes_uncounted_chances or variation.takes_chances(run.profile)
            for runner, run in zip(self.runners, self.pairs[0], strict=True)
        )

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
        plain = await redraw(
            self.runners, self.pairs[0], "check alignment of", 0, simulate=event != "Ir", plain=True
        )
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
        return await redraw(
            self.runners, self.pairs[0], "measure", nearest.head.conditions.pins.seed, simulate=True
        )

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
