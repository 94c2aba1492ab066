"""The step of comment/action.yml, which writes the comments that a run's read-only token could not.

It has a write token, and a stranger made the artefacts. They supply numbers and names, and nothing more.
"""

from dataclasses import dataclass, field

from pydantic import ValidationError

from cgci.action import artefacts as names
from cgci.action import history, reporting
from cgci.action.inputs import Inputs, Label
from cgci.errors import CgciError, UsageError
from cgci.github import artefacts, pulls, runner
from cgci.github.api import Api, Denied
from cgci.github.artefacts import Archive, Artefact
from cgci.github.comment import Marker, StickyComment, written_by
from cgci.github.event import PullRequest, Run, WorkflowRun
from cgci.model.result import Result, Revision
from cgci.pipeline.output import LARGEST_RESULT, RESULT

MOST_COMMENTS = 20  # a pull request chooses how many artefacts there are
_LARGEST_LABEL = 4096  # bytes


def comment(run: Run, inputs: Inputs, token: str) -> bool:
    """Whether the job passes. The verdicts are the first run's to pass or fail on."""
    first = run.payload.workflow_run
    if run.event != "workflow_run" or not first:
        raise UsageError(
            f"The comment action has no run to report on in a `{run.event}` event.",
            "Give it a workflow of its own, with `on: workflow_run`.",
        )
    if first.event != "pull_request":
        print("The run was not for a pull request, so there is nothing to do.")
        return True
    api = Api(run.api_url, run.repository, token)
    try:
        match pulls.measured_by(api, first):
            case [pull]:
                return _Courier(api, run, first, pull, token, inputs.history).deliver_all()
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


@dataclass(frozen=True)
class _Courier:
    api: Api
    run: Run
    first: WorkflowRun
    pull: PullRequest
    token: str = field(repr=False)
    with_trends: bool

    def deliver_all(self) -> bool:
        found = [a for a in artefacts.of_run(self.api, self.first.id) if names.is_for_a_job(a.name)]
        if not found:
            runner.annotate(
                "warning", "There is no comment, because the run left no artefact of cgci's. See its log."
            )
            return True
        done = written_by(self.api, self.pull.number, self.first.id, self.first.run_started_at)
        pending = [artefact for artefact in found if artefact.name not in map(names.for_job, done)]
        if len(found) > MOST_COMMENTS and pending:
            raise CgciError(
                f"The run has {len(found)} artefacts of cgci's, and at most {MOST_COMMENTS} get a comment.",
                "Use fewer names. Shards of one name share a comment.",
            )
        print(f"{len(found) - len(pending)} of the run's {len(found)} comments are there already.")
        return all(list(map(self._deliver, pending)))  # one bad artefact does not hold up the others

    def _deliver(self, artefact: Artefact) -> bool:
        try:
            archive = artefacts.download(self.api, artefact)
            label = _label(archive, artefact)
            if not label or not label.comment:
                runner.annotate("notice", f"The artefact `{artefact.name}` asks for no comment.")
                return True
            result = self._result(archive)
        except Denied:
            raise
        except CgciError as error:
            runner.annotate("error", f"The artefact `{artefact.name}` was refused. {error}")
            return False
        trends = history.trends(result, self.run, label.name, self.token) if self.with_trends else {}
        url = self.run.artefact_url(self.first.id, artefact.id)
        marker = Marker(label.name, self.first.id, self.first.head_sha)
        report = reporting.render(result, self.run, label.name, url, trends)
        reporting.post(StickyComment(self.api, self.pull.number, marker), report)
        return True

    def _result(self, archive: Archive) -> Result:
        data = archive.read(RESULT, LARGEST_RESULT)
        if data is None:
            raise CgciError(f"It has no {RESULT}.", "See the log of the run that measured.")
        result = Result.from_json(data)
        # Links lead to this commit, and the reader is told to build it. GitHub serves any fork's commits.
        if result.head and result.head.commit != self.pull.merge_commit_sha:
            result.head = Revision(commit=self.first.head_sha)
        return result


def _label(archive: Archive, artefact: Artefact) -> Label | None:
    """None for another step's artefact that only has a name like ours."""
    data = archive.read(names.LABEL, _LARGEST_LABEL)
    if data is None:
        return None
    remedy = "Use the same release of cgci in both workflows."
    try:
        label = Label.model_validate_json(data)
    except ValidationError:
        raise CgciError(f"Its {names.LABEL} is not valid.", remedy) from None
    if names.for_job(label.name) != artefact.name:
        raise CgciError(f"Its {names.LABEL} is another job's.", remedy)
    return label
