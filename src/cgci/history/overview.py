"""Read a checkout's history and its remote's as one."""

from collections.abc import Mapping
from contextlib import ExitStack

from cgci.git.repository import Repository
from cgci.history import branch, checkout, series
from cgci.history.branch import HistoryBranch, record_key
from cgci.history.breakdowns import function_changes
from cgci.history.model import (
    Breakdown,
    Breakdowns,
    Commit,
    Overview,
    Record,
    SelfCostChange,
    Trend,
    TrendKey,
)
from cgci.history.remote import Address, Remote, first_parents

_MAX_FUNCTIONS_PER_POINT = 5


def read(
    repository: Repository, remote: Address | None, revision: str | None, last: int | None, *, moves: bool
) -> Overview:
    """Return the series of the `last` recorded commits, or of all, among the first parents of `revision`.

    Without a revision, follow HEAD or the remote's default branch, whichever has more records.
    `moves` also fetches which functions changed at each point.
    """
    tip = repository.resolve(revision or "HEAD")
    with ExitStack() as stack:
        histories = [
            stack.enter_context(branch.open_history(checkout.local_address(repository), example_commit=tip))
        ]
        if remote:
            histories.append(stack.enter_context(branch.open_history(remote, example_commit=tip)))
        recorded_ids = {commit for history in histories for commit in history.recorded_commits()}
        commits = first_parents(repository, tip)
        if remote and not revision:
            commits = _or_default_branch(commits, histories[-1].remote, recorded_ids)
        recorded = [commit for commit in commits if commit.id in recorded_ids]
        shown = recorded[-last:] if last else recorded
        # The first commit shown needs the one before it for its change.
        needed = recorded[-last - 1 :] if last else recorded
        trends = series.build_trends(commits, _merged_records(histories, needed))
        trends = series.restrict_to(trends, {commit.id for commit in shown})
        return Overview(
            commits=shown,
            trends=trends,
            function_changes=_function_changes(histories, trends) if moves else {},
            commits_left_out=len(recorded_ids) - len(recorded),
        )


def _or_default_branch(commits: list[Commit], remote: Remote, recorded_ids: set[str]) -> list[Commit]:
    """Return `commits`, or the first parents of the remote's default branch if more of those are recorded.

    The checkout may be stale or shallow.
    """

    def count_recorded(candidates: list[Commit]) -> int:
        return sum(commit.id in recorded_ids for commit in candidates)

    if count_recorded(commits) == len(recorded_ids):
        return commits
    default_tip = remote.tip("HEAD")
    if default_tip is None:
        return commits
    return max(commits, remote.first_parents(default_tip), key=count_recorded)


def _merged_records(histories: list[HistoryBranch], commits: list[Commit]) -> list[Record]:
    """Return the commits' records. Where both histories have one, take the remote's, which everybody sees."""
    by_key = {record_key(record): record for history in histories for record in history.records(commits)}
    return list(by_key.values())


def _function_changes(
    histories: list[HistoryBranch], trends: Mapping[TrendKey, Trend]
) -> dict[tuple[TrendKey, str], list[SelfCostChange]]:
    """Return the functions that changed most at each point whose change is known, by series and commit id."""
    points = [(key, point) for key, trend in trends.items() for point in trend.points if point.change]
    # Every benchmark at a commit shares one record, which cannot be hashed and whose key is slow to make.
    records = {id(point.record): point.record for _, point in points}
    records |= {id(point.compared_with): point.compared_with for _, point in points if point.compared_with}
    stored: dict[str, Breakdowns] = {}
    for history in histories:
        stored |= history.breakdowns(records.values())
    by_identity = {identity: stored.get(record_key(record)) for identity, record in records.items()}

    def breakdown_in(record: Record | None, benchmark: str) -> Breakdown | None:
        breakdowns = by_identity.get(id(record))
        return breakdowns.benchmarks.get(benchmark) if breakdowns else None

    changes = {}
    for key, point in points:
        before = breakdown_in(point.compared_with, key.benchmark)
        after = breakdown_in(point.record, key.benchmark)
        if after and (before or not point.compared_with):
            largest = function_changes(before=before, after=after)[:_MAX_FUNCTIONS_PER_POINT]
            changes[key, point.commit.id] = largest
    return changes
