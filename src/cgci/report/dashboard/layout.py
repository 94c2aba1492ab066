"""Lay out the dashboard. It is built as a tree of elements, so whatever a project named stays text."""

from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from cgci.history.model import Overview, SelfCostChange, TrendKey, TrendPoint
from cgci.history.trends import find_drift
from cgci.profiles import names
from cgci.report import numbers
from cgci.report.dashboard.plot import add_chart
from cgci.report.document import Line, Links, Span, code
from cgci.report.history import timeline
from cgci.report.history.trend import commit_url, drift_warning
from cgci.report.numbers import plural
from cgci.report.runs.chart import add

_CONTENT_SECURITY_POLICY = "default-src 'none'; base-uri 'none'; style-src 'unsafe-inline'"
_GUIDE = (
    "Choose a point to see its commit and the functions that moved. An amber mark is a break, such as "
    "another CPU, toolchain or definition; the charts leave out the jump that it causes."
)
_MAX_SUBJECT_LENGTH = 200


def render(overview: Overview, links: Links) -> str:
    """Return the dashboard's HTML: a table of contents, and then a chart for each benchmark."""
    page = Element("html", lang="en")
    head, body = add(page, "head"), add(page, "body")
    add(head, "meta", charset="utf-8")
    add(head, "meta", name="viewport", content="width=device-width")
    add(head, "meta", http_equiv="Content-Security-Policy", content=_CONTENT_SECURITY_POLICY)
    add(head, "title", "cgci history")
    add(head, "style", files(__package__).joinpath("dashboard.css").read_text(encoding="utf-8"))
    add(body, "h1", f"Instructions over {plural(len(overview.commits), 'commit')}")
    add(body, "p", _GUIDE if overview.trends else timeline.NOTHING_RECORDED, class_="faint")
    if overview.trends:
        _fill_contents(add(body, "table", id="contents"), overview)
    for index, key in enumerate(overview.trends):
        _fill_section(add(body, "section", id=_section_id(index)), overview, key, links)
    return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"


def _section_id(index: int) -> str:
    return f"b{index}"


def _fill_contents(table: Element, overview: Overview) -> None:
    """Add a row for each benchmark, with its latest figures and a link to its chart."""
    _add_row(table, "th", *([Span(text)] for text in ("Benchmark", "Latest", "Since first", "Slow drift")))
    for index, (key, trend) in enumerate(overview.trends.items()):
        latest, drift = trend.points[-1], find_drift(trend)
        _add_row(
            table,
            "td",
            [code(timeline.title(key), f"#{_section_id(index)}")],
            [Span(numbers.count(latest.benchmark.count))],
            [Span(timeline.since_first(latest.relative_cost))],
            [Span(f"+{numbers.percent(drift.percent, 1)}", tone="warning")] if drift else [],
        )


def _fill_section(section: Element, overview: Overview, key: TrendKey, links: Links) -> None:
    """Add one benchmark's heading and chart, and a hidden panel for each of its points."""

    def panel_id(point: TrendPoint) -> str:
        return f"{section.get('id')}-{point.commit.id[:12]}"

    name, trend = timeline.title(key), overview.trends[key]
    _add_spans(add(section, "h2"), [code(name)])
    if drift := find_drift(trend):
        _add_spans(add(section, "p", class_="drift"), drift_warning(name, drift, links))
    add_chart(section, trend, overview.commits, panel_id)
    for point in trend.points:
        panel = add(section, "aside", id=panel_id(point))
        _fill_panel(panel, name, point, links)
        if changes := overview.function_changes.get((key, point.commit.id)):
            _fill_function_table(add(panel, "table"), changes)


def _fill_panel(panel: Element, name: str, point: TrendPoint, links: Links) -> None:
    """Add a point's commit, count, change, verdict and break."""
    commit = point.commit
    add(panel, "a", "Close", href="#closed", class_="close")  # No element has that id, so nothing scrolls.
    link = code(commit.id[:10], commit_url(links, commit.id))
    _add_spans(add(panel, "h3"), [link, Span(f" {commit.subject[:_MAX_SUBJECT_LENGTH]}")])
    facts = f" on {commit.date}: {point.benchmark.count:,} instructions"
    if point.change:
        facts += ", change "
    _add_spans(add(panel, "p"), [code(name), Span(facts), timeline.change_span(point)])
    if remark := timeline.verdict_and_break(point):
        _add_spans(add(panel, "p"), [Span(remark[0].upper() + remark[1:], tone="faint")])


def _fill_function_table(table: Element, changes: list[SelfCostChange]) -> None:
    _add_row(table, "th", [Span("Function")], [Span("Self cost")])
    for change in changes:
        delta = numbers.signed(change.delta)
        if not change.is_exact:
            delta += " at least"
        _add_row(table, "td", [code(names.for_display(change.function))], [Span(delta)])


def _add_row(table: Element, cell_tag: str, *cells: Line) -> None:
    row = add(table, "tr")
    for cell in cells:
        _add_spans(add(row, cell_tag), cell)


def _add_spans(parent: Element, line: Line) -> None:
    for span in line:
        container = add(parent, "a", href=span.url) if span.url else parent
        element = add(container, "code" if span.is_code else "span", span.text)
        if span.tone:
            element.set("class", span.tone)
