"""Which two commits an event compares."""

from collections.abc import Iterator

from cgci.errors import CgciError
from cgci.git.staging import FetchError, Stage
from cgci.github import runner
from cgci.github.event import PullRequest, Run


def choose(run: Run, stage: Stage) -> tuple[str, str]:
    """Base and head, with their history staged."""
    if pull := run.payload.pull_request:
        return _pull_request(pull, run.sha, stage)
    if group := run.payload.merge_group:
        stage.add_history(group.head_sha)
        stage.add_history(group.base_sha)
        return group.base_sha, group.head_sha
    stage.add_history(run.sha)
    head = stage.local.resolve(run.sha)  # a pushed tag may be an object of its own
    if base := next((base for base in _bases(run, head, stage) if base and base != head), None):
        return base, head
    runner.annotate("notice", "This is the repository's first commit, so it is compared with itself.")
    return head, head


def _pull_request(pull: PullRequest, merge: str, stage: Stage) -> tuple[str, str]:
    """Never `base.sha` itself: it can be stale, and would blame the pull request for others' commits."""
    head = pull.head.sha
    if _is_available(merge, stage) and (parents := stage.parents(merge))[1:] == [head]:
        return parents[0], merge
    stage.add_history(head)
    base = _fork_point(stage.add_branch(pull.base.ref), head, stage)
    if base in (None, head):  # the branch is gone, or has since merged this pull request
        stage.add_history(pull.base.sha)
        base = _fork_point(pull.base.sha, head, stage)
    if base is None:
        raise CgciError(f"The pull request shares no history with {pull.base.ref}.", "Rebase it.")
    return base, head


def _bases(run: Run, head: str, stage: Stage) -> Iterator[str | None]:
    """Candidates for a push or a manual run, best first."""
    before = run.payload.before or ""
    known = bool(before.strip("0")) and _is_available(before, stage)
    last_shared = _fork_point(before, head, stage) if known else None
    if last_shared == before:  # an ordinary push, of any number of commits
        yield before
    if default_branch := run.payload.repository.default_branch:
        yield _fork_point(stage.add_branch(default_branch), head, stage)
    yield last_shared
    yield from stage.parents(head)


def _fork_point(other: str | None, head: str, stage: Stage) -> str | None:
    return other and stage.local.ask("merge-base", other, head)


def _is_available(commit: str, stage: Stage) -> bool:
    """The server may have dropped an old test merge, or a commit that a forced push replaced."""
    try:
        stage.add_history(commit)
    except FetchError:
        return False
    return True
