"""A history as tables: blocks for a terminal, or CSV."""

from cgci.history import trends
from cgci.history.model import EVENT, Overview, Trend, TrendPoint
from cgci.model.result import Verdict
from cgci.model.text import clip
from cgci.report import numbers
from cgci.report.document import Block, Heading, Links, Paragraph, Span, Table, Tone, code
from cgci.report.history import trend
from cgci.report.render import spreadsheet

EMPTY = "Nothing is recorded for these commits yet."
_TONES: dict[Verdict | None, Tone] = {
    Verdict.REGRESSION: "bad",
    Verdict.ACCEPTED: "warning",
    Verdict.IMPROVEMENT: "good",
    Verdict.NOISY: "faint",
}


def title(suite: str, name: str) -> str:
    return f"{suite}: {name}" if suite else name


def change(step: TrendPoint) -> Span:
    if not step.change:
        return Span("")
    return Span(numbers.change(step.change.before, step.change.after), tone=_TONES.get(step.change.verdict))


def since_first(level: float) -> str:
    return numbers.change(10**9, round(level * 10**9))


def remark(step: TrendPoint) -> str:
    verdict = step.change and step.change.verdict
    remarks = [str(verdict)] * (verdict in _TONES) + [f"break: {step.broken_by}"] * bool(step.broken_by)
    return "; ".join(remarks)


def blocks(overview: Overview) -> list[Block]:
    if not overview.trends:
        return [Paragraph([Span(f"{EMPTY} Run "), code("cgci history record"), Span(".")])]
    return [block for key, one in overview.trends.items() for block in _benchmark(title(*key), one)]


def _benchmark(name: str, one: Trend) -> list[Block]:
    table = Table(["Commit", "Date", "Subject"], ["Instructions", "Change", "Since first"])
    breaks: dict[str, list[str]] = {}
    for step in one.steps:
        commit, mark = step.commit, " ┊" * bool(step.broken_by)
        texts = [commit.id[:10] + mark, commit.date, clip(commit.subject, 40), f"{step.entry.count:,}"]
        table.rows.append(
            [*([Span(text)] for text in texts), [change(step)], [Span(since_first(step.level))]]
        )
        if step.broken_by:
            breaks.setdefault(step.broken_by, []).append(commit.id[:10])
    notes = [[Span(f"┊ Break at {', '.join(at)}: {why}.", tone="faint")] for why, at in breaks.items()]
    notes += [trend.warning(name, drift, Links())] if (drift := trends.drift(one)) else []
    return [Heading([code(name), Span(f" {trend.sparkline(one)}")]), table, *map(Paragraph, notes)]


def csv(overview: Overview) -> str:
    """A row a benchmark and commit. `delta` and `percent` are empty where nothing valid compares."""
    steps = [(*key, step) for key, one in overview.trends.items() for step in one.steps]
    events = list(dict.fromkeys([EVENT, *(event for *_, step in steps for event in step.entry.totals)]))
    facts = sorted({fact for *_, step in steps for fact in step.record.environment})
    rows: list[list[spreadsheet.Cell]] = [
        [
            *(step.commit.id, step.commit.date, step.commit.subject, suite, name),
            step.change.after - step.change.before if step.change else None,
            float(f"{step.change.percent:.6g}") if step.change else None,
            *(step.entry.verdict, step.broken_by),
            *map(step.entry.totals.get, events),
            *map(step.record.environment.get, facts),
        ]
        for suite, name, step in steps
    ]
    header = ["commit", "date", "subject", "suite", "benchmark", "delta", "percent", "verdict", "break"]
    return spreadsheet.write([*header, *events, *facts], rows)
