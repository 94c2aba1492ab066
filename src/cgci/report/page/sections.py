"""Reduce a benchmark's page input to the data that the page's scripts read."""

import base64
import gzip
import json
from collections.abc import Callable, Iterator, Mapping, Sequence

from cgci.model.events import describe
from cgci.model.profile import Profile
from cgci.profiles import units
from cgci.profiles.inclusive import CallGraph
from cgci.report import numbers
from cgci.report.document import printable
from cgci.report.page.assembly import Section
from cgci.report.page.calls import call_graph_data
from cgci.report.page.costs import by_event
from cgci.report.page.diagram import Diagram
from cgci.report.page.function_index import FunctionIndex
from cgci.report.page.page_input import PageInput
from cgci.report.page.source import SourceView
from cgci.report.page.stacks import stack_tree_data

RenderGraph = Callable[[str], str | None]  # It turns DOT into SVG, or gives None if it cannot.

_MAX_HEADING_LENGTH = 16  # A longer name, such as a file's path, does not fit above a column of numbers.


def build_section(page_input: PageInput, render_graph: RenderGraph) -> Section:
    """Return one benchmark's section of the page. A column with no profile is left out.

    Call it while the files of `page_input.change` still exist.
    """
    side_names, measured, roots = [], [], []
    for column, root in zip(page_input.columns, page_input.roots, strict=True):
        if column.profile:
            side_names.append(printable(column.name))
            measured.append(column.profile)
            roots.append(root)
    decimals = units.finest_decimals([*measured, *(page_input.traced or [])])
    profiles = units.aligned(measured, decimals)
    events, totals = profiles[0].events, _totals_by_event(profiles)
    event = _event_to_show(page_input.event, events)
    index = FunctionIndex(profiles, roots, page_input.rows)

    # This comes before the index is read, because a traced run can add functions to it.
    trace = None
    traced = units.aligned(page_input.traced, decimals) if page_input.traced else profiles
    if traced[0].events and (CallGraph.is_available(traced) or _have_line_costs(traced)):
        trace = _trace_data(page_input, traced, index, decimals=decimals, render_graph=render_graph)
        pairs = zip(page_input.traced or [], measured, strict=False)
        trace["isOtherRun"] = any(traced_run is not measured_run for traced_run, measured_run in pairs)

    data = {
        "sides": _headings(side_names),
        "event": event,
        "events": [[name, printable(describe(name)), decimals.get(name, 0)] for name in events],
        "totals": totals,
        "isCutOff": [profile.unlisted is not None for profile in profiles],
        **index.data(),
        "self": by_event(events, (_self_costs(index, side) for side in range(len(profiles)))),
        "trace": trace,
    }
    change = ""
    if len(profiles) > 1:
        base_total, head_total = totals[event]
        change = numbers.change(base_total, head_total)
    return Section(page_input.name, change, _pack(data))


def _trace_data(
    page_input: PageInput,
    traced: Sequence[Profile],
    index: FunctionIndex,
    *,
    decimals: Mapping[str, int],
    render_graph: RenderGraph,
) -> dict[str, object]:
    """Return the data for the views that need calls, stacks or lines, and add its functions to `index`."""
    function_numbers = index.add_traced(traced) if page_input.traced else index.table_numbers()
    event = _event_to_show(page_input.event, traced[0].events)
    event_index = traced[0].events.index(event)
    data: dict[str, object] = {"event": event, "totals": _totals_by_event(traced)}
    graph = CallGraph(traced, function_numbers) if CallGraph.is_available(traced) else None
    if graph:
        blamed = [number for cause in page_input.causes for number in index.find(cause.function, cause.file)]
        dot = Diagram(graph, index, event_index, decimals=decimals.get(event, 0)).dot(blamed)
        data["calls"] = call_graph_data(graph, len(index.functions))
        data["stacks"] = stack_tree_data(traced, function_numbers) if graph.is_sampled else None
        data["diagram"] = {"svg": render_graph(dot)} if dot else None
    data["seesInlining"] = bool(page_input.frames)
    source = SourceView(traced, function_numbers, graph, event_index)
    if page_input.change and len(traced) > 1:
        frames = page_input.frames or [{}, {}]
        data["source"] = source.with_text(page_input.change, page_input.roots, frames, page_input.causes)
    elif _have_line_costs(traced):
        data["source"] = source.without_text(index)
    return data


def _have_line_costs(profiles: Sequence[Profile]) -> bool:
    return all(profile.has_sites for profile in profiles)


def _totals_by_event(profiles: Sequence[Profile]) -> dict[str, list[int]]:
    """Return each event's total on each side."""
    sides = [profile.totals() for profile in profiles]
    return {event: [totals[event] for totals in sides] for event in profiles[0].events}


def _self_costs(index: FunctionIndex, side: int) -> Iterator[list[int] | None]:
    """Yield the self cost on one side of each function in the table, or None if that side lacks it."""
    for function in index.table_functions:
        costs = function.costs(side)
        yield list(costs.values()) if costs else None


def _headings(side_names: list[str]) -> list[str]:
    """Return the sides' names, or generic ones if any is too long to head a column."""
    if max(map(len, side_names)) <= _MAX_HEADING_LENGTH:
        return side_names
    return ["base", "head"] if len(side_names) > 1 else ["Cost"]


def _event_to_show(preferred: str, events: list[str]) -> str:
    return preferred if preferred in events else events[0]


def _pack(data: object) -> str:
    """Return the data as JSON, gzipped, in base64, which `Benchmark.unpack` in benchmark.js reverses."""
    text = json.dumps(data, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()
