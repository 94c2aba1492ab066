"""Add what explains a verdict: the causes, a table of functions, the saved profiles and the page's section.

None of it bears on the verdict, so a failure in any part costs only a note.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from cgci.attribution import causes
from cgci.attribution.analysis import ProfiledSide
from cgci.attribution.edits import Edits
from cgci.build.binaries import build_flaws, symbols
from cgci.build.binaries.build_flaws import Flaw
from cgci.build.binaries.inspection import BuildInspector, ExecutedCode
from cgci.errors import as_cgci_error
from cgci.measure.run import Run
from cgci.measure.session import Session, Tree
from cgci.model.metrics import INSTRUCTIONS, Metric
from cgci.model.profile import Column
from cgci.model.result import Cause, FunctionCosts, Outcome
from cgci.model.sides import Sides
from cgci.model.source import Change, Frames
from cgci.model.timing import TimeReason
from cgci.pipeline.compare import time_causes
from cgci.process import graphviz
from cgci.profiles import identity
from cgci.report import page
from cgci.report.page.page_input import PageInput
from cgci.report.page.sections import build_section
from cgci.verdict.decide import leading_finding
from cgci.verdict.judge import MeasuredComparison
from cgci.verdict.measuring import FirstRun
from cgci.verdict.noise import Finding
from cgci.verdict.time_check import CheckedTime
from cgci.walltime import pace

# A benchmark need not repeat what the notes on the builds already say.
_NOTES_COVERED_BY_FLAWS = {Flaw.NO_DEBUG_INFO: causes.NO_DEBUG_INFO, Flaw.STRIPPED: causes.NO_SYMBOLS}

# A cause of time with one of these reasons says less than the counts do about the same function.
_VAGUE_REASONS = (None, TimeReason.OTHER_INSTRUCTIONS)


@dataclass(kw_only=True)
class Details:
    """What a benchmark's result shows besides its verdict."""

    base: dict[str, int] | None = None
    head: dict[str, int] | None = None
    iterations: int | None = None
    sample_count: int = 0
    output_changed: bool = False
    varying_functions: list[str] = field(default_factory=list)
    causes: dict[Metric, list[Cause]] = field(default_factory=dict)  # For each metric that moved.
    time_causes: list[Cause] = field(default_factory=list)
    functions: list[FunctionCosts] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Explainer:
    """Makes the details of each benchmark. Several threads may call it at once."""

    def __init__(self, session: Session, trees: Sides[Tree], change: Change, profiles_folder: Path) -> None:
        self.sections: list[page.Section] = []  # They are added as benchmarks finish.
        self._session, self._trees, self._change = session, trees, change
        self._profiles_folder = profiles_folder
        self._inspector = BuildInspector()
        self.inputs_differ = bool(Edits(change).other_files)

    @property
    def notes_on_builds(self) -> list[str]:
        """Return what is wrong with the builds that the benchmarks ran."""
        return build_flaws.notes(self._inspector.findings)

    def of_comparison(self, name: str, stem: str, comparison: MeasuredComparison) -> Details:
        """Return the details of a benchmark whose sides were compared."""
        typical = comparison.typical_runs
        details = Details(
            base=comparison.typical_totals.base,
            head=comparison.typical_totals.head,
            iterations=typical.head.iterations,
            sample_count=comparison.sample_count,
            output_changed=comparison.output_changed,
            varying_functions=comparison.varying_functions,
        )
        leading = leading_finding(comparison.findings)
        shown = leading.metric if leading and leading.metric.adds_up else INSTRUCTIONS
        call_graph = comparison.call_graphs.get(shown)

        frames: dict[Metric, Sides[Frames]] = {}
        for finding in comparison.findings:
            if finding.outcome.has_moved and finding.metric.adds_up:
                with costs_a_note(details, f"find what changed its {finding.metric.label}"):
                    if finding.metric in comparison.call_graphs:
                        frames[finding.metric] = self._frames(comparison.call_graphs[finding.metric])
                    explanation = self._explain(
                        finding, comparison, frames.get(finding.metric, Sides({}, {}))
                    )
                    details.causes[finding.metric] = explanation.causes
                    details.notes += [note for note in explanation.notes if note not in details.notes]
        with costs_a_note(details, "inspect its build"):
            # Only callgrind tells which object a function is in, and a call graph comes from callgrind.
            flaws = self._inspect(dict(zip(self._trees, call_graph or typical, strict=True)))
            covered = {note for flaw, note in _NOTES_COVERED_BY_FLAWS.items() if flaw in flaws}
            details.notes = [note for note in details.notes if note not in covered]
        with costs_a_note(details, "save its profiles"):
            for runs in filter(None, (call_graph, typical)):
                self._save_profiles(stem, dict(zip(self._trees, runs, strict=True)))
        with costs_a_note(details, "list its functions"):
            roots = [str(tree.root) for tree in self._trees]
            rows = identity.line_up([run.profile for run in typical], roots)
            details.functions = _function_costs(rows, typical.head, shown)
            page_input = PageInput(
                name=name,
                event=shown.key,
                columns=[
                    Column(tree.name, run.profile) for tree, run in zip(self._trees, typical, strict=True)
                ],
                roots=roots,
                traced=[run.profile for run in call_graph] if call_graph else None,
                change=self._change,
                causes=details.causes.get(shown, []),
                frames=list(frames[shown]) if shown in frames else None,
                rows=rows,
            )
            self.sections.append(build_section(page_input, graphviz.render_svg))
        return details

    def of_head(self, name: str, stem: str, first: FirstRun) -> Details:
        """Return the details of a benchmark that only head could run."""
        tree, run = self._trees.head, first.run
        details = Details(head=first.measurement.totals, iterations=run.iterations, sample_count=1)
        with costs_a_note(details, "inspect its build"):
            self._inspect({tree: run})
        with costs_a_note(details, "save its profile"):
            self._save_profiles(stem, {tree: run})
        with costs_a_note(details, "list its functions"):
            rows = identity.line_up([run.profile], [str(tree.root)])
            details.functions = _function_costs(rows, run, INSTRUCTIONS)
            columns = [Column(tree.name, run.profile)]
            page_input = PageInput(name=name, event=INSTRUCTIONS.key, columns=columns, roots=[str(tree.root)])
            self.sections.append(build_section(page_input, graphviz.render_svg))
        return details

    def add_time_cause(self, details: Details, checked: CheckedTime) -> None:
        """Add to a benchmark's details the function that is to blame for its change in time."""
        if checked.timing.reason or pace.exceeds(checked.timing.change, pace.BEYOND_LAYOUT):
            with costs_a_note(details, "find what changed its time"):
                cause = time_causes.cause_of(checked, self._trees, self._change)
                if cause and not (checked.timing.reason in _VAGUE_REASONS and _is_known(cause, details)):
                    details.time_causes = [cause]

    def _frames(self, runs: Sides[Run]) -> Sides[Frames]:
        return Sides(
            symbols.inlined_frames(runs.base.profile, self._trees.base.root),
            symbols.inlined_frames(runs.head.profile, self._trees.head.root),
        )

    def _explain(
        self, finding: Finding, comparison: MeasuredComparison, frames: Sides[Frames]
    ) -> causes.Explanation:
        simulated = comparison.typical_runs
        runs = comparison.call_graphs.get(finding.metric, simulated)  # Callgrind may have aborted.
        builds = []
        if (
            finding.outcome is Outcome.ROSE and runs.head.conditions.call_graph
        ):  # A loop may no longer be vectorised.
            builds = [self._inspector.compiler_output(self._session.build_log(tree)) for tree in self._trees]
        base = ProfiledSide(runs.base.profile, frames.base, simulated.base.profile)
        head = ProfiledSide(runs.head.profile, frames.head, simulated.head.profile)
        return causes.explain(base, head, finding.metric.key, self._change, builds)

    def _inspect(self, runs: dict[Tree, Run]) -> set[Flaw]:
        codebases = {self._trees.base: self._change.base, self._trees.head: self._change.head}
        executed = {
            tree.name: ExecutedCode(codebases[tree], run.profile, [image.objects for image in run.images])
            for tree, run in runs.items()
        }
        return self._inspector.inspect(executed, self._session.started)

    def _save_profiles(self, stem: str, runs: dict[Tree, Run]) -> None:
        for tree, run in runs.items():
            # KCachegrind's file dialogue looks for this prefix.
            run.save_profile(self._profiles_folder / f"{run.conditions.tool}.out.{stem}.{tree.name}")


