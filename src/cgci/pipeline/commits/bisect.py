"""`cgci bisect`: find the first commit at which a benchmark exceeds its limit."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from cgci.errors import CgciError, UsageError
from cgci.measure.measurement import Measurement
from cgci.model.result import Result, Verdict
from cgci.model.sides import Sides
from cgci.pipeline.commits.measurer import CommitMeasurer, gaps_in, open_measurer, short_id
from cgci.pipeline.compare.command import compare
from cgci.pipeline.request import Request
from cgci.pipeline.session import run_to_completion
from cgci.process.scheduler import Watcher
from cgci.verdict import noise
from cgci.verdict.samples import FIRST_REQUEST, Sample


@dataclass(frozen=True)
class Boundary:
    """Where a line of commits turns from good to bad."""

    benchmarks: set[str]  # Those that the search followed.
    start: str  # The commit against which the others were judged.
    last_good: str
    skipped: list[str]  # They lie between the two and could not be measured, so they are not ruled out.
    first_bad: str


@dataclass(frozen=True)
class Bisection:
    """The answer of `cgci bisect`."""

    boundary: Boundary
    subject: str  # Of the first bad commit.
    result: Result  # It compares the last good commit with the first bad one.
    is_gradual: bool  # That step is within the limits, and only completes the rise.


def bisect(request: Request, good: str, bad: str, watcher: Watcher) -> Bisection:
    """Return the first bad commit.

    The search takes one sample a commit, and a comparison confirms its answer.
    """
    with open_measurer(request, watcher) as measurer:
        repository = measurer.repository
        good, bad = repository.resolve(good), repository.resolve(bad)
        if good == bad or repository.try_git("merge-base", good, bad) != good:
            raise UsageError("GOOD must be an ancestor of BAD.", "Give the older commit first.")
        boundary = run_to_completion(_Search(measurer).between(good, bad))

    request = replace(request, base=boundary.last_good, head=boundary.first_bad, is_retrospective=True)
    result = compare(request, watcher)
    is_gradual = not _has_risen(result, boundary)
    if is_gradual and not _has_risen_since_start(request, boundary, watcher):
        raise CgciError(
            f"The rise at {short_id(boundary.first_bad)} does not repeat under other seeds, so it is noise.",
            f"`cgci compare {short_id(good)} {short_id(bad)}` names what varies. "
            "Steady that, or raise the limit.",
        )
    return Bisection(
        boundary, repository.git("log", "-1", "--format=%s", boundary.first_bad), result, is_gradual
    )


def _has_risen_since_start(request: Request, boundary: Boundary, watcher: Watcher) -> bool:
    with tempfile.TemporaryDirectory(prefix="cgci-") as folder:
        return _has_risen(compare(replace(request, base=boundary.start, out=Path(folder)), watcher), boundary)


def _has_risen(result: Result, boundary: Boundary) -> bool:
    """Return whether a comparison confirms the search.

    Raise an error if it was refused, and so cannot say.
    """
    followed = [benchmark for benchmark in result.benchmarks if benchmark.name in boundary.benchmarks]
    if any(benchmark.counted in (Verdict.REGRESSION, Verdict.ACCEPTED) for benchmark in followed):
        return True
    for benchmark in followed:
        if benchmark.counted in (Verdict.FAILED, Verdict.NOT_COMPARED):
            problem = (
                f"The rise of `{benchmark.name}` at {short_id(boundary.first_bad)} could not be confirmed."
            )
            raise CgciError(problem, benchmark.error or "", benchmark.log or "")
    return False


class _Search:
    """Searches first parents by halves, and follows a merge into its branch."""

    def __init__(self, measurer: CommitMeasurer) -> None:
        self._measurer, self._repository = measurer, measurer.repository

    async def between(self, good: str, bad: str) -> Boundary:
        risen = {name for name, has_risen in (await self._rises(good, bad)).items() if has_risen}
        if not risen:
            if gaps := gaps_in(await self._measurer.measure([good, bad])):
                raise gaps[0]
            raise CgciError(
                f"No benchmark passes its limit between {short_id(good)} and {short_id(bad)}.",
                "Choose commits further apart, or lower `--threshold`.",
            )
        self._measurer.narrow(risen)
        boundary = await self._search_line(risen, good, bad)
        # A merge only delivers what happened on its branch.
        while not boundary.skipped and (branch := self._repository.find(f"{boundary.first_bad}^2")):
            fork = self._repository.try_git("merge-base", boundary.last_good, branch)
            if not fork or not await self._is_bad(fork, branch):
                break
            boundary = await self._search_line(risen, fork, branch)
        return boundary

    async def _search_line(self, benchmarks: set[str], good: str, bad: str) -> Boundary:
        line = [good, *self._repository.commits_in(f"{good}..{bad}")]
        low, high, skipped = 0, len(line) - 1, set[int]()
        while untried := [index for index in range(low + 1, high) if index not in skipped]:
            middle = untried[len(untried) // 2]
            match await self._is_bad(good, line[middle]):
                case None:
                    skipped.add(middle)
                case True:
                    high = middle
                case False:
                    low = middle
        return Boundary(benchmarks, good, line[low], line[low + 1 : high], line[high])

    async def _is_bad(self, good: str, commit: str) -> bool | None:
        """Return whether any benchmark has risen at a commit, or None if a gap leaves that open."""
        rises = (await self._rises(good, commit)).values()
        if any(rises):
            return True
        return None if None in rises else False

    async def _rises(self, good: str, commit: str) -> dict[str, bool | None]:
        """Return whether each benchmark has risen past a limit since `good`, or None for a gap."""
        before, after = await self._measurer.measure([good, commit])
        config = self._measurer.config
        rises: dict[str, bool | None] = dict.fromkeys(before)
        for name in before:
            base, head = before[name], after[name]
            if isinstance(base, Measurement) and isinstance(head, Measurement):
                limits = config.limits_for(config.declaring(name))
                rises[name] = noise.rises_past_limit(
                    Sample(
                        FIRST_REQUEST, Sides(base.totals, head.totals), Sides(base.profile(), head.profile())
                    ),
                    limits,
                )
        return rises
