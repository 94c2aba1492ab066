"""Renders tables of runs as Markdown that is short enough for a comment on GitHub."""

from collections.abc import Sequence

from cgci.report.document import Block, Paragraph, Span
from cgci.report.runs.blocks import table_blocks
from cgci.report.runs.view import RunTableView

_MAX_ROWS = 2000  # More would hardly ever fit, so they are not worth rendering.
_ROW_MARGIN = 0.95  # Rows differ in length, so each attempt aims a little below the limit.
_MIN_RUNS = 2  # It takes two runs to show a change.
_TABLE_DIVISOR = 3  # Each attempt starts over with all the rows, so tables are dropped in large steps.


def render_comment(views: list[RunTableView], figures: Sequence[str]) -> str:
    """Return as much of the tables as fits.

    The rows that change least are dropped first, then the earliest runs, and then the last tables.
    """
    from cgci.report.render import markdown

    max_rows = min(_MAX_ROWS, max(len(view.shown_rows) for view in views))
    max_runs = max(len(view.table.columns) for view in views)
    while True:
        blocks: list[Block] = []
        for view in views:
            blocks += table_blocks(view, figures, max_rows=max_rows, max_runs=max_runs)
        text = markdown.render(blocks)
        share_of_limit = len(text.encode()) / markdown.MAX_BYTES
        if share_of_limit <= 1:
            return text
        if max_rows:
            max_rows = int(max_rows / share_of_limit * _ROW_MARGIN)
        elif max_runs > _MIN_RUNS:
            max_runs = max(_MIN_RUNS, max_runs // 2)
        else:
            notice = Paragraph([Span("More benchmarks are not shown.")])
            return render_comment(views[: len(views) // _TABLE_DIVISOR], figures) + markdown.render([notice])
