"""Measure commits one at a time, not in pairs, so that each result can be kept."""

import asyncio
import shutil
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

from cgci.config import Benchmark, Config, is_under
from cgci.errors import CgciError, UsageError
from cgci.git import trees
from cgci.git.repository import Repository
from cgci.measure.cache import Entry, Kept
from cgci.measure.measurements import Listing, Measurement
from cgci.measure.runner import Runner
from cgci.measure.suite.discovery import Suite, discover
from cgci.measure.valgrind import Tool
from cgci.measure.workshop import Side, Workshop
from cgci.pipeline.draws import SideError, first_runs
from cgci.pipeline.request import Request
from cgci.pipeline.session import harness_digests, workshop_for
from cgci.process.scheduler import Watcher

Outcome = Measurement | CgciError
Outcomes = dict[str, Outcome]  # by benchmark
_Built = Callable[[], Awaitable[tuple[Side, list[Benchmark]]]]


class _Method(NamedTuple):
    """The defaults leave the choice to each commit."""

    tool: Tool = Tool.CACHEGRIND
    aim: int | None = None  # iterations

    @classmethod
    def common_to(cls, measurements: list[Measurement]) -> Self:
        needs_callgrind = any(one.tool == Tool.CALLGRIND for one in measurements)
        aim = min((one.aim for one in measurements if one.aim), default=None)
        return cls(Tool.CALLGRIND if needs_callgrind else Tool.CACHEGRIND, aim)

    def differs_from(self, outcome: Outcome | None) -> bool:
        return isinstance(outcome, Measurement) and (outcome.tool, outcome.aim) != self


