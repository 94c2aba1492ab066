"""Write the call graph of what changed, or of what costs most, in Graphviz's DOT language."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nlargest

from cgci.model.text import clip
from cgci.profiles.inclusive import CallGraph, Edge
from cgci.report import numbers
from cgci.report.page.costs import change_or_cost
from cgci.report.page.function_index import FunctionIndex

# These limits keep the picture small enough to read.
_MAX_TOP_FUNCTIONS = 10
_MAX_CALLER_DEPTH = 6  # above each cause and top function
_MAX_NODES = 24
_MIN_SHARE_OF_LARGEST = 0.02  # An amount under this fraction of the largest function's is not significant.
_MAX_NAME_LENGTH = 36

_STYLE = """\
graph [bgcolor=transparent, ranksep=0.3, nodesep=0.25]
node [shape=box, style=rounded, fontname=Courier, fontsize=10, margin="0.14,0.07"]
edge [fontname=Courier, fontsize=9, arrowsize=0.7]"""


@dataclass(frozen=True)
class Diagram:
    """Chooses and labels the part of a call graph to show, for one event.

    The *amount* of a function or a call is its change in cost, or its cost if there is only one profile.
    """

    graph: CallGraph
    index: FunctionIndex
    event_index: int
    decimals: int

    def dot(self, causes: Sequence[int]) -> str | None:
        """Return the DOT text for the causes, the top functions and their callers, or None if there are none.

        Colours are left to the page, which has two themes.
        """
        sizes = {function: abs(self._self_amount(function)) for function in self.graph.callees}
        threshold = max(1, _MIN_SHARE_OF_LARGEST * max(sizes.values()))
        largest = nlargest(_MAX_TOP_FUNCTIONS, sizes, key=sizes.__getitem__)
        top_functions = [function for function in largest if sizes[function] >= threshold]
        causes_in_graph = [function for function in causes if function in sizes]
        nodes, caller_edges = self._with_callers([*causes_in_graph, *top_functions])
        if not nodes:
            return None
        edges = [
            edge
            for edge in self.graph.edges
            if edge in caller_edges or (nodes.issuperset(edge) and abs(self._call_amount(edge)) >= threshold)
        ]
        largest_call = max([1, *(abs(self._call_amount(edge)) for edge in edges)])
        statements = [
            *(self._node(function, threshold, is_cause=function in causes) for function in sorted(nodes)),
            *(self._edge(edge, largest_call) for edge in edges),
        ]
        return "\n".join(["digraph {", _STYLE, *statements, "}"])

    def _with_callers(self, functions: list[int]) -> tuple[set[int], set[Edge]]:
        """Return the functions together with a chain of callers above each, and the edges of those chains.

        Each step up a chain follows the call that accounts for most of the callee's amount.
        """
        edges_into: dict[int, list[Edge]] = defaultdict(list)
        for edge in self.graph.edges:
            if any(edge in flow.costs for flow in self.graph.costs_by_profile):
                _, callee = edge
                edges_into[callee].append(edge)
        nodes, edges = set(functions), set()
        frontier = list(dict.fromkeys(functions))
        for _ in range(_MAX_CALLER_DEPTH):
            new_callers = []
            for callee in frontier:
                # What calls main is the same in every program.
                if not edges_into[callee] or self.index.short_name(callee) == "main":
                    continue
                heaviest = max(edges_into[callee], key=lambda edge: abs(self._call_amount(edge)))
                caller, _ = heaviest
                if caller not in nodes and len(nodes) < _MAX_NODES:
                    nodes.add(caller)
                    new_callers.append(caller)
                if caller in nodes:
                    edges.add(heaviest)
            frontier = new_callers
        return nodes, edges

    def _self_amount(self, function: int) -> int:
        return change_or_cost(
            [flow.own.get(function) for flow in self.graph.costs_by_profile], self.event_index
        )

    def _call_amount(self, edge: Edge) -> int:
        """Return the inclusive amount of an edge's calls, or zero where recursion hides it on either side."""
        if any(edge in flow.edges and edge not in flow.costs for flow in self.graph.costs_by_profile):
            return 0
        return change_or_cost(
            [flow.costs.get(edge) for flow in self.graph.costs_by_profile], self.event_index
        )

    def _node(self, function: int, threshold: float, *, is_cause: bool) -> str:
        """Return the DOT statement for a function, which is coloured if its amount reaches `threshold`."""
        name, amount = self.index.short_name(function), self._self_amount(function)
        # The end of a qualified name says most, so it is the start that is cut.
        label = [clip(name[::-1], _MAX_NAME_LENGTH)[::-1]]
        if amount:
            label.append(f"self {self._format(amount)}")
        classes = self._css_class(amount if abs(amount) >= threshold else 0)
        if is_cause:
            classes += " cause"
        return f'f{function} [id=f{function}, class="{classes}", label={_quote_label(label)}]'

    def _edge(self, edge: Edge, largest_call: int) -> str:
        """Return the DOT statement for an edge, which is 1 to 3 points thick according to its amount."""
        caller, callee = edge
        amount = self._call_amount(edge)
        label = [f" {self._format(amount)}"] if amount else []
        if not self.graph.is_sampled:
            distinct_counts = dict.fromkeys(flow.counts[edge] for flow in self.graph.costs_by_profile)
            label.append(f" {' → '.join(map(numbers.count, distinct_counts))}×")
        style = f'class="{self._css_class(amount)}", penwidth={1 + 2 * abs(amount) / largest_call:.1f}'
        return f"f{caller} -> f{callee} [{style}, label={_quote_label(label)}]"

    @property
    def _is_comparison(self) -> bool:
        return len(self.graph.costs_by_profile) > 1

    def _format(self, amount: int) -> str:
        if self.decimals:
            sign = "+" if self._is_comparison else ""
            return f"{amount / 10**self.decimals:{sign},.{self.decimals}f}"
        return numbers.signed(amount) if self._is_comparison else numbers.count(amount)

    def _css_class(self, amount: int) -> str:
        if not amount:
            return "plain"
        if not self._is_comparison:
            return "hot"
        return "more" if amount > 0 else "less"


def _quote_label(lines: list[str]) -> str:
    """Return the lines as one quoted DOT string."""
    # In a label, Graphviz reads entities as well as backslashes.
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": " ", "\ufffe": "", "\uffff": ""})
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'
