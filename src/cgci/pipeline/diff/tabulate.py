"""Makes a table from runs, and renders or exports it in whichever form was asked for."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cgci.attribution.causes import Explanation
from cgci.errors import UsageError
from cgci.model.profile import Column
from cgci.pipeline.diff.event_choice import choose_event
from cgci.pipeline.diff.explanation import explain_last_run
from cgci.pipeline.diff.inclusive_table import with_inclusive_costs
from cgci.profiles import names
from cgci.profiles.row_selection import largest_rows, select_rows
from cgci.profiles.table import RunTable, TableRow
from cgci.report.render import spreadsheet, terminal
from cgci.report.runs import exports
from cgci.report.runs.blocks import table_blocks
from cgci.report.runs.cells import ALL_FIGURES
from cgci.report.runs.comment import render_comment
from cgci.report.runs.view import RunTableView

_HOT_SPOT_ROWS = 30  # A single run lists this many functions by default, which is about a screenful.
_CHARTED_ROWS = 6  # Each function takes a chart of its own, so only a few fit in a picture.


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """Holds the options that `cgci diff` and `cgci log` share, and `--inclusive`."""

    style: str = "text"  # --format
    event: str | None = None
    inclusive: bool = False
    everything: bool = False  # --all
    pattern: re.Pattern[str] | None = None  # --filter
    limit: int | None = None
    sort_by: str | None = None
    relative_to: str = "first"
    show: Sequence[str] = ()
    replacements: Sequence[tuple[str, str]] = ()  # --string-replace
    csv_export: Path | None = None
    export_graph: Path | None = None

    def __post_init__(self) -> None:
        if self.export_graph and self.export_graph.suffix.lower() not in ("", ".svg"):
            raise UsageError(
                f"`--export-graph` draws SVG, not {self.export_graph.name}.", "End its name in .svg."
            )

    @property
    def is_for_programs(self) -> bool:
        """Return whether the output is meant for another program, rather than for a person."""
        return self.style in ("json", "csv")

    @property
    def figures(self) -> Sequence[str]:
        """Return the figures that `--show` asks for, in its order and once each."""
        if not self.show or "all" in self.show:
            return ALL_FIGURES
        return list(dict.fromkeys(self.show))


def build_view(
    runs: list[Column], layout: TableOptions, title: str | None = None, *, explained: bool = True
) -> RunTableView:
    """Return the runs' table, with the rows to show and, if `explained`, the causes of the last change."""
    if layout.inclusive:
        # A function with no self cost still needs a row for its inclusive cost.
        for run in runs:
            if run.profile:
                run.profile.add_zero_cost_functions()
    table = _self_cost_table(runs, layout)
    references = table.reference_columns(layout.relative_to)
    explanation = Explanation([], [])
    if explained and references[-1] is not None and layout.style != "csv":
        explanation = explain_last_run(table, references[-1])
    if layout.inclusive:
        table = with_inclusive_costs(table)
    shown_rows, omitted_row_count = _rows_to_show(table, layout)
    return RunTableView(
        title=title,
        table=table,
        shown_rows=shown_rows,
        omitted_row_count=omitted_row_count,
        references=references,
        explanation=explanation,
        is_inclusive=layout.inclusive,
    )


def render(views: list[RunTableView], layout: TableOptions) -> str:
    """Render the tables in the format that was asked for. JSON and CSV hold only the first."""
    match layout.style:
        case "json":
            return exports.render_json(views[0])
        case "csv":
            return exports.render_csv(views[0].table, views[0].shown_rows)
        case "markdown":
            return render_comment(views, layout.figures)
        case "html":
            from cgci.pipeline.diff.html_page import render_page

            return render_page(views, layout.figures)
    return terminal.render([block for view in views for block in table_blocks(view, layout.figures)]) + "\n"


def export(runs: list[Column], layout: TableOptions) -> None:
    """Write the files that `--csv-export` and `--export-graph` ask for."""
    if not layout.csv_export and not layout.export_graph:
        return
    table = _self_cost_table(runs, layout)
    if layout.csv_export:
        # A table that grows run by run must lose nothing, so it has every row, whatever is shown.
        rows = select_rows(table, include_unchanged=True, sort_by="symbol")
        _write_atomically(layout.csv_export, spreadsheet.BYTE_ORDER_MARK + exports.render_csv(table, rows))
    if layout.export_graph:
        _write_atomically(layout.export_graph, _render_chart(table, layout.pattern))


def _self_cost_table(runs: list[Column], layout: TableOptions) -> RunTable:
    return RunTable.from_runs(runs, choose_event(runs, layout.event), layout.replacements)


def _rows_to_show(table: RunTable, layout: TableOptions) -> tuple[list[TableRow], int]:
    """Return the rows to show, and how many more a limit on their number leaves out."""
    shows_everything = layout.everything or layout.is_for_programs
    rows = select_rows(
        table,
        include_unchanged=shows_everything,
        pattern=layout.pattern,
        sort_by=layout.sort_by,
        relative_to=layout.relative_to,
    )
    limit = layout.limit
    if limit is None and len(table.columns) == 1 and not shows_everything:
        limit = _HOT_SPOT_ROWS
    if limit is None:
        return rows, 0
    shown = rows[:limit] if layout.sort_by else largest_rows(rows, limit)
    return shown, len(rows) - len(shown)


def _render_chart(table: RunTable, pattern: re.Pattern[str] | None) -> str:
    """Return an SVG picture of the total, and of the matching functions that change most."""
    from cgci.report.runs import chart

    series = [chart.ChartSeries(f"Total {table.event}", table.totals)]
    for row in largest_rows(select_rows(table, pattern=pattern), _CHARTED_ROWS):
        series.append(chart.ChartSeries(names.for_display(row.label), row.values))
    return chart.render_svg([run.name for run in table.columns], series)


def _write_atomically(file: Path, text: str) -> None:
    """Replace a file's text in one step, so that a failure leaves the old file whole."""
    file = file.resolve()
    if file.exists() and not file.is_file():  # A device such as /dev/stdout cannot be replaced.
        file.write_text(text, encoding="utf-8", newline="")
        return
    if not file.parent.is_dir():
        raise UsageError(
            f"Cannot write {file}: its folder does not exist.", "Make the folder, or choose another path."
        )
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".cgci-") as folder:
        temporary = Path(folder, file.name)
        temporary.write_text(text, encoding="utf-8", newline="")
        temporary.replace(file)
