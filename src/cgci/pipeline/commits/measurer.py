"""Measure each of many commits once, building only those that the cache cannot answer for."""

import asyncio
import shutil
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from cgci.config import Benchmark, Config, is_under
from cgci.errors import CgciError, UsageError
from cgci.git import trees
from cgci.git.repository import Repository
from cgci.measure import build_inputs
from cgci.measure.benchmark_command import BenchmarkCommand
from cgci.measure.building import build
from cgci.measure.cache.store import CacheEntry
from cgci.measure.measurement import Measurement
from cgci.measure.plan import Method
from cgci.measure.runner import Runner
from cgci.measure.session import Session, Tree
from cgci.measure.suite.discovery import Suite, discover
from cgci.measure.suite.names import clashes
from cgci.pipeline.request import Request
from cgci.pipeline.session import harness_digests, origin_digest, session_for
from cgci.process.scheduler import Watcher
from cgci.verdict import measuring, validity
from cgci.verdict.measuring import FirstRun, Subject
from cgci.verdict.refusal import Refusal

_SHORT_ID_LENGTH = 10

# One commit's measurements by benchmark. An error is a gap, and says why.
CommitResults = dict[str, Measurement | CgciError]


class _StoredNames(CacheEntry):
    """What a declared benchmark expands to at one commit, as endings to its name."""

    suffixes: list[str]


@dataclass(frozen=True)
class _BuiltCommit:
    tree: Tree
    suite: Suite

    def expansion_of(self, declared: Benchmark) -> list[Benchmark]:
        """Return what a declared benchmark expands to, or raise the reason why that is unknown."""
        expansion = self.suite[declared.name]
        if isinstance(expansion, CgciError):
            raise expansion.prefixed(_place(declared.name, self.tree.name))
        return expansion


# Builds a commit when it is first called, and returns that build afterwards.
_BuildOnDemand = Callable[[], Awaitable[_BuiltCommit]]


