"""Lay out the history as tables, for `cgci history show`: blocks for a terminal, or CSV."""

from cgci.history.model import EVENT, Overview, Trend, TrendKey, TrendPoint
from cgci.history.trends import find_drift
from cgci.model.result import Verdict
from cgci.model.text import clip
from cgci.report import numbers
from cgci.report.document import Block, Heading, Links, Paragraph, Span, Table, Tone, code
from cgci.report.history.trend import BREAK_MARK, drift_warning, sparkline
from cgci.report.render import spreadsheet

NOTHING_RECORDED = "Nothing is recorded for these commits yet."
# Only these verdicts are worth pointing out.
_TONES: dict[Verdict | None, Tone] = {
    Verdict.REGRESSION: "bad",
    Verdict.ACCEPTED: "warning",
    Verdict.IMPROVEMENT: "good",
    Verdict.NOISY: "faint",
}
_MAX_SUBJECT_LENGTH = 40
_COST_RESOLUTION = 10**9  # A relative cost is rounded to one part in this many, to drop floating-point error.


def title(key: TrendKey) -> str:
    """Return the benchmark's name, after its suite's if it has one."""
    return f"{key.suite}: {key.benchmark}" if key.suite else key.benchmark


def change_span(point: TrendPoint) -> Span:
    """Return the point's change in the colour of its verdict, or an empty span if the change is unknown."""
    if not point.change:
        return Span("")
    change = point.change
    return Span(numbers.change(change.before, change.after), tone=_TONES.get(change.verdict))


def since_first(relative_cost: float) -> str:
    """Format a relative cost as the change since the first point, so that 1.05 reads "+5.00%"."""
    return numbers.change(_COST_RESOLUTION, round(relative_cost * _COST_RESOLUTION))


def verdict_and_break(point: TrendPoint) -> str:
    """Describe the point's verdict, if it is worth pointing out, and its break, if it has one."""
    remarks = []
    if point.change and point.change.verdict in _TONES:
        remarks.append(str(point.change.verdict))
    if point.break_reason:
        remarks.append(f"break: {point.break_reason}")
    return "; ".join(remarks)


def blocks(overview: Overview) -> list[Block]:
    """Return a heading and a table for each benchmark, with notes on its breaks and drift."""
    if not overview.trends:
        return [Paragraph([Span(f"{NOTHING_RECORDED} Run "), code("cgci history record"), Span(".")])]
    return [block for key, trend in overview.trends.items() for block in _trend_blocks(title(key), trend)]


def _trend_blocks(name: str, trend: Trend) -> list[Block]:
    table = Table(["Commit", "Date", "Subject"], ["Instructions", "Change", "Since first"])
    commits_by_reason: dict[str, list[str]] = {}
    for point in trend.points:
        short_id = point.commit.id[:10]
        cells = [
            Span(f"{short_id} {BREAK_MARK}" if point.break_reason else short_id),
            Span(point.commit.date),
            Span(clip(point.commit.subject, _MAX_SUBJECT_LENGTH)),
            Span(f"{point.benchmark.count:,}"),
            change_span(point),
            Span(since_first(point.relative_cost)),
        ]
        table.rows.append([[cell] for cell in cells])
        if point.break_reason:
            commits_by_reason.setdefault(point.break_reason, []).append(short_id)
    notes = [
        [Span(f"{BREAK_MARK} Break at {', '.join(commits)}: {reason}.", tone="faint")]
        for reason, commits in commits_by_reason.items()
    ]
    if drift := find_drift(trend):
        notes.append(drift_warning(name, drift, Links()))
    return [Heading([code(name), Span(f" {sparkline(trend)}")]), table, *map(Paragraph, notes)]


def csv(overview: Overview) -> str:
    """Return CSV with a row for each benchmark at each commit.

    `delta` and `percent` are empty where nothing valid compares the commit with the one before.
    """
    points = [(key, point) for key, trend in overview.trends.items() for point in trend.points]
    recorded_events = [event for _, point in points for event in point.benchmark.totals]
    events = list(dict.fromkeys([EVENT, *recorded_events]))
    facts = sorted({fact for _, point in points for fact in point.record.environment})
    rows: list[list[spreadsheet.Cell]] = [
        [
            point.commit.id,
            point.commit.date,
            point.commit.subject,
            key.suite,
            key.benchmark,
            point.change.after - point.change.before if point.change else None,
            float(f"{point.change.percent:.6g}") if point.change else None,
            point.benchmark.verdict,
            point.break_reason,
            *map(point.benchmark.totals.get, events),
            *map(point.record.environment.get, facts),
        ]
        for key, point in points
    ]
    header = ["commit", "date", "subject", "suite", "benchmark", "delta", "percent", "verdict", "break"]
    return spreadsheet.write([*header, *events, *facts], rows)
