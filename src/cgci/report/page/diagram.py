"""The call graph of what changed, or of what costs most, in Graphviz's DOT language."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nlargest

from cgci.model.text import clip
from cgci.profiles.inclusive import CallGraph, Edge
from cgci.report import numbers
from cgci.report.page.catalogue import Catalogue
from cgci.report.page.costs import movement

_MOST_FOCI = 10
_MOST_CALLERS = 6  # above each of them
_MOST_NODES = 24
_WORTH_DRAWING = 0.02  # of the largest movement
_WIDTH = 36

_STYLE = """\
graph [bgcolor=transparent, ranksep=0.3, nodesep=0.25]
node [shape=box, style=rounded, fontname=Courier, fontsize=10, margin="0.14,0.07"]
edge [fontname=Courier, fontsize=9, arrowsize=0.7]"""


@dataclass(frozen=True)
class Diagram:
    graph: CallGraph
    catalogue: Catalogue
    column: int
    decimals: int

    def dot(self, causes: Sequence[int]) -> str | None:
        """None if nothing changed. Colours are left to the page, which has two themes."""
        own = {function: abs(self._own(function)) for function in self.graph.callees}
        least = max(1, _WORTH_DRAWING * max(own.values()))
        moved = [f for f in nlargest(_MOST_FOCI, own, key=own.__getitem__) if own[f] >= least]
        nodes, spine = self._with_callers([f for f in (*causes, *moved) if f in own])
        if not nodes:
            return None
        edges = [
            edge
            for edge in self.graph.edges
            if edge in spine or (edge[0] in nodes and edge[1] in nodes and abs(self._along(edge)) >= least)
        ]
        widest = max([1, *(abs(self._along(edge)) for edge in edges)])
        statements = [
            *(self._node(function, least, function in causes) for function in sorted(nodes)),
            *(self._edge(edge, widest) for edge in edges),
        ]
        return "\n".join(["digraph {", _STYLE, *statements, "}"])

    def _with_callers(self, foci: list[int]) -> tuple[set[int], set[Edge]]:
        """Each is led up to by the calls that account for most of it."""
        into: dict[int, list[Edge]] = defaultdict(list)
        for edge in self.graph.edges:
            if any(edge in flow.costs for flow in self.graph.flows):
                into[edge[1]].append(edge)
        nodes, spine = set(foci), set()
        tips = list(dict.fromkeys(foci))
        for _ in range(_MOST_CALLERS):
            # What calls main is the same in every program.
            climbing = [tip for tip in tips if into[tip] and self.catalogue.short_name(tip) != "main"]
            tips = []
            for tip in climbing:
                caller, _ = edge = max(into[tip], key=lambda edge: abs(self._along(edge)))
                if caller not in nodes and len(nodes) < _MOST_NODES:
                    nodes.add(caller)
                    tips.append(caller)
                if caller in nodes:
                    spine.add(edge)
        return nodes, spine

    def _own(self, function: int) -> int:
        return movement([flow.own.get(function) for flow in self.graph.flows], self.column)

    def _along(self, edge: Edge) -> int:
        """Zero where recursion hides it on either side."""
        if any(edge in flow.edges and edge not in flow.costs for flow in self.graph.flows):
            return 0
        return movement([flow.costs.get(edge) for flow in self.graph.flows], self.column)

    def _node(self, function: int, least: float, is_cause: bool) -> str:
        name, own = self.catalogue.short_name(function), self._own(function)
        # The end of a qualified name says most.
        label = [clip(name[::-1], _WIDTH)[::-1], *([f"self {self._amount(own)}"] if own else [])]
        classes = [self._tone(own if abs(own) >= least else 0), *["cause"] * is_cause]
        return f'f{function} [id=f{function}, class="{" ".join(classes)}", label={_quoted(label)}]'

    def _edge(self, edge: Edge, widest: int) -> str:
        moved = self._along(edge)
        label = [f" {self._amount(moved)}"] if moved else []
        if not self.graph.is_sampled:
            counts = dict.fromkeys(flow.counts[edge] for flow in self.graph.flows)
            label.append(f" {' → '.join(map(numbers.count, counts))}×")
        looks = f'class="{self._tone(moved)}", penwidth={1 + 2 * abs(moved) / widest:.1f}'
        return f"f{edge[0]} -> f{edge[1]} [{looks}, label={_quoted(label)}]"

    def _amount(self, cost: int) -> str:
        is_change = len(self.graph.flows) > 1
        if self.decimals:
            return f"{cost / 10**self.decimals:{'+' * is_change},.{self.decimals}f}"
        return numbers.signed(cost) if is_change else numbers.count(cost)

    def _tone(self, moved: int) -> str:
        if not moved:
            return "plain"
        return "hot" if len(self.graph.flows) == 1 else "more" if moved > 0 else "less"


def _quoted(lines: list[str]) -> str:
    # In a label, Graphviz reads entities as well as backslashes.
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": " ", "\ufffe": "", "\uffff": ""})
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'