class CommitMeasurer:
    """Gives each commit's measurements, by the same steps as `compare` takes for its first sample."""

    def __init__(self, repository: Repository, config: Config, session: Session, jobs: int) -> None:
        self.repository, self.config, self.session = repository, config, session
        self.harness = harness_digests(config, repository)
        self._room_for_trees = asyncio.Semaphore(jobs)
        self._log_numbers = count()
        self._wanted: Collection[str | None] = [None]
        # `bisect` asks about a commit many times. Unlike the cache, these also remember failures.
        self._known_names: dict[tuple[str, str], list[str] | Refusal] = {}
        self._known_attempts: dict[tuple[str, str, Method], Measurement | Refusal] = {}

    def narrow(self, names: Collection[str]) -> None:
        """From now on, measure only these benchmarks, with their variants and cases."""
        self._wanted = names
        chosen = {benchmark.name for name in names for benchmark in self.config.only(name).benchmarks}
        self.config = self.config.having(b for b in self.config.benchmarks if b.name in chosen)

    async def measure(self, commits: Sequence[str]) -> list[CommitResults]:
        """Return each commit's attempts. A benchmark is measured by one method at all of them."""
        methods: list[dict[str, Method]] = [{} for _ in commits]
        while True:
            rows = self._by_benchmark(
                commits, await asyncio.gather(*map(self._measure_commit, commits, methods))
            )
            repeats = {name: measuring.methods_to_repeat(row) for name, row in rows.items()}
            if not any(repeats.values()):
                break
            for name, repeat in repeats.items():
                for index, method in repeat.items():
                    methods[index][name] = method
        checked = {name: self._checked(name, commits, row) for name, row in rows.items()}
        return [{name: row[index] for name, row in checked.items()} for index in range(len(commits))]

    def _by_benchmark(
        self, commits: Sequence[str], by_commit: list[dict[str, Measurement | Refusal]]
    ) -> dict[str, list[Measurement | Refusal]]:
        """Return each benchmark's attempt at every commit."""
        all_names = dict.fromkeys(name for attempts in by_commit for name in attempts)
        measured = {
            name for attempts in by_commit for name, one in attempts.items() if isinstance(one, Measurement)
        }
        # A commit that did not build knows a program's name, and not those of its cases.
        has_cases = {self.config.declaring(name).name for name in measured} - measured
        names = [name for name in all_names if name not in has_cases]
        if not names:
            raise UsageError(
                "No commit has a benchmark of that name.", "Leave out `--benchmark` to see them."
            )
        return {
            name: [
                attempts.get(name) or _missing(name, commit, attempts.get(self.config.declaring(name).name))
                for commit, attempts in zip(commits, by_commit, strict=True)
            ]
            for name in names
        }

    def _checked(
        self, name: str, commits: Sequence[str], row: list[Measurement | Refusal]
    ) -> list[Measurement | CgciError]:
        """Return one benchmark's attempts once they are checked against each other, with each gap's error."""
        checked = validity.check_revisions(row, self.config.limits_for(self.config.declaring(name)))
        attempts: list[Measurement | CgciError] = []
        for commit, before, after in zip(commits, row, checked, strict=True):
            if isinstance(after, Measurement):
                attempts.append(after)
                continue
            refusal = after if after is before else _located(after, name, commit)
            assert refusal.error
            attempts.append(refusal.error)
        return attempts

    async def _measure_commit(
        self, commit: str, methods: Mapping[str, Method]
    ) -> dict[str, Measurement | Refusal]:
        """Return one commit's attempts.

        Its tree is built if one of them needs it, and is removed afterwards.
        """
        async with AsyncExitStack() as stack:
            building: asyncio.Task[_BuiltCommit] | None = None

            async def built() -> _BuiltCommit:
                nonlocal building
                building = building or asyncio.create_task(stack.enter_async_context(self._build(commit)))
                return await building

            benchmarks = self.config.benchmarks
            expansions = await asyncio.gather(*(self._names(commit, one, built) for one in benchmarks))
            shared_names = clashes(name for names in expansions if isinstance(names, list) for name in names)

            async def attempt_of(declared: Benchmark, name: str) -> Measurement | Refusal:
                if name in shared_names:
                    return _located(Refusal.of(shared_names[name]), name, commit)
                return await self._attempt(commit, declared, name, methods.get(name, Method()), built)

            async def measure_declared(
                declared: Benchmark, names: list[str] | Refusal
            ) -> dict[str, Measurement | Refusal]:
                if isinstance(names, Refusal):
                    return {declared.name: names}
                names = [name for name in names if any(is_under(name, wanted) for wanted in self._wanted)]
                attempts = await asyncio.gather(*(attempt_of(declared, name) for name in names))
                return dict(zip(names, attempts, strict=True))

            parts = await asyncio.gather(*map(measure_declared, benchmarks, expansions))
        return {name: attempt for part in parts for name, attempt in part.items()}

    async def _names(self, commit: str, declared: Benchmark, built: _BuildOnDemand) -> list[str] | Refusal:
        """Return the names of the benchmarks that a declared one expands to at a commit."""
        if (commit, declared.name) in self._known_names:
            return self._known_names[commit, declared.name]
        key = [origin_digest(commit, self.harness), declared.work()]
        names: list[str] | Refusal
        if stored := self.session.cache.get(_StoredNames, key):
            names = [declared.name + suffix for suffix in stored.suffixes]
        else:
            try:
                built_commit = await built()
                names = [benchmark.name for benchmark in built_commit.expansion_of(declared)]
                stored = _StoredNames(
                    suffixes=[name.removeprefix(declared.name) for name in names],
                    outside_files=build_inputs.stamps(self.session, built_commit.tree),
                )
                self.session.cache.put(key, stored)
            except CgciError as error:
                names = Refusal.of(error)
        self._known_names[commit, declared.name] = names
        return names

    async def _attempt(
        self, commit: str, declared: Benchmark, name: str, method: Method, built: _BuildOnDemand
    ) -> Measurement | Refusal:
        if (commit, name, method) not in self._known_attempts:
            origin, limits = origin_digest(commit, self.harness), self.config.limits_for(declared)
            subject = Subject(origin=origin, declared=declared, name=name, limits=limits)
            cached = measuring.cached_measurement(self.session.cache, subject, method)
            self._known_attempts[commit, name, method] = cached or await self._run(subject, method, built)
        return self._known_attempts[commit, name, method]

    async def _run(self, subject: Subject, method: Method, built: _BuildOnDemand) -> Measurement | Refusal:
        try:
            commit = await built()
            benchmark = next(
                (b for b in commit.expansion_of(subject.declared) if b.name == subject.name), None
            )
        except CgciError as error:
            return Refusal.of(error)
        if benchmark is None:  # The names in the cache are out of date.
            return _missing(subject.name, commit.tree.name, None)
        runner = Runner(BenchmarkCommand(self.session, commit.tree, benchmark, str(next(self._log_numbers))))
        first = await measuring.measure(subject, runner, method, use_cache=False)
        runner.remove_folders()
        return (
            first.measurement
            if isinstance(first, FirstRun)
            else _located(first, subject.name, commit.tree.name)
        )

    @asynccontextmanager
    async def _build(self, commit: str) -> AsyncIterator[_BuiltCommit]:
        async with self._room_for_trees:
            tree = self.session.new_tree(short_id(commit))
            try:
                checkout = trees.check_out(self.repository, commit, tree.root)
                trees.share_files(self.config.harness, self.repository, checkout)
                await asyncio.gather(build(self.session, tree, self.config), self.session.prepare())
                yield _BuiltCommit(tree, await discover(self.session, tree, self.config))
            finally:
                await asyncio.to_thread(shutil.rmtree, tree.root, ignore_errors=True)


