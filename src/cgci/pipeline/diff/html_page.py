"""Renders tables of runs as the interactive HTML report."""

from collections.abc import Sequence

from cgci.process import graphviz
from cgci.profiles.project_code import source_root
from cgci.report import page
from cgci.report.page.page_input import PageInput
from cgci.report.page.sections import build_section
from cgci.report.runs.blocks import table_blocks
from cgci.report.runs.view import RunTableView

_SUMMARY_ROWS = 10  # The page lists the functions below its summary, so the summary can be short.


def render_page(views: list[RunTableView], figures: Sequence[str]) -> str:
    """Return a page with a summary of each table, and a section that explores its last run."""
    page_inputs = filter(None, map(_page_input, views))
    sections = [build_section(page_input, graphviz.render_svg) for page_input in page_inputs]
    summary = [block for view in views for block in table_blocks(view, figures, max_rows=_SUMMARY_ROWS)]
    return page.render(summary, sections)


def _page_input(view: RunTableView) -> PageInput | None:
    """Pair the last run with its reference, or else with the first run. Return None if both are gaps."""
    columns = view.table.columns
    reference = view.references[-1]
    indices = sorted({0 if reference is None else reference, len(columns) - 1})
    runs = [columns[index] for index in indices if columns[index].profile]
    if not runs:
        return None
    roots = [source_root(run.profile) for run in runs if run.profile]
    title = view.title or " → ".join(run.name for run in runs)
    return PageInput(title, view.table.event, runs, roots, causes=view.explanation.causes)
