"""The last step. It has the token, so it treats the result as data and renders it afresh."""

from cgci.action import history, reporting
from cgci.action.inputs import Inputs
from cgci.action.job import Job
from cgci.errors import CgciError
from cgci.github import runner
from cgci.github.api import Api, Denied
from cgci.github.comment import Marker, StickyComment
from cgci.github.event import Run
from cgci.model.result import Result, Verdict
from cgci.report.comparison.annotations import annotations


def publish(job: Job, run: Run, token: str, artefact_url: str) -> bool:
    """Whether the job passes."""
    inputs = job.inputs()
    try:
        result = job.result()
    except CgciError as error:
        result = Result.stopped_by(error)
    runner.set_outputs({"verdict": result.verdict, "folder": str(job.output)})
    if job.has_plan:  # after a merge there is none, and the shards have marked their own lines
        for note in annotations(result):
            line = job.plan().line_in_diff(note.file, note.line)
            runner.annotate(note.level, note.message, file=note.file, line=line, title=note.title)
    failures = _failures(result, inputs)
    if not artefact_url and inputs.shard:
        failures.append("The artefact was not uploaded, so this shard cannot be merged. Re-run the job.")
    elif not artefact_url:
        runner.annotate("warning", "The artefact was not uploaded. The `folder` output names its files.")
    for failure in failures:
        runner.annotate("error", failure)

    if not inputs.shard:
        _report(result, run, inputs, token, artefact_url)
    elif failures:
        runner.add_summary(reporting.render(result, run, inputs.name, artefact_url, {}))
    return not failures


def _report(result: Result, run: Run, inputs: Inputs, token: str, artefact_url: str) -> None:
    pull = None if run.privileged else run.payload.pull_request
    trends = history.trends(result, run, inputs.name, token) if inputs.history and pull else {}
    report = reporting.render(result, run, inputs.name, artefact_url, trends)
    runner.add_summary(report)
    if inputs.comment and pull:
        api = Api(run.api_url, run.repository, token)
        _comment(StickyComment(api, pull.number, Marker(inputs.name, run.id, pull.head.sha)), report)
    if inputs.history and run.pushes_to_default_branch:
        history.record(result, run, inputs.name, token)


def _comment(sticky: StickyComment, report: str) -> None:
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


def _failures(result: Result, inputs: Inputs) -> list[str]:
    if inputs.shard and result.is_idle:
        return []
    if result.error is not None or not result.benchmarks:
        return [result.error or "No benchmark was measured."]
    failures = [f"{failed.name} failed: {failed.error}" for failed in result.having(Verdict.FAILED)]
    if inputs.fail_on_regression:
        failures += (
            f"{benchmark.name}: {benchmark.verdict}, and `fail-on-regression` is on."
            for benchmark in result.having(Verdict.REGRESSION, Verdict.NOT_COMPARED)
        )
    return failures
