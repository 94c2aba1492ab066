"""Reduce a measurement to a record, which is small enough to keep for ever."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime

from cgci.history.model import EVENT, Breakdown, Breakdowns, Record, RecordedBenchmark
from cgci.history.series import count_change
from cgci.model.metrics import METRICS
from cgci.model.result import LARGEST_COUNT, BenchmarkResult, Result, Revision
from cgci.model.text import clip
from cgci.profiles import names

# A build can write anything into a result, so each part of a record is bounded.
_MAX_FUNCTIONS = 50
_MAX_CHANGED_FUNCTIONS = 10
_MAX_ENVIRONMENT_FACTS = 20
_MAX_TEXT_LENGTH = 200
_MAX_PARSED_NAME_LENGTH = 10 * _MAX_TEXT_LENGTH


def from_result(result: Result, head: Revision, suite: str) -> tuple[Record, Breakdowns]:
    """Return the record of a comparison, with each benchmark whose instructions were counted in head."""
    measured = {
        benchmark.name: _reduce(benchmark)
        for benchmark in result.benchmarks
        if benchmark.head and benchmark.head.get(EVENT)
    }
    return from_commit(head, result.environment, measured, base=result.base, suite=suite)


def from_commit(
    head: Revision,
    environment: dict[str, str],
    measured: dict[str, tuple[RecordedBenchmark, Breakdown]],
    base: Revision | None = None,
    suite: str = "",
) -> tuple[Record, Breakdowns]:
    """Return a record, with the present time, of the benchmarks that were `measured` at `head`."""
    facts = sorted(environment.items())[:_MAX_ENVIRONMENT_FACTS]
    record = Record(
        head=head,
        base=base,
        suite=suite,
        recorded=datetime.now(UTC).replace(microsecond=0),
        environment={clip(fact, _MAX_TEXT_LENGTH): clip(value, _MAX_TEXT_LENGTH) for fact, value in facts},
        benchmarks={name: totals for name, (totals, _) in measured.items()},
    )
    return record, Breakdowns(benchmarks={name: functions for name, (_, functions) in measured.items()})


def breakdown(costs: Iterable[tuple[str, int]], deltas: Iterable[tuple[str, int]] = ()) -> Breakdown:
    """Return the largest self costs and changes, out of pairs of a function's name and a count."""
    ranked = _largest_first(costs)
    return Breakdown(
        costs=dict(sorted(ranked[:_MAX_FUNCTIONS])),  # Git packs files better when their order is steady.
        cutoff=ranked[_MAX_FUNCTIONS][1] if len(ranked) > _MAX_FUNCTIONS else 0,
        moved=dict(_largest_first(deltas)[:_MAX_CHANGED_FUNCTIONS]),
    )


def _reduce(benchmark: BenchmarkResult) -> tuple[RecordedBenchmark, Breakdown]:
    """Return the totals and the costs by function that are kept of a compared benchmark."""
    change = count_change(benchmark)
    head_totals = benchmark.head or {}
    recorded = RecordedBenchmark(
        totals={key: value for key, value in head_totals.items() if key in METRICS},
        base=change.before if change else None,
        verdict=benchmark.counted,
        spread=benchmark.spread,
    )
    costs = [(function.name, (function.head or {}).get(EVENT, 0)) for function in benchmark.functions]
    deltas = [(function.name, function.delta(EVENT)) for function in benchmark.functions] if change else []
    return recorded, breakdown(costs, deltas)


def _largest_first(costs: Iterable[tuple[str, int]]) -> list[tuple[str, int]]:
    """Return the costs that are not zero, bounded and sorted by size.

    Functions with the same name are added up, so that a function keeps its row when its file moves.
    """
    sums: Counter[str] = Counter()
    for name, cost in costs:
        sums[clip(names.fold(name[:_MAX_PARSED_NAME_LENGTH]), _MAX_TEXT_LENGTH)] += cost
    bound = LARGEST_COUNT - 1
    bounded = [(name, max(-bound, min(cost, bound))) for name, cost in sums.items() if cost]
    return sorted(bounded, key=lambda row: (-abs(row[1]), row[0]))
