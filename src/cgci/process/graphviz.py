"""Lay out a graph with Graphviz."""

from cgci.errors import CgciError
from cgci.process.commands import capture


def render_svg(dot: str) -> str | None:
    """Render a graph in the DOT language as SVG.

    Return None if Graphviz is missing or fails, since a report is still of use without this picture.
    """
    try:
        return capture(["dot", "-Tsvg"], stdin=dot)
    except (CgciError, OSError):
        return None
