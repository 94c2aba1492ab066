"""From two built trees to one benchmark's result."""

import asyncio
import shlex
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cgci.analysis import identity
from cgci.analysis.attribution import causes
from cgci.analysis.attribution.case import Subject
from cgci.config import Benchmark, Config
from cgci.errors import CgciError, IncomparableError
from cgci.measure import symbols
from cgci.measure.runner import Run, Runner
from cgci.measure.workshop import Side, Workshop
from cgci.model.profile import Column
from cgci.model.result import BenchmarkResult, FunctionCosts, Verdict
from cgci.model.source import Change, Frames
from cgci.pipeline.draws import SideError, first_runs
from cgci.pipeline.trial import MOVED, Evidence, Pair, Trial
from cgci.process import graphviz
from cgci.report import page

_LAYOUT_NOTE = "The difference comes from where code or strings lie in memory, which any edit can shift."


@dataclass(frozen=True)
class Comparison:
    workshop: Workshop
    config: Config
    base: Side
    head: Side
    base_config: Config | None  # what base itself declares, if anything
    change: Change
    profiles: Path
    sections: list[page.Section] = field(default_factory=list)  # of the page, as benchmarks finish

    async def results(self) -> list[BenchmarkResult]:
        # If head fails, asyncio.run cancels the others, and their processes go with them.
        base_failure, *_ = await asyncio.gather(
            self._build_base(), self.workshop.build(self.head, self.config), self.workshop.compile_preloads()
        )
        # Asked now, since a run may write a file that the command names.
        work = [self._result(b, base_failure, self._names_a_new_file(b)) for b in self.config.benchmarks]
        return await asyncio.gather(*work)

    async def _build_base(self) -> CgciError | None:
        try:
            await self.workshop.build(self.base, self.config)
        except CgciError as error:
            return error
        return None

    async def _result(
        self, benchmark: Benchmark, failure: CgciError | None, has_new_file: bool
    ) -> BenchmarkResult:
        """`failure` is why base cannot run it, if that is known already."""
        stem = self.config.file_stem(benchmark)
        base, head = (Runner(self.workshop, benchmark, stem, side) for side in (self.base, self.head))
        try:
            # Without a shared harness, base's program may take the new benchmark's arguments for anything.
            is_new = self._is_undeclared(benchmark)
            if not failure and (self.config.harness or not is_new):
                try:
                    evidence = await Trial(base, head, self.config.limits_for(benchmark)).run()
                    return await asyncio.to_thread(self._compared, benchmark, stem, evidence)
                except SideError as error:
                    if error.side == self.head.name:
                        raise
                    is_new = is_new or has_new_file
                    failure = CgciError(
                        f"On base, {error.cause.problem}", error.cause.remedy, error.cause.log
                    )
            (run,) = await first_runs([head])
            return self._head_only(benchmark, stem, run, None if is_new else failure)
        except SideError as error:
            return _without_counts(benchmark, Verdict.FAILED, error.cause)
        except IncomparableError as error:
            return _without_counts(benchmark, Verdict.NOT_COMPARED, error)

    def _is_undeclared(self, benchmark: Benchmark) -> bool:
        return self.base_config is not None and self.base_config.counterpart(benchmark) is None

    def _names_a_new_file(self, benchmark: Benchmark) -> bool:
        """The only sign of a new benchmark, where base has no configuration to ask."""
        if self.base_config:
            return False
        words = [benchmark.stdin or "."]
        with suppress(ValueError):
            words += shlex.split(benchmark.run)
        paths = [Path(benchmark.cwd, word) for word in words if len(word) < 255]
        return any(
            (self.head.tree / path).exists() and not (self.base.tree / path).exists() for path in paths
        )

    def _compared(self, benchmark: Benchmark, stem: str, evidence: Evidence) -> BenchmarkResult:
        finding, (base, head) = evidence.finding, evidence.reported
        for pair in filter(None, (evidence.traced, evidence.reported)):
            self._save(stem, self.base, pair.base)
            self._save(stem, self.head, pair.head)
        draw = evidence.reported.draw
        rises = [
            100 * draw.delta(other.event) / max(base.totals[other.event], 1)
            for other in evidence.findings
            if draw.judged_delta(other.event) > other.allowance or other is finding
        ]
        explanation, frames = causes.Explanation([], []), None
        if evidence.traced and finding.verdict in MOVED:
            frames = [
                symbols.frames_of(run.profile, side.tree)
                for run, side in zip(evidence.traced, (self.base, self.head), strict=True)
            ]
            explanation = self._explain(evidence.traced, frames, evidence.reported, finding.event)
        exhibit = page.Exhibit(
            benchmark.name,
            finding.event,
            [Column(self.base.name, base.profile), Column(self.head.name, head.profile)],
            [str(self.base.tree), str(self.head.tree)],
            [run.profile for run in evidence.traced] if evidence.traced else None,
            self.change,
            explanation.causes,
            frames,
        )
        self.sections.append(page.section(exhibit, graphviz.draw))
        assert finding.verdict
        return BenchmarkResult(
            name=benchmark.name,
            verdict=finding.verdict,
            event=finding.event,
            base=base.totals,
            head=head.totals,
            output_changed=evidence.output_changed,
            draws=evidence.draws,
            spread=None if finding.spread is None else 100 * finding.spread / max(finding.base, 1),
            varying=evidence.varying,
            excess=max(rises) if finding.verdict == Verdict.REGRESSION else None,
            causes=explanation.causes,
            notes=[_LAYOUT_NOTE] * evidence.is_layout + explanation.notes,
            functions=self._functions(base, head, finding.event),
        )

    def _explain(self, traced: Pair, frames: list[Frames], reported: Pair, event: str) -> causes.Explanation:
        base, head = (
            Subject(run.profile, inlined, simulated.profile)
            for run, inlined, simulated in zip(traced, frames, reported, strict=True)
        )
        return causes.explain(base, head, event, self.change)

    def _head_only(
        self, benchmark: Benchmark, stem: str, run: Run, failure: CgciError | None
    ) -> BenchmarkResult:
        self._save(stem, self.head, run)
        exhibit = page.Exhibit(
            benchmark.name, "Ir", [Column(self.head.name, run.profile)], [str(self.head.tree)]
        )
        self.sections.append(page.section(exhibit, graphviz.draw))
        if failure:
            result = _without_counts(benchmark, Verdict.NOT_COMPARED, failure)
        else:
            result = BenchmarkResult(name=benchmark.name, verdict=Verdict.NEW)
        result.head, result.draws, result.functions = run.totals, 1, self._functions(None, run, "Ir")
        return result

    def _functions(self, base: Run | None, head: Run, event: str) -> list[FunctionCosts]:
        sides = [(run.profile, str(side.tree)) for run, side in ((base, self.base), (head, self.head)) if run]
        zeros = dict.fromkeys(head.totals, 0)
        functions = [
            FunctionCosts(
                row.function.name,
                row.function.file,
                (row.costs[0] or zeros) if base else None,
                row.costs[-1] or zeros,
            )
            for row in identity.line_up(*zip(*sides, strict=True))
        ]
        return sorted(
            functions, key=lambda f: (-abs(f.delta(event)), -(f.head or zeros)[event], f.name, f.file)
        )

    def _save(self, stem: str, side: Side, run: Run) -> None:
        # KCachegrind's file dialogue looks for this prefix.
        run.save_profile(self.profiles / f"{run.conditions.tool}.out.{stem}.{side.name}")


def _without_counts(benchmark: Benchmark, verdict: Verdict, error: CgciError) -> BenchmarkResult:
    return BenchmarkResult(name=benchmark.name, verdict=verdict, error=error.message, log=error.log or None)
