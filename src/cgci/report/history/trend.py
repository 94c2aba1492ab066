"""What a report says about the commits before this one."""

from collections.abc import Mapping, Sequence

from cgci.history import trends
from cgci.history.model import CountChange, Trend
from cgci.history.trends import Drift
from cgci.model.result import BenchmarkResult
from cgci.report import numbers
from cgci.report.document import Block, Line, Links, Paragraph, Span, code, strong
from cgci.report.numbers import plural

_BARS = "▁▂▃▄▅▆▇█"
_BREAK = "┊"
_WIDTH = 16
LEAST_RANGE = 0.02  # that a chart spans, or dust would look like a cliff


def sparkline(trend: Trend, *later: CountChange | None) -> str:
    """A bar a commit, with a break before one whose change is unknown. `later` are not recorded yet."""
    points = [(step.level, step.change) for step in trend.steps]
    for change in later:
        points.append((points[-1][0] * trends.growth([change]), change))
    levels = [level for level, _ in points[-_WIDTH:]]
    low = min(levels)
    height = max(max(levels) - low, low * LEAST_RANGE)
    return "".join(
        _BREAK * (at > 0 and change is None) + _BARS[round((level - low) / height * (len(_BARS) - 1))]
        for at, (level, change) in enumerate(points[-_WIDTH:])
    )


def cell(benchmark: BenchmarkResult, trend: Trend | None) -> Line:
    """The last bar is this change."""
    return [code(sparkline(trend, trends.change_in(benchmark)))] if trend and benchmark.head else []


def drifting(benchmarks: Sequence[BenchmarkResult], past: Mapping[str, Trend]) -> dict[str, Drift]:
    """The worst first."""
    found = {
        b.name: drift
        for b in benchmarks
        if b.head and b.name in past and (drift := trends.drift(past[b.name], trends.change_in(b)))
    }
    return dict(sorted(found.items(), key=lambda item: -item[1].percent))


def warnings(drifts: Mapping[str, Drift], links: Links, most: int) -> list[Block]:
    lines = [warning(name, drift, links) for name, drift in list(drifts.items())[:most]]
    if rest := len(drifts) - len(lines):
        lines.append([Span(f"📈 Slow drift in {plural(rest, 'more benchmark' if lines else 'benchmark')}.")])
    return [Paragraph(line) for line in lines]


def warning(name: str, drift: Drift, links: Links) -> Line:
    return [
        Span("📈 Slow drift: "),
        strong(code(name)),
        Span(f" runs {numbers.percent(drift.percent, 1)} more instructions after "),
        Span(f"{drift.rises} changes that each passed, starting with "),
        code(drift.since.id[:7], commit_url(links, drift.since.id)),
        Span("."),
    ]


def commit_url(links: Links, commit: str) -> str | None:
    return links.repository and f"{links.repository}/commit/{commit}"
