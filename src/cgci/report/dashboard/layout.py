"""The page. It is built as a tree of elements, so whatever a project named stays text."""

from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from cgci.history import trends
from cgci.history.model import Move, Overview, TrendPoint
from cgci.profiles import names
from cgci.report import numbers
from cgci.report.dashboard import plot
from cgci.report.document import Line, Links, Span, code
from cgci.report.history import timeline, trend
from cgci.report.numbers import plural
from cgci.report.runs.chart import add

_POLICY = "default-src 'none'; base-uri 'none'; style-src 'unsafe-inline'"
_GUIDE = (
    "Choose a point to see its commit and the functions that moved. An amber mark is a break, such as "
    "another CPU, toolchain or definition; the charts leave out the jump that it causes."
)


def render(overview: Overview, links: Links) -> str:
    page = Element("html", lang="en")
    head, body = add(page, "head"), add(page, "body")
    add(head, "meta", charset="utf-8")
    add(head, "meta", name="viewport", content="width=device-width")
    add(head, "meta", http_equiv="Content-Security-Policy", content=_POLICY)
    add(head, "title", "cgci history")
    add(head, "style", files(__package__).joinpath("dashboard.css").read_text(encoding="utf-8"))
    add(body, "h1", f"Instructions over {plural(len(overview.commits), 'commit')}")
    add(body, "p", _GUIDE if overview.trends else timeline.EMPTY, class_="faint")
    if overview.trends:
        _contents(add(body, "table", id="contents"), overview)
    for number, key in enumerate(overview.trends):
        _section(add(body, "section", id=f"b{number}"), overview, key, links)
    return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"


def _contents(table: Element, overview: Overview) -> None:
    _row(table, "th", *([Span(text)] for text in ("Benchmark", "Latest", "Since first", "Slow drift")))
    for number, (key, one) in enumerate(overview.trends.items()):
        last, drift = one.steps[-1], trends.drift(one)
        _row(
            table,
            "td",
            [code(timeline.title(*key), f"#b{number}")],
            [Span(numbers.count(last.entry.count))],
            [Span(timeline.since_first(last.level))],
            [Span(f"+{numbers.percent(drift.percent, 1)}", tone="warning")] if drift else [],
        )


def _section(section: Element, overview: Overview, key: tuple[str, str], links: Links) -> None:
    def anchor(step: TrendPoint) -> str:
        return f"{section.get('id')}-{step.commit.id[:12]}"

    name, one = timeline.title(*key), overview.trends[key]
    _write(add(section, "h2"), [code(name)])
    if drift := trends.drift(one):
        _write(add(section, "p", class_="drift"), trend.warning(name, drift, links))
    plot.draw(section, one, overview.commits, anchor)
    for step in one.steps:
        moves = overview.moves.get((*key, step.commit.id), [])
        _panel(add(section, "aside", id=anchor(step)), name, step, moves, links)


def _panel(panel: Element, name: str, step: TrendPoint, moves: list[Move], links: Links) -> None:
    commit = step.commit
    add(panel, "a", "Close", href="#closed", class_="close")  # no element has that id, so nothing scrolls
    link = code(commit.id[:10], trend.commit_url(links, commit.id))
    _write(add(panel, "h3"), [link, Span(f" {commit.subject[:200]}")])
    count = Span(f" on {commit.date}: {step.entry.count:,} instructions{', change ' * bool(step.change)}")
    _write(add(panel, "p"), [code(name), count, timeline.change(step)])
    if remark := timeline.remark(step):
        _write(add(panel, "p"), [Span(remark[0].upper() + remark[1:], tone="faint")])
    if moves:
        table = add(panel, "table")
        _row(table, "th", [Span("Function")], [Span("Self cost")])
        for move in moves:
            delta = Span(numbers.signed(move.delta) + " at least" * (not move.is_exact))
            _row(table, "td", [code(names.for_display(move.function))], [delta])


def _row(table: Element, tag: str, *cells: Line) -> None:
    row = add(table, "tr")
    for cell in cells:
        _write(add(row, tag), cell)


def _write(parent: Element, line: Line) -> None:
    for span in line:
        holder = add(parent, "a", href=span.url) if span.url else parent
        add(
            holder,
            "code" if span.is_code else "span",
            span.text,
            **{"class_": span.tone} if span.tone else {},
        )
