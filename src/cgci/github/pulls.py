"""Which pull request a finished run was for. The event's own list is empty for a fork."""

from cgci.github.api import Api
from cgci.github.event import PullRequest, WorkflowRun


def measured_by(api: Api, run: WorkflowRun) -> list[PullRequest]:
    """The open ones whose head is still the run's. One branch can have several, to different targets."""
    source = run.head_repository
    if not source or not source.owner or not run.head_branch:
        return []
    head = f"{source.owner.login}:{run.head_branch}"
    pulls = [
        pull
        for pull in api.items(f"{api.repository}/pulls", list[PullRequest], state="open", head=head)
        if pull.head.repo
        and (pull.head.repo.id, pull.head.ref, pull.head.sha) == (source.id, run.head_branch, run.head_sha)
    ]
    return [pull for pull in pulls if pull.title == run.display_title] or pulls
