"""Put a call graph in the shape that the page's scripts read."""

from cgci.profiles.inclusive import CallGraph, GraphCosts
from cgci.report.page.costs import CostsByEvent, by_event


def call_graph_data(graph: CallGraph, function_count: int) -> dict[str, object]:
    """Return the graph's costs for each function, and its caller, callee, cost and count for each edge."""
    zeros = [0] * len(graph.events)

    def function_costs(sides: list[dict[int, list[int]]]) -> CostsByEvent:
        return by_event(graph.events, (map(side.get, range(function_count)) for side in sides))

    def edge_costs(flow: GraphCosts) -> list[list[int] | None]:
        # An edge that this side lacks costs nothing. One whose calls are all recursive has no known cost.
        return [flow.costs.get(edge) if edge in flow.edges else zeros for edge in graph.edges]

    def edge_counts(flow: GraphCosts) -> list[int]:
        return [flow.counts[edge] for edge in graph.edges]

    return {
        "self": function_costs([flow.own for flow in graph.costs_by_profile]),
        "inclusive": function_costs([flow.inclusive for flow in graph.costs_by_profile]),
        "atMost": sorted({function for flow in graph.costs_by_profile for function in flow.at_most}),
        "cycles": graph.cycles,
        "callers": [caller for caller, _ in graph.edges],
        "callees": [callee for _, callee in graph.edges],
        "costs": by_event(graph.events, map(edge_costs, graph.costs_by_profile)),
        "counts": None if graph.is_sampled else [edge_counts(flow) for flow in graph.costs_by_profile],
    }
