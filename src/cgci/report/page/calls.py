"""A call graph in the shape that the page reads."""

from cgci.profiles.inclusive import CallGraph
from cgci.report.page.costs import series


def data(graph: CallGraph, functions: int) -> dict[str, object]:
    def by_function(tables: list[dict[int, list[int]]]) -> object:
        return series(graph.events, (map(table.get, range(functions)) for table in tables))

    zeros = [0] * len(graph.events)
    costs = ([f.costs.get(e) if e in f.edges else zeros for e in graph.edges] for f in graph.flows)
    return {
        "self": by_function([flow.own for flow in graph.flows]),
        "inclusive": by_function([flow.inclusive for flow in graph.flows]),
        "atMost": sorted({function for flow in graph.flows for function in flow.at_most}),
        "cycles": graph.cycles,
        "callers": [caller for caller, _ in graph.edges],
        "callees": [callee for _, callee in graph.edges],
        "costs": series(graph.events, costs),
        "counts": None if graph.is_sampled else [[f.counts[e] for e in graph.edges] for f in graph.flows],
    }
