"""The report and its comment, which come out the same whichever workflow writes them."""

from collections.abc import Mapping

from cgci.github import runner
from cgci.github.comment import StickyComment
from cgci.github.event import Run
from cgci.history.model import Trend
from cgci.model.result import Result
from cgci.report.comparison.comment import render_comment
from cgci.report.document import Links


def render(result: Result, run: Run, name: str, artefact_url: str, trends: Mapping[str, Trend]) -> str:
    links = Links(repository=run.repository_url, artefact=artefact_url or None)
    report = render_comment(result, links, trends)
    return f"`{name}`\n\n{report}" if name else report


def post(sticky: StickyComment, report: str) -> None:
    if comment := sticky.write(report):
        runner.set_outputs({"comment-url": comment.html_url})
    else:
        runner.annotate("notice", "The comment is from a newer run, so it was left as it is.")
