"""Notes for the lines that caused a change, to show in a pull request's diff."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from cgci.model.result import MOVED, BenchmarkResult, Cause, Result, Verdict
from cgci.profiles import names
from cgci.report import numbers
from cgci.report.comparison import causes, moves, timing
from cgci.report.document import code, prose

Level = Literal["warning", "notice"]

_MOST_ANNOTATIONS = 10  # GitHub drops any more of one level.


@dataclass(frozen=True)
class Annotation:
    """A message that GitHub shows beside one line of a file."""

    level: Level
    file: str
    line: int
    title: str
    message: str


def annotations(result: Result) -> list[Annotation]:
    """Return the annotations, regressions first. A line gets one, however many benchmarks meet there."""
    by_line: dict[tuple[str, int], Annotation] = {}
    for verdict in MOVED:
        for benchmark in result.benchmarks:
            if (
                benchmark.verdict if moves.is_overruled_by_check(benchmark) else benchmark.counted
            ) == verdict:
                for annotation in _of_benchmark(benchmark):
                    by_line.setdefault((annotation.file, annotation.line), annotation)
    return list(by_line.values())[:_MOST_ANNOTATIONS]


def _of_benchmark(benchmark: BenchmarkResult) -> Iterator[Annotation]:
    """Yield an annotation for each explained change's first cause, and for its other edited causes."""
    if benchmark.time and moves.is_overruled_by_check(benchmark):
        title = f"{code(benchmark.name).text} {timing.movement(benchmark.time.change)}"
        for cause in benchmark.causes:
            yield from _on_line(cause, benchmark.verdict, title)
    for move in moves.with_distinct_causes(benchmark):
        first, *others = move.causes[: causes.MOST_SHOWN]
        for cause in [first, *(other for other in others if other.edited)]:
            title = f"{numbers.signed(cause.delta)} {move.metric.label} in {code(benchmark.name).text}"
            yield from _on_line(cause, move.verdict, title)


def _on_line(cause: Cause, verdict: Verdict, title: str) -> Iterator[Annotation]:
    """Yield the annotation of a cause, if it has a line in the repository."""
    if cause.file and cause.line and names.is_inside(cause.file):
        level: Level = "warning" if verdict == Verdict.REGRESSION else "notice"
        yield Annotation(level, cause.file, cause.line, title, _message(cause))


def _message(cause: Cause) -> str:
    line = [causes.name_of(cause), *prose(f" {cause.reason}. {cause.remedy or ''}")]
    return "".join(span.text for span in line).strip()
