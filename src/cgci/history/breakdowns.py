"""Find which functions changed cost between two records of a benchmark."""

from collections.abc import Iterator

from cgci.history.model import Breakdown, SelfCostChange


def function_changes(*, before: Breakdown | None, after: Breakdown) -> list[SelfCostChange]:
    """Return the changes in self cost, largest first.

    Without `before`, they are the ones that the later record's own comparison found.
    """
    if before is None:
        changes = [SelfCostChange(name, delta) for name, delta in after.moved.items()]
    else:
        changes = list(_differences(before, after))
    nonzero = [change for change in changes if change.delta]
    return sorted(nonzero, key=lambda change: (-abs(change.delta), change.function))


def _differences(before: Breakdown, after: Breakdown) -> Iterator[SelfCostChange]:
    """Yield each function's change. One that a side does not list may have cost up to its cutoff there."""
    for name in {*before.costs, *after.costs}:
        if name not in before.costs:
            yield SelfCostChange(name, max(0, after.costs[name] - before.cutoff), is_exact=not before.cutoff)
        elif name not in after.costs:
            yield SelfCostChange(name, min(0, after.cutoff - before.costs[name]), is_exact=not after.cutoff)
        else:
            yield SelfCostChange(name, after.costs[name] - before.costs[name])
