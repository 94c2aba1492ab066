"""Notes for the lines that caused a change, to show in a pull request's diff."""

from dataclasses import dataclass
from typing import Literal

from cgci.analysis import names
from cgci.model.events import describe
from cgci.model.result import Result, Verdict
from cgci.report import numbers
from cgci.report.document import code


@dataclass(frozen=True)
class Annotation:
    level: Literal["warning", "notice"]
    file: str
    line: int
    title: str
    message: str


def annotations(result: Result) -> list[Annotation]:
    return [
        Annotation(
            "warning" if benchmark.verdict == Verdict.REGRESSION else "notice",
            cause.file,
            cause.line,
            f"cgci: {code(benchmark.name).text}",
            f"{code(names.shorten(cause.function[:2000])).text}: "
            f"{numbers.signed(cause.delta)} {describe(benchmark.event)}",
        )
        for benchmark in result.having(Verdict.REGRESSION, Verdict.ACCEPTED, Verdict.IMPROVEMENT)
        for cause in benchmark.causes[:1]
        if cause.file and cause.line
    ]
