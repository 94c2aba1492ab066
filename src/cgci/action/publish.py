"""The publish step, which comes last.

It has the token, so it treats the result as untrusted data and renders the report afresh.
"""

from cgci.action import history, reporting
from cgci.action.inputs import ActionInputs
from cgci.action.job_folder import FetchOutcome, JobFolder
from cgci.errors import CgciError
from cgci.github import runner
from cgci.github.api import Api, Denied
from cgci.github.comment import CommentMarker, StickyComment
from cgci.github.event import CurrentRun
from cgci.model.result import Result, Verdict
from cgci.report.comparison.annotations import annotations


def publish(job: JobFolder, run: CurrentRun, *, token: str, artefact_url: str) -> bool:
    """Set the action's outputs, report the result, and return whether the job succeeds."""
    inputs = job.inputs()
    try:
        result = job.result()
    except CgciError as error:
        result = Result.stopped_by(error)
    runner.set_outputs({"verdict": result.verdict, "folder": str(job.output)})
    if job.has_fetch_outcome:  # A job that merges has none, and the shards have annotated their own lines.
        _annotate_lines(result, job.fetch_outcome())
    failures = _reasons_to_fail(result, inputs)
    if not artefact_url and inputs.shard:
        failures.append("The artefact was not uploaded, so this shard cannot be merged. Re-run the job.")
    elif not artefact_url:
        runner.annotate("warning", "The artefact was not uploaded. The `folder` output names its files.")
    for failure in failures:
        runner.annotate("error", failure)

    if not inputs.shard:
        _report_and_record(result, run, inputs, token=token, artefact_url=artefact_url)
    elif failures:
        report = reporting.render(result, run, name=inputs.name, artefact_url=artefact_url, trends={})
        runner.add_summary(report)
    return not failures


def _annotate_lines(result: Result, fetched: FetchOutcome) -> None:
    for annotation in annotations(result):
        line = fetched.line_in_diff(annotation.file, annotation.line)
        runner.annotate(
            annotation.level, annotation.message, file=annotation.file, line=line, title=annotation.title
        )


def _report_and_record(
    result: Result, run: CurrentRun, inputs: ActionInputs, *, token: str, artefact_url: str
) -> None:
    """Write the job summary, and then the comment and the history record where they are wanted."""
    pull = None if run.is_privileged else run.payload.pull_request
    trends = {}
    if inputs.history and pull:
        trends = history.read_trends(result, run, name=inputs.name, token=token)
    report = reporting.render(result, run, name=inputs.name, artefact_url=artefact_url, trends=trends)
    runner.add_summary(report)
    if inputs.comment and pull:
        api = Api(run.api_url, run.repository, token)
        marker = CommentMarker(inputs.name, run.id, pull.head.sha)
        _post_if_allowed(StickyComment(api, pull.number, marker), report)
    if inputs.history and run.is_push_to_default_branch:
        history.record(result, run, name=inputs.name, token=token)


def _post_if_allowed(sticky: StickyComment, report: str) -> None:
    try:
        reporting.post(sticky, report)
    except Denied as error:
        runner.annotate(
            "warning",
            "There is no comment, because the token may not write one; the report is in the job summary. "
            "The workflow needs `pull-requests: write`. A fork's pull request never gets that, and needs "
            "the second workflow in cgci's docs/forks.md.\n"
            f"{error.problem}",
        )


def _reasons_to_fail(result: Result, inputs: ActionInputs) -> list[str]:
    """Return a message for each thing in the result that fails the job."""
    if inputs.shard and result.is_idle:
        return []
    if result.error is not None or not result.benchmarks:
        return [result.error or "No benchmark was measured."]
    reasons = [f"{failed.name} failed: {failed.error}" for failed in result.having(Verdict.FAILED)]
    if inputs.fail_on_regression:
        for benchmark in result.having(Verdict.REGRESSION, Verdict.NOT_COMPARED):
            reasons.append(f"{benchmark.name}: {benchmark.verdict}, and `fail-on-regression` is on.")
    return reasons
