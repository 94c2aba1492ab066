"""Look up pull requests."""

from cgci.github.api import Api
from cgci.github.event import PullRequest, TriggeringRun


def get_pull_request(api: Api, number: int) -> PullRequest:
    """Return a pull request's current state, which may be newer than an event's copy."""
    return api.call("GET", f"{api.repository_url}/pulls/{number}", PullRequest)


def find_for_run(api: Api, run: TriggeringRun) -> list[PullRequest]:
    """Return the open pull requests whose head is still the run's. The event's own list is empty for a fork.

    One branch can have several, to different targets. If any have the run's title, only they are returned.
    """
    source = run.head_repository
    if not source or not source.owner or not run.head_branch:
        return []
    head = f"{source.owner.login}:{run.head_branch}"
    listed = api.items(f"{api.repository_url}/pulls", list[PullRequest], state="open", head=head)
    run_head = (source.id, run.head_branch, run.head_sha)
    matching = [
        pull
        for pull in listed
        if pull.head.repo and (pull.head.repo.id, pull.head.ref, pull.head.sha) == run_head
    ]
    return [pull for pull in matching if pull.title == run.display_title] or matching
