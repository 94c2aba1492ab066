"""The pull request's comment."""

from collections.abc import Mapping

from cgci.history.model import Trend
from cgci.model.result import Result
from cgci.report.comparison.summary import Room, summarise
from cgci.report.document import Links
from cgci.report.render.markdown import MAX_BYTES, draw

_ROOMS = [Room(), Room(50, 5, 10, 15, 20), Room(25, 2, 5, 10, 10), Room(10, 1, 3, 5, 3), Room(3, 0, 0, 3, 1)]


def render_comment(result: Result, links: Links, trends: Mapping[str, Trend] | None = None) -> str:
    for room in _ROOMS:
        text = draw(summarise(result, links, room, trends))
        if len(text.encode()) <= MAX_BYTES:
            break
    return text
