"""Plot one benchmark in SVG: its cost since the first commit shown, without the jumps at breaks."""

import math
from collections.abc import Callable, Sequence
from xml.etree.ElementTree import Element

from cgci.history.model import Commit, Trend, TrendPoint
from cgci.report.document import Span
from cgci.report.history import timeline
from cgci.report.history.trend import chart_range
from cgci.report.runs.chart import add

# Lengths are in the SVG's units. The plot area runs down from y = 0, and the margins lie around it.
_WIDTH, _PLOT_HEIGHT = 960, 130
_LEFT_MARGIN, _RIGHT_MARGIN, _TOP_MARGIN, _BOTTOM_MARGIN = 70, 40, 14, 36
_TICK_TOP, _TICK_BOTTOM, _DATE_BASELINE = _PLOT_HEIGHT + 6, _PLOT_HEIGHT + 14, _PLOT_HEIGHT + 30
_LABEL_HEIGHT = 14  # The labels of two grid lines that are any closer would overlap.
_DOT_RADIUS, _VERDICT_DOT_RADIUS = 3, 4
_MAX_DATES = 6
_MAX_TOOLTIP_SUBJECT_LENGTH = 100


class _Axes:
    """Converts a commit to an x coordinate, and a relative cost to a y coordinate."""

    def __init__(self, trend: Trend, commits: Sequence[Commit]) -> None:
        self.column_width = (_WIDTH - _LEFT_MARGIN - _RIGHT_MARGIN) / len(commits)
        self._columns = {commit.id: column for column, commit in enumerate(commits)}
        costs = [point.relative_cost for point in trend.points]
        self.low, self.high = min(costs), max(costs)

    def x(self, commit: Commit) -> float:
        """Return the middle of the commit's column."""
        return _LEFT_MARGIN + (self._columns[commit.id] + 0.5) * self.column_width

    def y(self, relative_cost: float) -> float:
        """Return the height of a cost, such that the series is centred in the plot area."""
        middle = (self.low + self.high) / 2
        return _PLOT_HEIGHT * (0.5 + (middle - relative_cost) / chart_range(self.low, self.high))


def add_chart(
    parent: Element, trend: Trend, commits: Sequence[Commit], panel_id: Callable[[TrendPoint], str]
) -> None:
    """Add a chart of `trend` to `parent`, in which each point links to its panel.

    Every chart has a column for each of `commits`, so that the charts line up.
    """
    height = _TOP_MARGIN + _PLOT_HEIGHT + _BOTTOM_MARGIN
    svg = add(parent, "svg", viewBox=f"0 -{_TOP_MARGIN} {_WIDTH} {height}")
    axes = _Axes(trend, commits)
    _add_grid_lines(svg, axes)
    for commit in commits[:: math.ceil(len(commits) / _MAX_DATES)]:
        add(svg, "text", commit.date, x=axes.x(commit), y=_DATE_BASELINE, text_anchor="middle")
    add(svg, "path", d=_path(trend, axes))
    for point in trend.points:
        _add_point(svg, axes, point, href=f"#{panel_id(point)}")


def _add_grid_lines(svg: Element, axes: _Axes) -> None:
    """Add a labelled line at the first cost, and at the lowest and highest where there is room."""
    extremes = [cost for cost in (axes.low, axes.high) if abs(axes.y(cost) - axes.y(1)) > _LABEL_HEIGHT]
    for cost in [1.0, *extremes]:
        y = axes.y(cost)
        add(svg, "line", x1=_LEFT_MARGIN, x2=_WIDTH - _RIGHT_MARGIN, y1=y, y2=y)
        add(svg, "text", timeline.since_first(cost), x=_LEFT_MARGIN - 8, y=y + 4, text_anchor="end")


def _path(trend: Trend, axes: _Axes) -> str:
    """Return the SVG path through the points, with a gap before each whose change is unknown."""
    commands = []
    for index, point in enumerate(trend.points):
        command = "L" if index > 0 and point.change else "M"
        commands.append(f"{command}{axes.x(point.commit):.1f} {axes.y(point.relative_cost):.1f}")
    return "".join(commands)


def _add_point(svg: Element, axes: _Axes, point: TrendPoint, href: str) -> None:
    """Add a point's dot and the mark of any break, and make its whole column a link to `href`."""
    x = axes.x(point.commit)
    left = x - axes.column_width / 2
    if point.break_reason:
        # A tick is enough where the change is known, as hosted runners change CPU all the time.
        top = _TICK_TOP if point.change else 0
        add(svg, "line", x1=left, x2=left, y1=top, y2=_TICK_BOTTOM, class_="break")
    change = timeline.change_span(point)
    subject = point.commit.subject[:_MAX_TOOLTIP_SUBJECT_LENGTH]
    tooltip = Span(f"{point.commit.id[:7]} {change.text} {subject}")  # A span makes its text printable.
    link = add(svg, "a", href=href)
    add(link, "title", tooltip.text)
    add(link, "rect", x=left, y=-_TOP_MARGIN, width=axes.column_width, height=_TOP_MARGIN + _TICK_BOTTOM)
    stands_out = change.tone not in (None, "faint")
    radius = _VERDICT_DOT_RADIUS if stands_out else min(_DOT_RADIUS, axes.column_width / 3)
    add(link, "circle", cx=x, cy=axes.y(point.relative_cost), r=radius, class_=change.tone or "")
