"""Reduce an exhibit to the data that the page's scripts read."""

import base64
import gzip
import json
from collections.abc import Callable, Mapping, Sequence

from cgci.model.events import describe
from cgci.model.profile import Profile
from cgci.profiles import units
from cgci.profiles.inclusive import CallGraph, Numbers
from cgci.report import numbers
from cgci.report.document import printable
from cgci.report.page import calls, costs, stacks
from cgci.report.page.assembly import Section
from cgci.report.page.catalogue import Catalogue
from cgci.report.page.diagram import Diagram
from cgci.report.page.page_input import PageInput
from cgci.report.page.source import Source

DrawGraph = Callable[[str], str | None]  # DOT in, SVG out

_WIDEST_HEADING = 16


def section(exhibit: PageInput, draw_graph: DrawGraph) -> Section:
    """Call it while the change's files still exist. A column with no profile is left out."""
    sides = [
        (c, c.profile, root) for c, root in zip(exhibit.columns, exhibit.roots, strict=True) if c.profile
    ]
    measured, roots = [profile for _, profile, _ in sides], [root for _, _, root in sides]
    decimals = units.finest_decimals([*measured, *(exhibit.traced or [])])
    profiles = units.aligned(measured, decimals)
    events, totals = profiles[0].events, [profile.totals() for profile in profiles]
    event = _preferring(exhibit.event, events)
    catalogue = Catalogue(profiles, roots, exhibit.rows)

    trace = None
    traced = units.aligned(exhibit.traced, decimals) if exhibit.traced else profiles
    if traced[0].events and (CallGraph.is_in(traced) or all(profile.has_sites for profile in traced)):
        numbered = catalogue.admit(traced) if exhibit.traced else catalogue.own_numbers()
        trace = _trace(exhibit, traced, numbered, catalogue, decimals, draw_graph)
        trace["isOtherRun"] = any(a is not b for a, b in zip(exhibit.traced or [], measured, strict=False))

    rows = ([row.costs(side) for row in catalogue.listed] for side in range(len(profiles)))
    data = {
        "sides": _headings([printable(column.name) for column, _, _ in sides]),
        "event": event,
        "events": [[name, printable(describe(name)), decimals.get(name, 0)] for name in events],
        "totals": {name: [total[name] for total in totals] for name in events},
        "isCutOff": [profile.unlisted is not None for profile in profiles],
        **catalogue.data(),
        "self": costs.series(
            events, ([list(row.values()) if row else None for row in side] for side in rows)
        ),
        "trace": trace,
    }
    change = numbers.change(totals[0][event], totals[1][event]) if len(totals) > 1 else ""
    return Section(exhibit.name, change, _pack(data))


def _trace(
    exhibit: PageInput,
    traced: Sequence[Profile],
    numbered: Sequence[Numbers],
    catalogue: Catalogue,
    decimals: Mapping[str, int],
    draw_graph: DrawGraph,
) -> dict[str, object]:
    events, totals = traced[0].events, [profile.totals() for profile in traced]
    event = _preferring(exhibit.event, events)
    data: dict[str, object] = {"event": event, "totals": {e: [total[e] for total in totals] for e in events}}
    graph = CallGraph(traced, numbered) if CallGraph.is_in(traced) else None
    if graph:
        blamed = [
            number for cause in exhibit.causes for number in catalogue.named(cause.function, cause.file)
        ]
        dot = Diagram(graph, catalogue, events.index(event), decimals.get(event, 0)).dot(blamed)
        data["calls"] = calls.data(graph, len(catalogue.rows))
        data["stacks"] = stacks.tree(traced, numbered) if graph.is_sampled else None
        data["diagram"] = dot and {"svg": draw_graph(dot)}
    data["seesInlining"] = bool(exhibit.frames)
    source = Source(traced, numbered, graph, events.index(event))
    if exhibit.change and len(traced) > 1:
        frames = exhibit.frames or [{}, {}]
        data["source"] = source.with_text(exhibit.change, exhibit.roots, frames, exhibit.causes)
    elif all(profile.has_sites for profile in traced):
        data["source"] = source.without_text(catalogue)
    return data


def _headings(names: list[str]) -> list[str]:
    """A file's path is too long to head a column of numbers."""
    return names if max(map(len, names)) <= _WIDEST_HEADING else ["base", "head"] if names[1:] else ["Cost"]


def _preferring(event: str, events: list[str]) -> str:
    return event if event in events else events[0]


def _pack(data: object) -> str:
    text = json.dumps(data, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()