class Surveyor:
    def __init__(self, repository: Repository, config: Config, workshop: Workshop, jobs: int) -> None:
        self.repository, self.config, self.workshop = repository, config, workshop
        self._trees = asyncio.Semaphore(jobs)
        self._numbers, self._logs = count(), count()
        self._known: dict[str, Entry | CgciError | None] = {}
        self._wanted: Callable[[str], bool] = lambda _: True
        self._preloads: asyncio.Task[None] | None = None
        self._harness = harness_digests(config, repository)

    def narrow(self, names: Collection[str]) -> None:
        """From now on, measure only these benchmarks."""
        self._wanted = lambda name: any(is_under(name, wanted) for wanted in names)
        chosen = {benchmark.name for name in names for benchmark in self.config.only(name).benchmarks}
        self.config = self.config.having(b for b in self.config.benchmarks if b.name in chosen)

    async def measure(self, commits: Sequence[str]) -> list[Outcomes]:
        """Each benchmark is counted by one method throughout, or its counts could not be compared."""
        series = await asyncio.gather(*(self._commit(commit, {}) for commit in commits))
        found: dict[str, list[Measurement]] = defaultdict(list)
        for name, outcome in (item for outcomes in series for item in outcomes.items()):
            found[name] += [outcome] if isinstance(outcome, Measurement) else []
        methods = {name: _Method.common_to(some) for name, some in found.items() if some}
        series = await asyncio.gather(
            *(
                self._commit(commit, {n: m for n, m in methods.items() if m.differs_from(outcomes.get(n))})
                for commit, outcomes in zip(commits, series, strict=True)
            )
        )
        # A commit that did not build knows a program's name, and not those of its cases.
        names = [name for name in found if found[name] or not any(is_under(n, name) for n in methods)]
        if not names:
            raise UsageError(
                "No commit has a benchmark of that name.", "Leave out `--benchmark` to see them."
            )
        rows = [self._row(name, commits, series) for name in names]
        return [dict(zip(names, column, strict=True)) for column in zip(*rows, strict=True)]

    def _row(self, name: str, commits: Sequence[str], series: list[Outcomes]) -> list[Outcome]:
        row = [outcomes.get(name) or outcomes.get(self.config.declaring(name).name) for outcomes in series]
        latest = next((one.iterations for one in reversed(row) if isinstance(one, Measurement)), None)

        def comparable(commit: str, outcome: Outcome | None) -> Outcome:
            if isinstance(outcome, CgciError) or (outcome and outcome.iterations == latest):
                return outcome
            fault = "runs another number of iterations" if outcome else "is missing"
            return CgciError(
                f"`{name}` {fault} at {commit[:10]}.",
                "List the benchmark's source in `harness`, so that every commit uses the working tree's.",
            )

        return list(map(comparable, commits, row))

    async def _commit(self, commit: str, methods: Mapping[str, _Method]) -> Outcomes:
        """Its tree is built only if something is neither known nor cached."""
        async with AsyncExitStack() as stack:
            building: asyncio.Task[tuple[Side, Suite]] | None = None

            async def built(declared: Benchmark) -> tuple[Side, list[Benchmark]]:
                nonlocal building
                building = building or asyncio.create_task(stack.enter_async_context(self._tree(commit)))
                side, suite = await building
                if isinstance(found := suite[declared.name], CgciError):
                    raise CgciError(
                        f"`{declared.name}` at {side.name}: {found.problem}", found.remedy, found.log
                    )
                return side, found

            parts = await asyncio.gather(
                *(self._declared(commit, b, methods, partial(built, b)) for b in self.config.benchmarks)
            )
        return {name: outcome for part in parts for name, outcome in part.items()}

    async def _declared(
        self, commit: str, declared: Benchmark, methods: Mapping[str, _Method], built: _Built
    ) -> Outcomes:
        async def list_it() -> Listing:
            return Listing(suffixes=[one.name.removeprefix(declared.name) for one in (await built())[1]])

        async def measure(suffix: str) -> Outcome:
            method = methods.get(declared.name + suffix, _Method())
            run = partial(self._run, declared.name + suffix, method, built)
            return await self._remembered(Measurement, run, commit, declared.work(), suffix, method)

        listing = await self._remembered(Listing, list_it, commit, declared.work())
        if isinstance(listing, CgciError):
            return {declared.name: listing}
        suffixes = [suffix for suffix in listing.suffixes if self._wanted(declared.name + suffix)]
        outcomes = await asyncio.gather(*map(measure, suffixes))
        return {declared.name + suffix: outcome for suffix, outcome in zip(suffixes, outcomes, strict=True)}

    async def _remembered(
        self, kind: type[Kept], make: Callable[[], Awaitable[Kept]], *facts: Any
    ) -> Kept | CgciError:
        key = repr(facts)
        if key not in self._known:
            self._known[key] = self.workshop.cache.get(kind, self._harness, *facts)
        if self._known[key] is None:
            try:
                self._known[key] = made = await make()
                self.workshop.cache.put(made, self._harness, *facts)
            except CgciError as error:  # never cached: the network or a missing package may be to blame
                self._known[key] = error
        return cast(Kept | CgciError, self._known[key])

    @asynccontextmanager
    async def _tree(self, commit: str) -> AsyncIterator[tuple[Side, Suite]]:
        self._preloads = self._preloads or asyncio.create_task(self.workshop.equip())
        async with self._trees:
            # As long as "base" and "head", so that the counts are those of `cgci compare`.
            side = Side(commit[:10], self.workshop.scratch / f"{next(self._numbers) % 0x10000:04x}")
            try:
                tree = trees.check_out(self.repository, commit, side.tree)
                trees.share_files(self.config.harness, self.repository, tree)
                await self.workshop.build(side, self.config)
                await self._preloads
                yield side, await discover(self.workshop, side, self.config)
            finally:
                await asyncio.to_thread(shutil.rmtree, side.tree, ignore_errors=True)

    async def _run(self, name: str, method: _Method, built: _Built) -> Measurement:
        side, benchmarks = await built()
        try:
            benchmark = self.config.having(benchmarks).only(name).declaring(name)
            benchmark = benchmark.model_copy(update={"iterations": method.aim or benchmark.iterations})
            runner = Runner(self.workshop, benchmark, str(next(self._logs)), side)
            (run,) = await first_runs([runner], method.tool)
        except (SideError, CgciError) as failure:
            error = failure.cause if isinstance(failure, SideError) else failure
            raise CgciError(f"`{name}` at {side.name}: {error.problem}", error.remedy, error.log) from None
        return Measurement.of(run, side.tree, runner.plan.iterations)


@contextmanager
def surveying(request: Request, watcher: Watcher) -> Iterator[Surveyor]:
    repository = Repository.around(request.folder)
    config = request.config(repository).only(request.benchmark)
    with (
        tempfile.TemporaryDirectory(prefix="cgci-logs-") as logs,
        workshop_for(repository, config, request, watcher, Path(logs)) as workshop,
    ):
        surveyor = Surveyor(repository, config, workshop, request.jobs)
        if request.benchmark is not None:
            surveyor.narrow([request.benchmark])
        yield surveyor
