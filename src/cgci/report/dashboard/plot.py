"""One benchmark's chart: its cost since the first commit shown, with the breaks taken out."""

from collections.abc import Callable, Sequence
from xml.etree.ElementTree import Element

from cgci.history.model import Commit, Trend, TrendPoint
from cgci.report.document import Span
from cgci.report.history import timeline
from cgci.report.history.trend import LEAST_RANGE
from cgci.report.runs.chart import add

_WIDTH, _LEFT, _RIGHT = 960, 70, 40
_ABOVE, _PLOT, _BELOW = 14, 130, 36
_MOST_DATES = 6


def draw(
    parent: Element, trend: Trend, commits: Sequence[Commit], anchor: Callable[[TrendPoint], str]
) -> None:
    """All charts have a column for each of `commits`, so that they line up."""
    svg = add(parent, "svg", viewBox=f"0 -{_ABOVE} {_WIDTH} {_ABOVE + _PLOT + _BELOW}")
    column = (_WIDTH - _LEFT - _RIGHT) / len(commits)
    across = {commit.id: _LEFT + (at + 0.5) * column for at, commit in enumerate(commits)}
    low, high = (pick(step.level for step in trend.steps) for pick in (min, max))
    height = max(high - low, low * LEAST_RANGE)

    def down(level: float) -> float:
        return _PLOT * (0.5 + ((low + high) / 2 - level) / height)

    marks = [1.0, *(level for level in (low, high) if abs(down(level) - down(1)) > 14)]
    for level in marks:
        add(svg, "line", x1=_LEFT, x2=_WIDTH - _RIGHT, y1=down(level), y2=down(level))
        add(svg, "text", timeline.since_first(level), x=_LEFT - 8, y=down(level) + 4, text_anchor="end")
    for commit in commits[:: -(-len(commits) // _MOST_DATES)]:
        add(svg, "text", commit.date, x=across[commit.id], y=_PLOT + 30, text_anchor="middle")

    path = (
        f"{'L' if at and step.change else 'M'}{across[step.commit.id]:.1f} {down(step.level):.1f}"
        for at, step in enumerate(trend.steps)
    )
    add(svg, "path", d="".join(path))
    for step in trend.steps:
        x, change = across[step.commit.id], timeline.change(step)
        if step.broken_by:
            # A tick is enough where the change is known, as hosted runners change CPU all the time.
            top = _PLOT + 6 if step.change else 0
            add(svg, "line", x1=x - column / 2, x2=x - column / 2, y1=top, y2=_PLOT + 14, class_="break")
        link = add(svg, "a", href=f"#{anchor(step)}")
        add(link, "title", Span(f"{step.commit.id[:7]} {change.text} {step.commit.subject[:100]}").text)
        add(link, "rect", x=x - column / 2, y=-_ABOVE, width=column, height=_ABOVE + _PLOT + 14)
        radius = 4 if change.tone not in (None, "faint") else min(3, column / 3)
        add(link, "circle", cx=x, cy=down(step.level), r=radius, class_=change.tone or "")
