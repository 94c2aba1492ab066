"""Walks over a call graph. None recurses, since call chains can be longer than Python's stack."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def reachable(
    successors: Callable[[Node], Iterable[Node]], starts: Iterable[Node], stop: Collection[Node] = ()
) -> set[Node]:
    """The starts and all that they lead to. A node in `stop` is reached, and not left."""
    reached, pending = set(), list(starts)
    while pending:
        if (node := pending.pop()) not in reached:
            reached.add(node)
            pending += () if node in stop else successors(node)
    return reached


def cycles_callees_first(edges: Mapping[Node, Iterable[Node]]) -> list[list[Node]]:
    """Strongly connected components, each after all that it leads to (Tarjan's algorithm)."""
    components: list[list[Node]] = []
    open_nodes: list[Node] = []
    lowest: dict[Node, float] = {}
    for start in edges:
        if start in lowest:
            continue
        lowest[start] = 0
        open_nodes.append(start)
        path = [(start, 0, iter(edges[start]))]
        while path:
            node, depth, successors = path[-1]
            for successor in successors:
                if successor not in lowest:
                    lowest[successor] = len(open_nodes)
                    path.append((successor, len(open_nodes), iter(edges.get(successor, ()))))
                    open_nodes.append(successor)
                    break
                lowest[node] = min(lowest[node], lowest[successor])
            else:
                path.pop()
                if lowest[node] == depth:
                    components.append(open_nodes[depth:])
                    del open_nodes[depth:]
                    lowest.update(dict.fromkeys(components[-1], float("inf")))
                else:
                    lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[node])
    return components
