"""Sum up a benchmark's series in a report: as a sparkline, and as a warning of slow drift."""

from collections.abc import Mapping, Sequence

from cgci.history.model import CountChange, Trend
from cgci.history.series import count_change, growth
from cgci.history.trends import Drift, find_drift
from cgci.model.result import BenchmarkResult
from cgci.report import numbers
from cgci.report.document import Block, Line, Links, Paragraph, Span, code, strong
from cgci.report.numbers import plural

BREAK_MARK = "┊"
_BARS = "▁▂▃▄▅▆▇█"
_MAX_BARS = 16
_MIN_CHART_RANGE = 0.02  # A chart spans at least this fraction of its lowest cost, or noise would look steep.


def chart_range(low: float, high: float) -> float:
    """Return the range of relative cost that a chart's height stands for, given its extremes."""
    return max(high - low, low * _MIN_CHART_RANGE)


def sparkline(trend: Trend, *unrecorded: CountChange | None) -> str:
    """Return a bar for each recent commit and then each `unrecorded` change, as in "▁▁▂┊▂▅█".

    A break mark goes before a bar whose change is unknown.
    """
    costs = [point.relative_cost for point in trend.points]
    changes = [point.change for point in trend.points]
    for change in unrecorded:
        costs.append(costs[-1] * growth([change]))
        changes.append(change)
    costs, changes = costs[-_MAX_BARS:], changes[-_MAX_BARS:]
    low = min(costs)
    cost_range = chart_range(low, max(costs))
    text = ""
    for cost, change in zip(costs, changes, strict=True):
        if text and change is None:
            text += BREAK_MARK
        text += _BARS[round((cost - low) / cost_range * (len(_BARS) - 1))]
    return text


def sparkline_cell(benchmark: BenchmarkResult, trend: Trend | None) -> Line:
    """Return a table cell with the benchmark's sparkline, whose last bar is the change under review."""
    if not trend or not benchmark.head:
        return []
    return [code(sparkline(trend, count_change(benchmark)))]


def drifts_by_benchmark(
    benchmarks: Sequence[BenchmarkResult], trends: Mapping[str, Trend]
) -> dict[str, Drift]:
    """Return the drift of each benchmark that has any, counting the change under review, worst first."""
    drifts = {}
    for benchmark in benchmarks:
        if not benchmark.head or benchmark.name not in trends:
            continue
        if drift := find_drift(trends[benchmark.name], count_change(benchmark)):
            drifts[benchmark.name] = drift
    return dict(sorted(drifts.items(), key=lambda item: -item[1].percent))


def drift_warnings(drifts: Mapping[str, Drift], links: Links, most: int) -> list[Block]:
    """Return a warning for each of the first `most` drifts, and a line that counts the rest."""
    lines = [drift_warning(name, drift, links) for name, drift in list(drifts.items())[:most]]
    if rest := len(drifts) - len(lines):
        lines.append([Span(f"📈 Slow drift in {plural(rest, 'more benchmark' if lines else 'benchmark')}.")])
    return [Paragraph(line) for line in lines]


def drift_warning(name: str, drift: Drift, links: Links) -> Line:
    """Return the sentence that says how far a benchmark has drifted, and since which commit."""
    return [
        Span("📈 Slow drift: "),
        strong(code(name)),
        Span(f" runs {numbers.percent(drift.percent, 1)} more instructions after "),
        Span(f"{drift.rises} changes that each passed, starting with "),
        code(drift.since.id[:7], commit_url(links, drift.since.id)),
        Span("."),
    ]


def commit_url(links: Links, commit: str) -> str | None:
    """Return the web address of a commit, or None if the repository's is unknown."""
    return f"{links.repository}/commit/{commit}" if links.repository else None
