"""Render and post the report, so that it comes out the same whichever workflow writes it."""

from collections.abc import Mapping

from cgci.github import runner
from cgci.github.comment import StickyComment
from cgci.github.event import CurrentRun
from cgci.history.model import Trend
from cgci.model.result import Result
from cgci.report.comparison.comment import render_comment
from cgci.report.document import Links


def render(
    result: Result, run: CurrentRun, *, name: str, artefact_url: str, trends: Mapping[str, Trend]
) -> str:
    """Return the Markdown for the comment and the job summary, headed by the job's `name` if it has one."""
    links = Links(repository=run.repository_url, artefact=artefact_url or None)
    report = render_comment(result, links, trends)
    return f"`{name}`\n\n{report}" if name else report


def post(sticky: StickyComment, report: str) -> None:
    """Write the comment and set the `comment-url` output, unless a newer run's comment is there."""
    if comment := sticky.write(report):
        runner.set_outputs({"comment-url": comment.html_url})
    else:
        runner.annotate("notice", "The comment is from a newer run, so it was left as it is.")
