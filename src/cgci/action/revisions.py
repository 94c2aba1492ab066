"""Choose the two commits that an event compares."""

from collections.abc import Iterator

from cgci.errors import CgciError
from cgci.git.staging import FetchError, StagingRepository
from cgci.github import runner
from cgci.github.event import CurrentRun, PullRequest
from cgci.model.sides import Sides


def choose(run: CurrentRun, stage: StagingRepository) -> Sides[str]:
    """Return the commits of base and head, after fetching their history into `stage`."""
    if pull := run.payload.pull_request:
        return _choose_for_pull_request(pull, run.sha, stage)
    if group := run.payload.merge_group:
        stage.add_history(group.head_sha)
        stage.add_history(group.base_sha)
        return Sides(base=group.base_sha, head=group.head_sha)
    stage.add_history(run.sha)
    head = stage.local.resolve(run.sha)  # A pushed tag may be an object of its own.
    for base in _candidate_bases(run, head, stage):
        if base and base != head:
            return Sides(base=base, head=head)
    runner.annotate("notice", "This is the repository's first commit, so it is compared with itself.")
    return Sides(base=head, head=head)


def _choose_for_pull_request(pull: PullRequest, test_merge: str, stage: StagingRepository) -> Sides[str]:
    """Return GitHub's test merge and its first parent, or else the pull request's head and its merge base.

    Base is never simply `base.sha`, which can be stale and would blame the pull request for others' commits.
    """
    head = pull.head.sha
    if _try_fetch_history(test_merge, stage):
        parents = stage.parents(test_merge)
        if parents[1:] == [head]:
            return Sides(base=parents[0], head=test_merge)
    stage.add_history(head)
    base = _merge_base(stage.add_branch(pull.base.ref), head, stage)
    if base in (None, head):  # The target branch is gone, or has since merged this pull request.
        stage.add_history(pull.base.sha)
        base = _merge_base(pull.base.sha, head, stage)
    if base is None:
        raise CgciError(f"The pull request shares no history with {pull.base.ref}.", "Rebase it.")
    return Sides(base=base, head=head)


def _candidate_bases(run: CurrentRun, head: str, stage: StagingRepository) -> Iterator[str | None]:
    """Yield the possible bases for a push or a manual run, best first. Each is fetched only if needed."""
    before = run.payload.before or ""
    had_previous_commit = bool(before.strip("0"))  # For a new branch, `before` is all zeros.
    last_shared = None
    if had_previous_commit and _try_fetch_history(before, stage):
        last_shared = _merge_base(before, head, stage)
    if last_shared == before:  # This is an ordinary push, of any number of commits.
        yield before
    if default_branch := run.payload.repository.default_branch:
        yield _merge_base(stage.add_branch(default_branch), head, stage)
    yield last_shared
    yield from stage.parents(head)


def _merge_base(other: str | None, head: str, stage: StagingRepository) -> str | None:
    return stage.local.try_git("merge-base", other, head) if other else None


def _try_fetch_history(commit: str, stage: StagingRepository) -> bool:
    """Fetch a commit's history, and return whether that worked.

    The server may have dropped an old test merge, or a commit that a forced push replaced.
    """
    try:
        stage.add_history(commit)
    except FetchError:
        return False
    return True
