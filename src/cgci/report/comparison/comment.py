"""The pull request's comment."""

from collections.abc import Mapping

from cgci.history.model import Trend
from cgci.model.result import Result
from cgci.report.comparison.summary import ReportSize, summarise
from cgci.report.document import Links
from cgci.report.render import markdown

_SIZES = [
    ReportSize(),
    ReportSize(rows=50, explained=5, functions=10, log_lines=15, timed=20),
    ReportSize(rows=25, explained=2, functions=5, log_lines=10, timed=10),
    ReportSize(rows=10, explained=1, functions=3, log_lines=5, timed=3),
    ReportSize(rows=3, explained=0, functions=0, log_lines=3, timed=1),
]


def render_comment(result: Result, links: Links, trends: Mapping[str, Trend] | None = None) -> str:
    """Return the fullest report, as Markdown, that GitHub accepts as a comment."""
    for size in _SIZES:
        text = markdown.render(summarise(result, links, size, trends))
        if len(text.encode()) <= markdown.MAX_BYTES:
            break
    return text
