"""`cgci history record`: measure commits, and add their records to the history."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cgci.config import TOOLCHAIN_VARIABLES, Benchmark
from cgci.errors import CgciError
from cgci.git.repository import Repository
from cgci.history import branch, checkout, records
from cgci.history.model import Breakdown, Breakdowns, Record, RecordedBenchmark
from cgci.history.remote import Address
from cgci.measure.cache.store import content_digest
from cgci.measure.measurement import Measurement
from cgci.model.events import INSTRUCTIONS
from cgci.model.result import Revision
from cgci.pipeline.commits.measurer import (
    CommitMeasurer,
    CommitResults,
    commits_named,
    gaps_in,
    open_measurer,
)
from cgci.pipeline.request import Request
from cgci.pipeline.session import run_to_completion
from cgci.process.scheduler import Watcher

_DEFINITION_LENGTH, _DEPENDENCY_LENGTH = 16, 8  # In hexadecimal digits.


@dataclass(frozen=True)
class Backfill:
    """What `record` did."""

    measured: int  # Commits.
    added: int  # Records. The other commits had theirs already.
    gaps: list[CgciError]


def record(request: Request, revisions: Sequence[str], suite: str, watcher: Watcher) -> Backfill:
    """Measure the commits, and append their records to the checkout's own history branch."""
    with open_measurer(request, watcher) as measurer:
        commits = list(dict.fromkeys(commits_named(measurer.repository, revisions)))
        attempts = run_to_completion(_measure_with_parents(measurer, commits))
        new_records = _records(measurer, attempts, suite)
    with branch.open_history(
        checkout.local_address(measurer.repository), example_commit=commits[0]
    ) as history:
        return Backfill(len(new_records), history.append(new_records), gaps_in(list(attempts.values())))


def push(repository: Repository, remote: Address) -> int:
    """Add to the remote's history the checkout's records that it lacks, and return how many."""
    head = repository.resolve("HEAD")
    with (
        branch.open_history(checkout.local_address(repository), example_commit=head) as local,
        branch.open_history(remote, example_commit=head) as shared,
    ):
        return shared.absorb(local)


async def _measure_with_parents(measurer: CommitMeasurer, commits: list[str]) -> dict[str, CommitResults]:
    """Return each commit's attempts. One with a failed process or an error is checked against its parent.

    Only a neighbour can show that the process gave up, and a record is kept for good.
    """
    attempts = await measurer.measure(commits)
    with_parents = []
    for commit, of_commit in zip(commits, attempts, strict=True):
        has_failures = any(
            isinstance(one, Measurement) and (one.failed_processes or one.complaints)
            for one in of_commit.values()
        )
        if has_failures and (parent := measurer.repository.find(f"{commit}^")):
            with_parents.append(parent)
        with_parents.append(commit)
    with_parents = list(dict.fromkeys(with_parents))
    if with_parents != commits:
        attempts = await measurer.measure(with_parents)
    by_commit = dict(zip(with_parents, attempts, strict=True))
    return {commit: by_commit[commit] for commit in commits}


def _records(
    measurer: CommitMeasurer, attempts: dict[str, CommitResults], suite: str
) -> list[tuple[Record, Breakdowns]]:
    environment, build_definition = measurer.session.toolchain.facts, _build_definition(measurer)
    dependency = cache(_dependency)
    new_records = []
    for commit, of_commit in attempts.items():
        benchmarks = {
            name: _recorded(attempt, measurer.config.declaring(name), build_definition)
            for name, attempt in of_commit.items()
            if isinstance(attempt, Measurement)
        }
        if benchmarks:
            new_record, breakdowns = records.from_commit(
                Revision(commit=commit), environment, benchmarks, suite=suite
            )
            paths = {
                p for one in of_commit.values() if isinstance(one, Measurement) for p in one.dependencies
            }
            new_record.dependencies = dict(sorted(map(dependency, paths)))
            new_records.append((new_record, breakdowns))
    return new_records


def _dependency(path: str) -> tuple[str, str]:
    """Return short digests of a file's path and content. Unlike a stamp, they suit any machine."""
    content = ""
    with suppress(OSError):
        content = content_digest(Path(path))
    return branch.digest(path)[:_DEPENDENCY_LENGTH], content[:_DEPENDENCY_LENGTH]


def _build_definition(measurer: CommitMeasurer) -> str:
    """Return a digest of what bears on every count.

    Unlike the cache's key, it is the same on any like machine.
    """
    environment, toolchain = measurer.session.build_environment, measurer.session.toolchain
    # A proxy changes no code. It may also hold a password, as may `pass-env`, and a digest is published.
    flags = {name: environment.get(name) for name in TOOLCHAIN_VARIABLES if "proxy" not in name.lower()}
    return branch.digest([measurer.config.build, measurer.harness, flags, toolchain.fingerprint(environment)])


def _recorded(
    measurement: Measurement, benchmark: Benchmark, build_definition: str
) -> tuple[RecordedBenchmark, Breakdown]:
    """Return what history keeps of a measurement. It shows a change only between equal definitions."""
    method = measurement.plan.method
    how_it_ran = [
        method.tool,
        method.counts_whole_batch,
        method.clock_use,
        method.slows_timers,
        measurement.iterations,
    ]
    # Commits that are recorded apart are never checked against each other. If one of them has more failed
    # processes or errors, this makes that a break, and never an improvement.
    failures = [measurement.failed_processes, len(measurement.complaints)]
    definition = branch.digest([build_definition, benchmark.work(), how_it_ran, failures])
    column = measurement.events.index(INSTRUCTIONS)
    return (
        RecordedBenchmark(totals=measurement.totals, definition=definition[:_DEFINITION_LENGTH]),
        records.breakdown((function.name, costs[column]) for function, costs in measurement.self_costs),
    )
