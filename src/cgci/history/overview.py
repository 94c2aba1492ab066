"""Read a checkout's history and its remote's as one."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack

from cgci.git.repository import Repository
from cgci.history import branch, checkout, trends
from cgci.history.branch import Branch
from cgci.history.model import Commit, Move, Overview, Record, Trend
from cgci.history.remote import Address, first_parents

_MOST_MOVES = 5


def read(
    repository: Repository, remote: Address | None, revision: str | None, last: int | None, *, moves: bool
) -> Overview:
    """Up to `revision`, or else along HEAD or the remote's default branch, whichever has more records."""
    tip = repository.resolve(revision or "HEAD")
    with ExitStack() as stack:
        addresses = filter(None, [checkout.own(repository), remote])
        histories = [stack.enter_context(branch.opened(address, like=tip)) for address in addresses]
        recorded = {commit for history in histories for commit in history.commits()}
        lines = [first_parents(repository, tip)]
        # The checkout may be stale or shallow.
        if remote and not revision and not recorded <= {commit.id for commit in lines[0]}:
            shared = histories[-1].remote
            lines += [shared.line(default)] if (default := shared.tip("HEAD")) else []
        line = max(lines, key=lambda commits: sum(commit.id in recorded for commit in commits))
        known = [commit for commit in line if commit.id in recorded]
        shown = known[-last:] if last else known
        # The first one shown has its change from the one before.
        found = trends.series(line, _records(histories, known[-last - 1 :] if last else known))
        found = trends.among(found, {commit.id for commit in shown})
        explained = dict(_moves(histories, found)) if moves else {}
    return Overview(shown, found, explained, len(recorded) - len(known))


def _records(histories: list[Branch], commits: list[Commit]) -> list[Record]:
    """Where both have a record, the remote's is the one that everybody sees."""
    return list({branch.key_of(r): r for history in histories for r in history.records(commits)}.values())


def _moves(
    histories: list[Branch], found: Mapping[tuple[str, str], Trend]
) -> Iterator[tuple[tuple[str, str, str], list[Move]]]:
    steps = [(*key, step) for key, trend in found.items() for step in trend.steps if step.change]
    records = {id(r): r for *_, step in steps for r in (step.record, step.against) if r}
    stored = {key: one for history in histories for key, one in history.breakdowns(records.values()).items()}
    tables = {at: stored[key].benchmarks for at, r in records.items() if (key := branch.key_of(r)) in stored}
    for suite, name, step in steps:
        after, before = (tables.get(id(record), {}).get(name) for record in (step.record, step.against))
        if after and (before or not step.against):
            yield (suite, name, step.commit.id), trends.moves(after, before)[:_MOST_MOVES]
