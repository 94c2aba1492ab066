"""From a benchmark's runs to its result, its saved profiles and its section of the page."""

from dataclasses import dataclass, field
from pathlib import Path

from cgci.attribution import causes
from cgci.attribution.case import ProfiledSide
from cgci.build.binaries import build_flaws, symbols
from cgci.build.binaries.build_flaws import Flaw
from cgci.build.binaries.compiler_output import CompilerOutput
from cgci.build.binaries.inspection import ExecutedCode, Inspector
from cgci.config import Benchmark
from cgci.errors import CgciError
from cgci.measure.run import Run
from cgci.measure.workshop import Side, Workshop
from cgci.model.profile import Column
from cgci.model.result import MOVED, BenchmarkResult, FunctionCosts, Verdict
from cgci.model.source import Change, Frames
from cgci.pipeline.draws import Pair
from cgci.pipeline.trial import Evidence
from cgci.process import graphviz
from cgci.profiles import identity
from cgci.report import page
from cgci.report.page.page_input import PageInput
from cgci.report.page.sections import section

_LAYOUT_NOTE = "The difference comes from where code or strings lie in memory, which any edit can shift."
_REMINDERS = {Flaw.NO_DEBUG_INFO: causes.NO_DEBUG_INFO, Flaw.STRIPPED: causes.NO_SYMBOLS}


@dataclass(frozen=True)
class WriteUp:
    workshop: Workshop
    base: Side
    head: Side
    change: Change
    profiles: Path
    sections: list[page.Section] = field(default_factory=list)  # of the page, as benchmarks finish
    _inspector: Inspector = field(default_factory=Inspector)

    @property
    def notes(self) -> list[str]:
        """For the whole result: what is wrong with the builds that the benchmarks ran."""
        return build_flaws.notes(self._inspector.findings)

    def compared(self, benchmark: Benchmark, stem: str, evidence: Evidence) -> BenchmarkResult:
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
            builds = self._builds() if finding.verdict == Verdict.REGRESSION else []
            explanation = self._explain(evidence.traced, frames, evidence.reported, finding.event, builds)
        # Only callgrind tells which object a function is in.
        flaws = self._inspect(*evidence.traced or evidence.reported)
        said = {note for flaw, note in _REMINDERS.items() if flaw in flaws}
        rows = self._lined_up(base, head)
        exhibit = PageInput(
            benchmark.name,
            finding.event,
            [Column(self.base.name, base.profile), Column(self.head.name, head.profile)],
            [str(self.base.tree), str(self.head.tree)],
            [run.profile for run in evidence.traced] if evidence.traced else None,
            self.change,
            explanation.causes,
            frames,
            rows,
        )
        self.sections.append(section(exhibit, graphviz.draw))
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
            notes=[_LAYOUT_NOTE] * evidence.is_layout + [n for n in explanation.notes if n not in said],
            functions=_functions(rows, head, finding.event),
        )

    def _explain(
        self, traced: Pair, frames: list[Frames], reported: Pair, event: str, builds: list[CompilerOutput]
    ) -> causes.Explanation:
        base, head = (
            ProfiledSide(run.profile, inlined, simulated.profile)
            for run, inlined, simulated in zip(traced, frames, reported, strict=True)
        )
        return causes.explain(base, head, event, self.change, builds)

    def _builds(self) -> list[CompilerOutput]:
        return [
            self._inspector.compiler_output(self.workshop.build_log(side)) for side in (self.base, self.head)
        ]

    def _inspect(self, base: Run | None, head: Run) -> set[Flaw]:
        sides = ((self.base, self.change.base, base), (self.head, self.change.head, head))
        runs = {
            side.name: ExecutedCode(codebase, run.profile, [i.objects for i in run.images])
            for side, codebase, run in sides
            if run
        }
        return self._inspector.inspect(runs, self.workshop.started)

    def head_only(
        self, benchmark: Benchmark, stem: str, run: Run, failure: CgciError | None
    ) -> BenchmarkResult:
        self._save(stem, self.head, run)
        self._inspect(None, run)
        exhibit = PageInput(
            benchmark.name, "Ir", [Column(self.head.name, run.profile)], [str(self.head.tree)]
        )
        self.sections.append(section(exhibit, graphviz.draw))
        if failure:
            result = without_counts(benchmark, Verdict.NOT_COMPARED, failure)
        else:
            result = BenchmarkResult(name=benchmark.name, verdict=Verdict.NEW)
        result.head, result.draws, result.functions = (
            run.totals,
            1,
            _functions(self._lined_up(None, run), run, "Ir"),
        )
        return result

    def _lined_up(self, base: Run | None, head: Run) -> list[identity.AlignedFunction]:
        sides = [(run.profile, str(side.tree)) for run, side in ((base, self.base), (head, self.head)) if run]
        return identity.line_up(*zip(*sides, strict=True))

    def _save(self, stem: str, side: Side, run: Run) -> None:
        # KCachegrind's file dialogue looks for this prefix.
        run.save_profile(self.profiles / f"{run.conditions.tool}.out.{stem}.{side.name}")


def _functions(rows: list[identity.AlignedFunction], head: Run, event: str) -> list[FunctionCosts]:
    zeros = dict.fromkeys(head.totals, 0)
    functions = [
        FunctionCosts(
            row.function.name,
            row.function.file,
            (row.costs(0) or zeros) if row.profiles[1:] else None,
            row.costs(-1) or zeros,
        )
        for row in rows
    ]
    return sorted(functions, key=lambda f: (-abs(f.delta(event)), -(f.head or zeros)[event], f.name, f.file))


def without_counts(benchmark: Benchmark, verdict: Verdict, error: CgciError) -> BenchmarkResult:
    return BenchmarkResult(name=benchmark.name, verdict=verdict, error=error.message, log=error.log or None)
