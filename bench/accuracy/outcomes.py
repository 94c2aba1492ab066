"""Set what cgci said of each case beside what is true of it."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import reference
from cases import Case, Program
from comparison import Comparison

SMALLEST_REGRESSION = 2  # percent
PYTHON_TOLERANCE = 0.001  # percent


@dataclass(frozen=True)
class Outcome:
    program: Program
    case: Case
    result: dict[str, Any]
    same_output: bool
    same_code: bool
    true_size: float | None  # of a planted regression, in percent

    @property
    def verdict(self) -> str:
        return self.result["verdict"]

    @property
    def difference(self) -> float:
        """As cgci reported it, in percent. Not a number if it gave no counts."""
        base, head, event = self.result["base"], self.result["head"], self.case.event or "Ir"
        return 100 * (head[event] - base[event]) / base[event] if base and head else float("nan")

    @property
    def exact(self) -> bool:
        is_python = self.program.language.is_python
        return abs(self.difference) < PYTHON_TOLERANCE if is_python else self.difference == 0

    @property
    def wrong(self) -> bool:
        right = ["regression"] if self.case.event else ["unchanged", "noisy"]
        return self.verdict not in right or self.result["output_changed"]

    @property
    def unsound(self) -> bool:
        """The case is not what it claims to be: a fault of the study, not of cgci."""
        return not self.same_output or (self.true_size is not None and self.true_size < SMALLEST_REGRESSION)


def outcomes_of(program: Program, cases: list[Case], folder: Path) -> list[Outcome]:
    comparison = Comparison([program.change(case) for case in cases], folder)
    results = comparison.run()
    base = comparison.built("base", cases[0].name)
    output, code = reference.output(program.language, base), reference.code(program, base)
    costs = {event: reference.cost(program, base, event) for event in {c.event for c in cases} if event}

    def outcome(case: Case, result: dict[str, Any]) -> Outcome:
        head, event = comparison.built("head", case.name), case.event
        return Outcome(
            program,
            case,
            result,
            same_output=reference.output(program.language, head) == output,
            same_code=reference.code(program, head) == code,
            true_size=100 * (reference.cost(program, head, event) / costs[event] - 1) if event else None,
        )

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(outcome, cases, results))