@contextmanager
def open_measurer(request: Request, watcher: Watcher) -> Iterator[CommitMeasurer]:
    """Yield a measurer that uses the working tree's configuration and harness."""
    repository = Repository.containing(request.folder)
    config = request.config(repository).only(request.benchmark)
    with (
        tempfile.TemporaryDirectory(prefix="cgci-logs-") as logs,
        session_for(repository, config, request, watcher, Path(logs)) as session,
    ):
        measurer = CommitMeasurer(repository, config, session, request.jobs)
        if request.benchmark is not None:
            measurer.narrow([request.benchmark])
        yield measurer


def commits_named(repository: Repository, revisions: Sequence[str]) -> list[str]:
    """Return the commits of some revisions and ranges, in order. Having none is an error."""
    commits = [commit for revision in revisions for commit in repository.commits_in(revision)]
    if not commits:
        raise UsageError(f"There is no commit in {' '.join(revisions)}.", "Write a range as OLD..NEW.")
    return commits


def gaps_in(series: Sequence[CommitResults]) -> list[CgciError]:
    """Return the distinct errors of a series of commits."""
    return list(
        dict.fromkeys(one for attempts in series for one in attempts.values() if isinstance(one, CgciError))
    )


def short_id(commit: str) -> str:
    return commit[:_SHORT_ID_LENGTH]


def _place(name: str, commit: str) -> str:
    return f"`{name}` at {short_id(commit)}: "


def _located(refusal: Refusal, name: str, commit: str) -> Refusal:
    return replace(refusal, error=refusal.error and refusal.error.prefixed(_place(name, commit)))


def _missing(name: str, commit: str, programs_attempt: Measurement | Refusal | None) -> Refusal:
    """Return why a commit has no case of this name. If its whole program failed, that is why."""
    if isinstance(programs_attempt, Refusal):
        return programs_attempt
    remedy = "List the benchmark's source in `harness`, so that every commit uses the working tree's."
    return Refusal.of(CgciError(f"`{name}` is missing at {short_id(commit)}.", remedy))
