"""The step of comment/action.yml, which writes the comments that a run's read-only token could not.

It has a write token, and a stranger made the artefacts. They supply numbers and names, and nothing more.
"""

from dataclasses import dataclass, field

from pydantic import ValidationError

from cgci.action import artefact_names, history, reporting
from cgci.action.artefact_names import LABEL_FILE
from cgci.action.inputs import ActionInputs, ArtefactLabel
from cgci.errors import CgciError, UsageError
from cgci.github import artefacts, pulls, runner
from cgci.github.api import Api, Denied
from cgci.github.artefacts import Artefact, ArtefactZip
from cgci.github.comment import CommentMarker, StickyComment, jobs_that_commented
from cgci.github.event import CurrentRun, PullRequest, TriggeringRun
from cgci.model.result import Result, Revision
from cgci.pipeline.output import LARGEST_RESULT, RESULT

MAX_COMMENTS = 20  # A pull request chooses how many artefacts there are.
_MAX_LABEL_BYTES = 4096  # A real label holds only a short name and a flag.


def comment(run: CurrentRun, inputs: ActionInputs, token: str) -> bool:
    """Write the comments for the run that triggered this one, and return whether the job succeeds.

    The verdicts play no part in that: it is the triggering run that succeeds or fails on them.
    """
    triggering_run = run.payload.workflow_run
    if run.event != "workflow_run" or not triggering_run:
        raise UsageError(
            f"The comment action has no run to report on in a `{run.event}` event.",
            "Give it a workflow of its own, with `on: workflow_run`.",
        )
    if triggering_run.event != "pull_request":
        print("The run was not for a pull request, so there is nothing to do.")
        return True
    api = Api(run.api_url, run.repository, token)
    try:
        match pulls.find_for_run(api, triggering_run):
            case [pull]:
                commenter = ForkCommenter(
                    api=api,
                    run=run,
                    triggering_run=triggering_run,
                    pull=pull,
                    token=token,
                    with_trends=inputs.history,
                )
                return commenter.write_comments()
            case []:
                runner.annotate("notice", "There is no comment: the pull request has moved on, or is closed.")
                return True
            case _:
                raise CgciError(
                    "Several open pull requests have this branch, and the run's title does not pick one.",
                    "Give them different titles, and push again.",
                )
    except Denied as error:
        raise CgciError(
            error.problem, "The workflow needs `actions: read` and `pull-requests: write`."
        ) from None


@dataclass(frozen=True, kw_only=True)
class ForkCommenter:
    """Turns each artefact of the triggering run into a comment on its pull request."""

    api: Api
    run: CurrentRun
    triggering_run: TriggeringRun
    pull: PullRequest
    token: str = field(repr=False)
    with_trends: bool

    def write_comments(self) -> bool:
        """Write the comments that are not there yet, and return False if any artefact was refused."""
        listed = artefacts.list_for_run(self.api, self.triggering_run.id)
        ours = [artefact for artefact in listed if artefact_names.is_for_a_job(artefact.name)]
        if not ours:
            runner.annotate(
                "warning", "There is no comment, because the run left no artefact of cgci's. See its log."
            )
            return True
        pending = self._without_comment(ours)
        if len(ours) > MAX_COMMENTS and pending:
            raise CgciError(
                f"The run has {len(ours)} artefacts of cgci's, and at most {MAX_COMMENTS} get a comment.",
                "Use fewer names. Shards of one name share a comment.",
            )
        print(f"{len(ours) - len(pending)} of the run's {len(ours)} comments are there already.")
        # Every artefact is tried, so that a bad one does not hold up the others.
        accepted = [self._write_comment(artefact) for artefact in pending]
        return all(accepted)

    def _without_comment(self, candidates: list[Artefact]) -> list[Artefact]:
        """Return the artefacts whose job has no comment from the triggering run's latest attempt."""
        jobs = jobs_that_commented(
            self.api,
            self.pull.number,
            run_id=self.triggering_run.id,
            since=self.triggering_run.run_started_at,
        )
        commented = {artefact_names.for_job(name) for name in jobs}
        return [artefact for artefact in candidates if artefact.name not in commented]

    def _write_comment(self, artefact: Artefact) -> bool:
        """Write the comment that an artefact asks for, if any. Return False if the artefact is refused."""
        try:
            archive = artefacts.download(self.api, artefact)
            label = _read_label(archive, artefact)
            if not label or not label.comment:
                runner.annotate("notice", f"The artefact `{artefact.name}` asks for no comment.")
                return True
            result = self._read_result(archive)
        except Denied:
            raise  # The fault is in the workflow's permissions, and not in this artefact.
        except CgciError as error:
            runner.annotate("error", f"The artefact `{artefact.name}` was refused. {error}")
            return False
        trends = {}
        if self.with_trends:
            trends = history.read_trends(result, self.run, name=label.name, token=self.token)
        url = self.run.artefact_url(self.triggering_run.id, artefact.id)
        marker = CommentMarker(label.name, self.triggering_run.id, self.triggering_run.head_sha)
        report = reporting.render(result, self.run, name=label.name, artefact_url=url, trends=trends)
        reporting.post(StickyComment(self.api, self.pull.number, marker), report)
        return True

    def _read_result(self, archive: ArtefactZip) -> Result:
        """Return the artefact's result, with a head commit that is known to be this pull request's."""
        data = archive.read(RESULT, LARGEST_RESULT)
        if data is None:
            raise CgciError(f"It has no {RESULT}.", "See the log of the run that measured.")
        result = Result.from_json(data)
        # Links lead to this commit, and the reader is told to build it. GitHub serves any fork's commits.
        if result.head and result.head.commit != self.pull.merge_commit_sha:
            result.head = Revision(commit=self.triggering_run.head_sha)
        return result


def _read_label(archive: ArtefactZip, artefact: Artefact) -> ArtefactLabel | None:
    """Return the artefact's label, or None for another step's artefact that only has a name like ours."""
    data = archive.read(LABEL_FILE, _MAX_LABEL_BYTES)
    if data is None:
        return None
    remedy = "Use the same release of cgci in both workflows."
    try:
        label = ArtefactLabel.model_validate_json(data)
    except ValidationError:
        raise CgciError(f"Its {LABEL_FILE} is not valid.", remedy) from None
    if artefact_names.for_job(label.name) != artefact.name:
        raise CgciError(f"Its {LABEL_FILE} is another job's.", remedy)
    return label
