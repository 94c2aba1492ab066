"""Measure commits one at a time, not in pairs, so that each result can be kept."""

import asyncio
import hashlib
import shutil
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from cgci.config import Benchmark, Config
from cgci.errors import CgciError, UsageError
from cgci.git import trees
from cgci.git.repository import Repository
from cgci.measure.cache import Cache, Measurement
from cgci.measure.runner import Runner
from cgci.measure.scheduler import Watcher
from cgci.measure.valgrind import Tool
from cgci.measure.workshop import Side, Workshop
from cgci.model.profile import Column, Profile
from cgci.pipeline.draws import SideError, first_runs
from cgci.pipeline.request import Request
from cgci.pipeline.session import workshop_for

Outcomes = dict[str, Measurement | CgciError]  # by benchmark


class Surveyor:
    def __init__(
        self, repository: Repository, config: Config, workshop: Workshop, jobs: int, reuse: bool
    ) -> None:
        self.repository, self.config, self.workshop, self.reuse = repository, config, workshop, reuse
        self._trees = asyncio.Semaphore(jobs)
        self._numbers = count()
        self._outcomes: dict[tuple[str, Tool], Outcomes] = {}
        self._preloads: asyncio.Task[None] | None = None
        harness = [
            (path, _content(repository.root / path)) for path in trees.matching(repository, config.harness)
        ]
        environment = workshop.build_environment | {"CMAKE_BUILD_PARALLEL_LEVEL": ""}
        fingerprint = workshop.toolchain.fingerprint(environment)
        self._cache = Cache(config.build, harness, environment, fingerprint, len(str(workshop.scratch)))

    def narrow(self, names: Collection[str]) -> None:
        """From now on, measure only these benchmarks."""
        self.config = self.config.having(b for b in self.config.benchmarks if b.name in names)

    async def measure(self, commits: Sequence[str]) -> list[Outcomes]:
        """Each benchmark is counted by one tool throughout, since the two differ a little."""
        benchmarks = self.config.benchmarks
        series = await asyncio.gather(
            *(self._commit(commit, benchmarks, Tool.CACHEGRIND) for commit in commits)
        )

        def counted_by(outcomes: Outcomes, tool: Tool) -> set[str]:
            return {
                name
                for name, found in outcomes.items()
                if isinstance(found, Measurement) and found.tool == tool
            }

        need_callgrind = {name for outcomes in series for name in counted_by(outcomes, Tool.CALLGRIND)}
        odd = [
            [b for b in benchmarks if b.name in need_callgrind & counted_by(o, Tool.CACHEGRIND)]
            for o in series
        ]
        again = await asyncio.gather(
            *(self._commit(c, some, Tool.CALLGRIND) for c, some in zip(commits, odd, strict=True))
        )
        return [first | second for first, second in zip(series, again, strict=True)]

    async def _commit(self, commit: str, benchmarks: list[Benchmark], tool: Tool) -> Outcomes:
        outcomes = self._outcomes.setdefault((commit, tool), {})
        for benchmark in benchmarks if self.reuse else ():
            if benchmark.name not in outcomes and (kept := self._cache.get(commit, benchmark.work(), tool)):
                outcomes[benchmark.name] = kept
        if missing := [benchmark for benchmark in benchmarks if benchmark.name not in outcomes]:
            async with self._trees:
                # As long as "base" and "head", so that the counts are those of `cgci compare`.
                side = Side(commit[:10], self.workshop.scratch / f"{next(self._numbers) % 0x10000:04x}")
                try:
                    await self._build(commit, side)
                    found = await asyncio.gather(
                        *(self._run(commit, side, benchmark, tool) for benchmark in missing)
                    )
                except CgciError as error:  # never cached: the network or a missing package may be to blame
                    found = [error] * len(missing)
                await asyncio.to_thread(shutil.rmtree, side.tree, ignore_errors=True)
            outcomes |= zip((benchmark.name for benchmark in missing), found, strict=True)
        return {benchmark.name: outcomes[benchmark.name] for benchmark in benchmarks}

    async def _build(self, commit: str, side: Side) -> None:
        self._preloads = self._preloads or asyncio.create_task(self.workshop.compile_preloads())
        tree = trees.check_out(self.repository, commit, side.tree)
        trees.share_files(self.config.harness, self.repository, tree)
        await self.workshop.build(side, self.config)
        await self._preloads

    async def _run(
        self, commit: str, side: Side, benchmark: Benchmark, tool: Tool
    ) -> Measurement | CgciError:
        try:
            (run,) = await first_runs(
                [Runner(self.workshop, benchmark, self.config.file_stem(benchmark), side)], tool
            )
        except (SideError, CgciError) as failure:
            error = failure.cause if isinstance(failure, SideError) else failure
            return CgciError(f"`{benchmark.name}` at {side.name}: {error.problem}", error.remedy, error.log)
        measurement = Measurement.of(run, side.tree)
        self._cache.put(measurement, commit, benchmark.work(), tool)
        return measurement


@contextmanager
def surveying(
    request: Request, benchmark: str | None, watcher: Watcher, *, reuse: bool = True
) -> Iterator[Surveyor]:
    repository = Repository.around(request.folder)
    config = request.config(repository).only(benchmark)
    with (
        tempfile.TemporaryDirectory(prefix="cgci-logs-") as logs,
        workshop_for(repository, config, request.jobs, watcher, Path(logs)) as workshop,
    ):
        yield Surveyor(repository, config, workshop, request.jobs, reuse)


@dataclass(frozen=True)
class Log:
    commits: list[str]
    outcomes: list[Outcomes]

    @property
    def gaps(self) -> list[CgciError]:
        errors = (
            found for outcomes in self.outcomes for found in outcomes.values() if isinstance(found, CgciError)
        )
        return list(dict.fromkeys(errors))

    def by_benchmark(self) -> dict[str | None, list[Column]]:
        return {name: self._columns([name]) for name in self._measured()}

    def joined(self) -> list[Column]:
        """Every benchmark in one table. A commit that lacks any of them has no total, and is a gap."""
        return self._columns(self._measured())

    def _measured(self) -> list[str]:
        names = [
            name for name in self.outcomes[0] if any(isinstance(o[name], Measurement) for o in self.outcomes)
        ]
        if not names:
            raise CgciError("No commit could be measured.", "See the reasons above.")
        return sorted(names)

    def _columns(self, names: list[str]) -> list[Column]:
        columns = []
        for commit, outcomes in zip(self.commits, self.outcomes, strict=True):
            found = {name: one for name in names if isinstance(one := outcomes[name], Measurement)}
            profile = Profile([])
            for name, measurement in found.items():
                profile.absorb(measurement.profile(f"{name}: " if len(names) > 1 else ""))
            columns.append(Column(commit[:10], profile if len(found) == len(names) else None))
        return columns


def log(
    request: Request, revisions: Sequence[str], benchmark: str | None, watcher: Watcher, *, reuse: bool
) -> Log:
    with surveying(request, benchmark, watcher, reuse=reuse) as surveyor:
        commits = [commit for revision in revisions for commit in surveyor.repository.commits_in(revision)]
        if not commits:
            raise UsageError(f"There is no commit in {' '.join(revisions)}.", "Write a range as OLD..NEW.")
        distinct = list(dict.fromkeys(commits))
        outcomes = dict(zip(distinct, asyncio.run(surveyor.measure(distinct)), strict=True))
        return Log(commits, [outcomes[commit] for commit in commits])


def _content(file: Path) -> str:
    if not file.is_file():
        return ""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
