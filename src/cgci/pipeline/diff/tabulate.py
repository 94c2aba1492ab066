"""From runs to a finished table, in whichever form was asked for."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cgci.attribution.causes import Explanation
from cgci.errors import UsageError
from cgci.model.profile import Column, Profile
from cgci.pipeline.diff import comparable
from cgci.profiles import names
from cgci.profiles.inclusive import CallGraph
from cgci.profiles.scope import source_root
from cgci.profiles.table import Choices, RunTable, largest
from cgci.report.render import spreadsheet, terminal
from cgci.report.runs import columns, exports
from cgci.report.runs.columns import Sheet

_HOT_SPOTS = 30
_CHARTED = 6


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The options of `cgci diff` and `cgci log`."""

    style: str = "text"
    event: str | None = None
    inclusive: bool = False
    everything: bool = False
    pattern: re.Pattern[str] | None = None
    limit: int | None = None
    sort_by: str | None = None
    relative_to: str = "first"
    show: Sequence[str] = ()
    replacements: Sequence[tuple[str, str]] = ()
    csv_export: Path | None = None
    export_graph: Path | None = None

    @property
    def is_for_programs(self) -> bool:
        return self.style in ("json", "csv")

    def __post_init__(self) -> None:
        if self.export_graph and self.export_graph.suffix.lower() not in ("", ".svg"):
            raise UsageError(
                f"`--export-graph` draws SVG, not {self.export_graph.name}.", "End its name in .svg."
            )


def sheet_of(
    runs: list[Column], layout: Layout, title: str | None = None, *, explained: bool = True
) -> Sheet:
    for run in runs if layout.inclusive else ():
        if run.profile:
            run.profile.list_callers()
    table = RunTable.of(runs, comparable.choose_event(runs, layout.event), layout.replacements)
    references = table.references(layout.relative_to)
    explanation = Explanation([], [])
    if explained and references[-1] is not None and layout.style != "csv":
        explanation = comparable.explain(table, references[-1])
    if layout.inclusive:
        table = _inclusive(table)
    choices = Choices(
        layout.relative_to, layout.sort_by, layout.everything or layout.is_for_programs, layout.pattern
    )
    entries = wanted = table.chosen(choices)
    lists_hot_spots = len(runs) == 1 and not choices.everything
    if (limit := _HOT_SPOTS if layout.limit is None and lists_hot_spots else layout.limit) is not None:
        entries = wanted[:limit] if layout.sort_by else largest(wanted, limit)
    return Sheet(title, table, entries, len(wanted) - len(entries), references, explanation, layout.inclusive)


def drawn(sheets: list[Sheet], layout: Layout) -> str:
    show = columns.SHOWN if not layout.show or "all" in layout.show else list(dict.fromkeys(layout.show))
    match layout.style:
        case "json":
            return exports.as_json(sheets[0])
        case "csv":
            return exports.as_csv(sheets[0].table, sheets[0].entries)
        case "markdown":
            return columns.as_comment(sheets, show)
        case "html":
            return _page(sheets, show)
    return terminal.draw([block for sheet in sheets for block in columns.blocks(sheet, show)]) + "\n"


def export(runs: list[Column], layout: Layout) -> None:
    """A table that grows run by run must lose nothing, so it has every row, whatever is shown."""
    if not layout.csv_export and not layout.export_graph:
        return
    table = RunTable.of(runs, comparable.choose_event(runs, layout.event), layout.replacements)
    if layout.csv_export:
        text = exports.as_csv(table, table.chosen(Choices(sort_by="symbol", everything=True)))
        _replace(layout.csv_export, spreadsheet.BYTE_ORDER_MARK + text)
    if layout.export_graph:
        from cgci.report.runs import chart

        entries = largest(table.chosen(Choices(pattern=layout.pattern)), _CHARTED)
        rows = [
            (f"Total {table.event}", table.totals),
            *((names.for_display(e.label), e.values) for e in entries),
        ]
        series = [
            chart.Series(title, [None if v is None else float(v) for v in values]) for title, values in rows
        ]
        _replace(layout.export_graph, chart.draw([run.name for run in runs], series))


def _inclusive(table: RunTable) -> RunTable:
    for column in table.columns:
        if column.profile and not column.profile.has_calls and not column.profile.stacks:
            raise UsageError(
                f"{column.name} has no call graph.", "For `--inclusive`, give raw callgrind files or stacks."
            )

    def costs_in(profile: Profile, at: int) -> list[int]:
        numbers = {f: number for number, entry in enumerate(table.entries) for f in entry.spellings[at]}
        flow, column = CallGraph([profile], [numbers]).flows[0], profile.events.index(table.event)
        for number in flow.at_most:
            table.entries[number].is_bound = True
        return [flow.inclusive[n][column] if n in flow.inclusive else 0 for n in range(len(table.entries))]

    return table.valued(costs_in)


def _page(sheets: list[Sheet], show: Sequence[str]) -> str:
    from cgci.process import graphviz
    from cgci.report import page
    from cgci.report.page.page_input import PageInput
    from cgci.report.page.sections import section

    sections = []
    for sheet in sheets:
        last = len(sheet.table.columns) - 1
        reference = sheet.references[last]
        pair = [sheet.table.columns[at] for at in sorted({0 if reference is None else reference, last})]
        if shown := [column for column in pair if column.profile]:
            roots = [source_root(column.profile) for column in shown if column.profile]
            title = sheet.title or " → ".join(column.name for column in shown)
            exhibit = PageInput(title, sheet.table.event, shown, roots, causes=sheet.explanation.causes)
            sections.append(section(exhibit, graphviz.draw))
    return page.render([block for sheet in sheets for block in columns.blocks(sheet, show, 10)], sections)


def _replace(file: Path, text: str) -> None:
    """In one step, so that a failure leaves the old file whole."""
    file = file.resolve()
    if file.exists() and not file.is_file():  # such as /dev/stdout
        file.write_text(text, encoding="utf-8", newline="")
        return
    if not file.parent.is_dir():
        raise UsageError(
            f"Cannot write {file}: its folder does not exist.", "Make the folder, or choose another path."
        )
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".cgci-") as folder:
        draft = Path(folder, file.name)
        draft.write_text(text, encoding="utf-8", newline="")
        draft.replace(file)