@contextmanager
def costs_a_note(details: Details, task: str) -> Iterator[None]:
    """Turn any error in the block into a note that says which task could not be done."""
    try:
        yield
    except Exception as error:
        details.notes.append(f"The verdict stands, but cgci could not {task}. {as_cgci_error(error).problem}")


def _function_costs(rows: list[identity.AlignedFunction], head: Run, metric: Metric) -> list[FunctionCosts]:
    """Return each function's self costs, the largest change in `metric` first."""
    zeros = dict.fromkeys(head.profile.events, 0)
    functions = []
    for row in rows:
        base = (row.costs(0) or zeros) if len(row.profiles) > 1 else None
        functions.append(FunctionCosts(row.function.name, row.function.file, base, row.costs(-1) or zeros))

    def rank(function: FunctionCosts) -> tuple[int, int, str, str]:
        return (
            -abs(function.delta(metric.key)),
            -(function.head or zeros)[metric.key],
            function.name,
            function.file,
        )

    return sorted(functions, key=rank)


def _is_known(cause: Cause, details: Details) -> bool:
    """Return whether the counts already blame this function first, for a change in the same direction."""
    firsts = (found[0] for found in details.causes.values() if found)
    return any(first.function == cause.function and first.delta * cause.delta > 0 for first in firsts)
