"""Notes for the lines that caused a change, to show in a pull request's diff."""

from dataclasses import dataclass
from typing import Literal

from cgci.model.events import describe
from cgci.model.result import MOVED, BenchmarkResult, Cause, Result, Verdict
from cgci.profiles import names
from cgci.report import numbers
from cgci.report.comparison import causes
from cgci.report.document import code, prose

Level = Literal["warning", "notice"]

_MOST = 10  # GitHub drops any more of one level


@dataclass(frozen=True)
class Annotation:
    level: Level
    file: str
    line: int
    title: str
    message: str


def annotations(result: Result) -> list[Annotation]:
    """One a line, however many benchmarks meet there."""
    found: dict[tuple[str, int], Annotation] = {}
    for verdict in MOVED:
        level: Level = "warning" if verdict == Verdict.REGRESSION else "notice"
        for benchmark in (b for b in result.benchmarks if b.counted == verdict):
            for cause in benchmark.causes[:1] + [cause for cause in benchmark.causes[1:3] if cause.edited]:
                if cause.file and cause.line and names.is_inside(cause.file):
                    note = Annotation(
                        level, cause.file, cause.line, _title(benchmark, cause), _message(cause)
                    )
                    found.setdefault((cause.file, cause.line), note)
    return list(found.values())[:_MOST]


def _title(benchmark: BenchmarkResult, cause: Cause) -> str:
    return f"{numbers.signed(cause.delta)} {describe(benchmark.event)} in {code(benchmark.name).text}"


def _message(cause: Cause) -> str:
    line = [causes.name_of(cause), *prose(f" {cause.reason}. {cause.remedy or ''}")]
    return "".join(span.text for span in line).strip()
