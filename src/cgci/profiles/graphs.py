"""Walks over a call graph. None recurses, since call chains can be longer than Python's stack."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)

_FINISHED = float("inf")  # A node whose component is complete can lower no other node's link.


def reachable(
    successors: Callable[[Node], Iterable[Node]], starts: Iterable[Node], stop: Collection[Node] = ()
) -> set[Node]:
    """Return the starts and all that they lead to. A node in `stop` is included, but not followed."""
    reached = set()
    pending = list(starts)
    while pending:
        node = pending.pop()
        if node not in reached:
            reached.add(node)
            if node not in stop:
                pending += successors(node)
    return reached


def components_callees_first(edges: Mapping[Node, Iterable[Node]]) -> list[list[Node]]:
    """Return the strongly connected components, each after all that it leads to (Tarjan's algorithm).

    A node's link is the lowest position on the stack that it is known to reach. With main → f ⇄ g → log:

        walk to log    the stack is main f g log
        leave log      its link is its own position, 3, so [log] is a component
        leave g        it reaches f, so its link is 1 and it stays on the stack
        leave f        its link is its own position, 1, so [f, g] is a component
        leave main     [main] is the last component
    """
    components: list[list[Node]] = []
    stack: list[Node] = []  # the nodes that have been visited, and are in no component yet
    link: dict[Node, float] = {}
    for start in edges:
        if start in link:
            continue
        link[start] = 0
        stack.append(start)
        # Each step of the path has a node, its position on the stack, and the successors left to visit.
        path = [(start, 0, iter(edges[start]))]
        while path:
            node, position, successors = path[-1]
            for successor in successors:
                if successor not in link:
                    link[successor] = len(stack)
                    path.append((successor, len(stack), iter(edges.get(successor, ()))))
                    stack.append(successor)
                    break
                link[node] = min(link[node], link[successor])
            else:
                # Every successor has been visited, so the walk leaves this node.
                path.pop()
                if link[node] == position:
                    component = stack[position:]
                    del stack[position:]
                    link.update(dict.fromkeys(component, _FINISHED))
                    components.append(component)
                else:
                    parent = path[-1][0]
                    link[parent] = min(link[parent], link[node])
    return components
