"""Renders costs over a series of runs as SVG, with a small chart for each row, on a scale of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from math import ceil
from xml.etree import ElementTree

from cgci.report import numbers
from cgci.report.document import code

# These sizes are in pixels.
_WIDTH = 860
_LEFT_MARGIN, _RIGHT_MARGIN = 90, 60
_TOP_MARGIN, _BOTTOM_MARGIN = 40, 30
_PLOT_WIDTH = _WIDTH - _LEFT_MARGIN - _RIGHT_MARGIN
_PLOT_HEIGHT = 90
_CHART_HEIGHT = _TOP_MARGIN + _PLOT_HEIGHT + _BOTTOM_MARGIN
# More names under a chart, or longer ones, would overlap.
_MAX_RUN_NAMES = 8
_MAX_RUN_NAME_LENGTH = 16
_STYLE = """
  svg { background: #fff; color: #1f2328; font: 12px system-ui, sans-serif }
  @media (prefers-color-scheme: dark) { svg { background: #0d1117; color: #e6edf3 } }
  text { fill: currentColor } .title { font-weight: 600; font-size: 13px } .axis { opacity: .65 }
  line { stroke: currentColor; opacity: .15 } polyline { fill: none; stroke: #388bfd; stroke-width: 2 }
  circle { fill: #388bfd } circle.more { fill: #e5534b } circle.less { fill: #2da44e }
"""


@dataclass(frozen=True)
class ChartSeries:
    """Holds the title of one chart, and its value for each run."""

    title: str
    values: Sequence[int | Decimal | None]  # None breaks the line.


@dataclass(frozen=True)
class _ChartScale:
    """Converts runs and values to pixels. A single run, or a value that never changes, goes in the middle."""

    run_count: int
    low: float
    high: float

    def x(self, run: int) -> float:
        """Return how far to the right the run with this index is."""
        fraction = run / (self.run_count - 1) if self.run_count > 1 else 0.5
        return _LEFT_MARGIN + fraction * _PLOT_WIDTH

    def y(self, value: float) -> float:
        """Return how far below the top of the plot a value is."""
        fraction = (self.high - value) / (self.high - self.low) if self.high > self.low else 0.5
        return _PLOT_HEIGHT * fraction


def render_svg(run_names: Sequence[str], all_series: Sequence[ChartSeries]) -> str:
    """Return a picture with a chart for each series, one below another."""
    size = {"width": str(_WIDTH), "viewBox": f"0 0 {_WIDTH} {_CHART_HEIGHT * len(all_series)}"}
    svg = ElementTree.Element("svg", size, xmlns="http://www.w3.org/2000/svg")
    add(svg, "style", _STYLE)
    for index, series in enumerate(all_series):
        chart = add(svg, "g", transform=f"translate(0 {index * _CHART_HEIGHT + _TOP_MARGIN})")
        values = [None if value is None else float(value) for value in series.values]
        known = [value for value in values if value is not None] or [0]
        scale = _ChartScale(run_count=len(run_names), low=min(known), high=max(known))
        add(chart, "text", code(series.title).text, x=10, y=-18, class_="title")
        _add_axes(chart, scale, run_names)
        _add_points(chart, scale, run_names, values)
    return ElementTree.tostring(svg, encoding="unicode") + "\n"


def _add_axes(chart: ElementTree.Element, scale: _ChartScale, run_names: Sequence[str]) -> None:
    """Add labelled rules at the lowest and highest values, and the names of evenly spaced runs."""
    for level in sorted({scale.low, scale.high}):
        y = scale.y(level)
        add(chart, "line", x1=_LEFT_MARGIN, x2=_WIDTH - _RIGHT_MARGIN, y1=y, y2=y)
        label = numbers.count(level)
        add(chart, "text", label, x=_LEFT_MARGIN - 10, y=y + 4, class_="axis", text_anchor="end")
    for run in range(0, len(run_names), ceil(len(run_names) / _MAX_RUN_NAMES)):
        label = code(run_names[run], most=_MAX_RUN_NAME_LENGTH).text
        add(chart, "text", label, x=scale.x(run), y=_PLOT_HEIGHT + 20, class_="axis", text_anchor="middle")


def _add_points(
    chart: ElementTree.Element, scale: _ChartScale, run_names: Sequence[str], values: list[float | None]
) -> None:
    """Add a point with a tooltip for each known value, and a line that joins neighbouring points."""
    line = None
    previous = None
    for run, value in enumerate(values):
        if value is None:
            line = None
            continue
        x, y = scale.x(run), scale.y(value)
        if line is None:
            line = add(chart, "polyline", points="")
        line.set("points", f"{line.get('points')} {x:.1f},{y:.1f}")
        point = add(chart, "circle", cx=x, cy=y, r=3.5, class_=_direction_class(previous, value))
        add(point, "title", f"{code(run_names[run]).text}: {value:,.12g}")
        previous = value


def _direction_class(previous: float | None, value: float) -> str:
    """Return the CSS class that colours a point by whether its value rose or fell."""
    if previous is None or value == previous:
        return ""
    return "more" if value > previous else "less"


def add(
    parent: ElementTree.Element, tag: str, text: str | None = None, **attributes: float | str
) -> ElementTree.Element:
    """Append an element to `parent`, and return it.

    `class_` becomes `class`, `text_anchor` becomes `text-anchor`, and numbers get one decimal place.
    """
    svg_attributes = {
        name.strip("_").replace("_", "-"): value if isinstance(value, str) else f"{value:.1f}"
        for name, value in attributes.items()
    }
    element = ElementTree.SubElement(parent, tag, svg_attributes)
    element.text = text
    return element
