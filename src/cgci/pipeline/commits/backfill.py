"""cgci history record: measure commits one at a time, and keep their records."""

from collections.abc import Sequence
from dataclasses import dataclass

from cgci.config import TOOLCHAIN_VARIABLES, Benchmark
from cgci.errors import CgciError, UsageError
from cgci.git.repository import Repository
from cgci.history import branch, checkout, records
from cgci.history.model import EVENT, Breakdown, Breakdowns, Record, RecordedBenchmark
from cgci.history.remote import Address
from cgci.measure.measurements import Measurement
from cgci.model.result import Revision
from cgci.pipeline.commits.log import Log
from cgci.pipeline.commits.series import Surveyor, surveying
from cgci.pipeline.request import Request
from cgci.pipeline.session import finish, harness_digests
from cgci.process.scheduler import Watcher


@dataclass(frozen=True)
class Backfill:
    measured: int  # commits
    added: int  # records; the others were there already
    gaps: list[CgciError]


def record(request: Request, revisions: Sequence[str], suite: str, watcher: Watcher) -> Backfill:
    """On the checkout's own branch."""
    with surveying(request, watcher) as surveyor:
        repository = surveyor.repository
        commits = list(dict.fromkeys(c for revision in revisions for c in repository.commits_in(revision)))
        if not commits:
            raise UsageError(f"There is no commit in {' '.join(revisions)}.", "Write a range as OLD..NEW.")
        log = Log(commits, finish(surveyor.measure(commits)))
        made = _records(surveyor, log, suite)
    with branch.opened(checkout.own(repository), like=commits[0]) as own:
        return Backfill(len(made), own.append(made), log.gaps)


def push(repository: Repository, remote: Address) -> int:
    """Add to the remote's history the checkout's records that it lacks, and say how many."""
    like = repository.resolve("HEAD")
    with (
        branch.opened(checkout.own(repository), like=like) as own,
        branch.opened(remote, like=like) as shared,
    ):
        return shared.absorb(own)


def _records(surveyor: Surveyor, log: Log, suite: str) -> list[tuple[Record, Breakdowns]]:
    environment, setting = surveyor.workshop.toolchain.facts, _setting(surveyor)
    made = []
    for commit, outcomes in zip(log.commits, log.outcomes, strict=True):
        measured = {
            name: _reduced(found, surveyor.config.declaring(name), setting)
            for name, found in outcomes.items()
            if isinstance(found, Measurement)
        }
        if measured:
            made.append(records.of_commit(Revision(commit=commit), environment, measured, suite=suite))
    return made


def _setting(surveyor: Surveyor) -> str:
    """What bears on every count. Unlike the cache's key, it is the same on any like machine."""
    config, workshop, repository = surveyor.config, surveyor.workshop, surveyor.repository
    harness = harness_digests(config, repository)
    # A proxy changes no code. It may also hold a password, as may `pass-env`, and a digest is published.
    flags = {
        name: workshop.build_environment.get(name)
        for name in TOOLCHAIN_VARIABLES
        if "proxy" not in name.lower()
    }
    return branch.digest(
        [config.build, harness, flags, workshop.toolchain.fingerprint(workshop.build_environment)]
    )


def _reduced(
    measurement: Measurement, benchmark: Benchmark, setting: str
) -> tuple[RecordedBenchmark, Breakdown]:
    definition = branch.digest([setting, benchmark.work(), measurement.tool, measurement.iterations])[:16]
    column = measurement.events.index(EVENT)
    return (
        RecordedBenchmark(totals=measurement.profile().totals(), definition=definition),
        records.breakdown((name, costs[column]) for _, _, name, costs in measurement.functions),
    )
