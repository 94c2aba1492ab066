"""Find the first commit at which a benchmark passed its limit."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from cgci.errors import CgciError, UsageError
from cgci.measure.measurements import Measurement
from cgci.model.result import Result, Verdict
from cgci.pipeline.commits.series import Surveyor, surveying
from cgci.pipeline.compare import compare
from cgci.pipeline.request import Request
from cgci.pipeline.session import finish
from cgci.process.scheduler import Watcher
from cgci.verdict.verdicts import Draw

_RISEN = (Verdict.REGRESSION, Verdict.ACCEPTED)


@dataclass(frozen=True)
class Boundary:
    start: str  # the commit against which the others were judged
    last_good: str
    skipped: list[str]  # between the two, and so not ruled out
    first_bad: str


@dataclass(frozen=True)
class Finding:
    boundary: Boundary
    subject: str
    result: Result  # the last good commit against the first bad one
    is_gradual: bool  # that step is within the limits, and only completes the rise


def bisect(request: Request, good: str, bad: str, watcher: Watcher) -> Finding:
    with surveying(request, watcher) as surveyor:
        repository = surveyor.repository
        good, bad = repository.resolve(good), repository.resolve(bad)
        if good == bad or repository.ask("merge-base", good, bad) != good:
            raise UsageError("GOOD must be an ancestor of BAD.", "Give the older commit first.")
        boundary = finish(_Search(surveyor).between(good, bad))

    # The search took one draw a commit. A comparison confirms what it found.
    request = replace(request, base=boundary.last_good, head=boundary.first_bad, is_retrospective=True)
    result = compare(request, watcher)
    is_gradual = not _has_risen(result)
    if is_gradual and not _regressed(replace(request, base=boundary.start), watcher):
        raise CgciError(
            f"The rise at {boundary.first_bad[:10]} does not repeat under other seeds, so it is noise.",
            f"`cgci compare {good[:10]} {bad[:10]}` names what varies. Steady that, or raise the limit.",
        )
    return Finding(
        boundary, repository.git("log", "-1", "--format=%s", boundary.first_bad), result, is_gradual
    )


def _regressed(request: Request, watcher: Watcher) -> bool:
    with tempfile.TemporaryDirectory(prefix="cgci-") as folder:
        return _has_risen(compare(replace(request, out=Path(folder)), watcher))


def _has_risen(result: Result) -> bool:
    return any(benchmark.counted in _RISEN for benchmark in result.benchmarks)


class _Search:
    def __init__(self, surveyor: Surveyor) -> None:
        self.surveyor, self.repository = surveyor, surveyor.repository

    async def between(self, good: str, bad: str) -> Boundary:
        ends = await self.surveyor.measure([good, bad])
        guilty = {name for name, is_bad in (await self._judge(good, bad)).items() if is_bad}
        if not guilty:
            errors = [
                found for outcomes in ends for found in outcomes.values() if isinstance(found, CgciError)
            ]
            raise (
                errors[0]
                if errors
                else CgciError(
                    f"No benchmark passes its limit between {good[:10]} and {bad[:10]}.",
                    "Choose commits further apart, or lower `--threshold`.",
                )
            )
        self.surveyor.narrow(guilty)
        boundary = await self._narrow(good, bad)
        # A merge only delivers what happened on its branch.
        while not boundary.skipped and (branch := self.repository.find(f"{boundary.first_bad}^2")):
            fork = self.repository.ask("merge-base", boundary.last_good, branch)
            if not fork or not await self._is_bad(fork, branch):
                break
            boundary = await self._narrow(fork, branch)
        return boundary

    async def _narrow(self, good: str, bad: str) -> Boundary:
        line = [good, *self.repository.commits_in(f"{good}..{bad}")]
        low, high, skipped = 0, len(line) - 1, set[int]()
        while untried := [at for at in range(low + 1, high) if at not in skipped]:
            middle = untried[len(untried) // 2]
            match await self._is_bad(good, line[middle]):
                case None:
                    skipped.add(middle)
                case True:
                    high = middle
                case False:
                    low = middle
        return Boundary(good, line[low], line[low + 1 : high], line[high])

    async def _is_bad(self, good: str, commit: str) -> bool | None:
        answers = (await self._judge(good, commit)).values()
        return True if any(answers) else None if None in answers else False

    async def _judge(self, good: str, commit: str) -> dict[str, bool | None]:
        """Whether each benchmark is past a limit. None if it could not be measured."""
        before, after = await self.surveyor.measure([good, commit])
        answers: dict[str, bool | None] = {}
        config = self.surveyor.config
        for name in before:
            base, head = before[name], after[name]
            answers[name] = None
            if isinstance(base, Measurement) and isinstance(head, Measurement):
                draw = Draw(base.profile().totals(), head.profile().totals())
                limits = config.limits_for(config.declaring(name)).items()
                answers[name] = any(
                    draw.judged_delta(e) > limit.allowance(draw.base[e]) for e, limit in limits
                )
        return answers
