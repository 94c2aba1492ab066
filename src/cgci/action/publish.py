"""The step after measuring. It has the token, so it treats the result as data and renders it afresh."""

from cgci.action.inputs import Inputs
from cgci.action.job import Job
from cgci.errors import CgciError
from cgci.github import runner
from cgci.github.api import Api, Denied
from cgci.github.comment import Marker, StickyComment
from cgci.github.event import PullRequest, Run
from cgci.model.result import Result, Verdict
from cgci.report import markdown
from cgci.report.annotations import annotations
from cgci.report.document import Links


def publish(job: Job, run: Run, token: str, artefact_url: str) -> bool:
    """Whether the job passes."""
    inputs = job.inputs()
    try:
        result = job.result()
    except CgciError as error:
        result = Result.stopped_by(error)
    report = markdown.comment(result, Links(repository=run.repository_url, artefact=artefact_url or None))
    if inputs.name:
        report = f"`{inputs.name}`\n\n{report}"

    runner.add_summary(report)
    runner.set_outputs({"verdict": result.verdict, "folder": str(job.output)})
    for note in annotations(result):
        line = job.plan().line_in_diff(note.file, note.line)
        runner.annotate(note.level, note.message, file=note.file, line=line, title=note.title)
    if not artefact_url:
        runner.annotate("warning", "The artefact was not uploaded. The `folder` output names its files.")
    failures = _failures(result, inputs)
    for failure in failures:
        runner.annotate("error", failure)

    if inputs.comment and run.payload.pull_request and not run.privileged:
        _comment(Api(run.api_url, run.repository, token), run, run.payload.pull_request, inputs.name, report)
    return not failures


def _comment(api: Api, run: Run, pull: PullRequest, name: str, report: str) -> None:
    try:
        comment = StickyComment(api, pull.number, Marker(name, run.id, pull.head.sha)).write(report)
    except Denied as error:
        runner.annotate(
            "warning",
            "There is no comment, because the token may not write one; the report is in the job summary. "
            "The workflow needs `pull-requests: write`, which a fork's pull request never gets.\n"
            f"{error.problem}",
        )
        return
    if comment:
        runner.set_outputs({"comment-url": comment.html_url})
    else:
        runner.annotate("notice", "The comment is from a newer run, so it was left as it is.")


def _failures(result: Result, inputs: Inputs) -> list[str]:
    if result.error is not None or not result.benchmarks:
        return [result.error or "No benchmark was measured."]
    failures = [f"{failed.name} failed: {failed.error}" for failed in result.having(Verdict.FAILED)]
    if inputs.fail_on_regression:
        failures += (
            f"{benchmark.name}: {benchmark.verdict}, and `fail-on-regression` is on."
            for benchmark in result.having(Verdict.REGRESSION, Verdict.NOT_COMPARED)
        )
    return failures
