"""Draw costs over a series of runs as SVG: a small chart a row, each on its own scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

from cgci.report import numbers
from cgci.report.document import code

_WIDTH, _LEFT, _RIGHT = 860, 90, 60
_PLOT, _ABOVE, _BELOW = 90, 40, 30
_MOST_LABELS = 8
_STYLE = """
  svg { background: #fff; color: #1f2328; font: 12px system-ui, sans-serif }
  @media (prefers-color-scheme: dark) { svg { background: #0d1117; color: #e6edf3 } }
  text { fill: currentColor } .title { font-weight: 600; font-size: 13px } .axis { opacity: .65 }
  line { stroke: currentColor; opacity: .15 } polyline { fill: none; stroke: #388bfd; stroke-width: 2 }
  circle { fill: #388bfd } circle.more { fill: #e5534b } circle.less { fill: #2da44e }
"""


@dataclass(frozen=True)
class Series:
    title: str
    values: Sequence[float | None]  # None breaks the line


def draw(labels: Sequence[str], series: Sequence[Series]) -> str:
    height = _ABOVE + _PLOT + _BELOW
    size = {"width": str(_WIDTH), "viewBox": f"0 0 {_WIDTH} {height * len(series)}"}
    svg = ElementTree.Element("svg", size, xmlns="http://www.w3.org/2000/svg")
    add(svg, "style", _STYLE)
    for row, one in enumerate(series):
        _plot(add(svg, "g", transform=f"translate(0 {row * height + _ABOVE})"), labels, one)
    return ElementTree.tostring(svg, encoding="unicode") + "\n"


def _plot(parent: ElementTree.Element, labels: Sequence[str], series: Series) -> None:
    known = [value for value in series.values if value is not None] or [0]
    low, high = min(known), max(known)

    def place(at: int, value: float) -> tuple[float, float]:
        across = at / (len(labels) - 1) if len(labels) > 1 else 0.5
        return _LEFT + across * (_WIDTH - _LEFT - _RIGHT), _PLOT * (
            (high - value) / (high - low) if high > low else 0.5
        )

    add(parent, "text", code(series.title).text, x=10, y=-18, class_="title")
    for level in sorted({low, high}):
        y = place(0, level)[1]
        add(parent, "line", x1=_LEFT, x2=_WIDTH - _RIGHT, y1=y, y2=y)
        add(parent, "text", numbers.count(level), x=_LEFT - 10, y=y + 4, class_="axis", text_anchor="end")
    for at in range(0, len(labels), -(-len(labels) // _MOST_LABELS)):
        label = code(labels[at], most=16).text
        add(parent, "text", label, x=place(at, low)[0], y=_PLOT + 20, class_="axis", text_anchor="middle")

    line, previous = None, None
    for at, value in enumerate(series.values):
        if value is None:
            line = None
            continue
        x, y = place(at, value)
        line = add(parent, "polyline", points="") if line is None else line
        line.set("points", f"{line.get('points')} {x:.1f},{y:.1f}")
        step = "" if previous in (None, value) else "more" if value > (previous or 0) else "less"
        add(
            add(parent, "circle", cx=x, cy=y, r=3.5, class_=step),
            "title",
            f"{code(labels[at]).text}: {value:,.12g}",
        )
        previous = value


def add(
    parent: ElementTree.Element, tag: str, text: str | None = None, **attributes: float | str
) -> ElementTree.Element:
    spelt = {
        name.strip("_").replace("_", "-"): v if isinstance(v, str) else f"{v:.1f}"
        for name, v in attributes.items()
    }
    element = ElementTree.SubElement(parent, tag, spelt)
    element.text = text
    return element
