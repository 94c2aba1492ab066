"""Reduce a measurement to what is worth keeping for ever."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime

from cgci.history import trends
from cgci.history.model import EVENT, Breakdown, Breakdowns, Record, RecordedBenchmark
from cgci.model.events import COUNTED, CYCLES
from cgci.model.result import LARGEST_COUNT, BenchmarkResult, Result, Revision
from cgci.model.text import clip
from cgci.profiles import names

_MOST_FUNCTIONS, _MOST_MOVES, _MOST_FACTS, _LONGEST = 50, 10, 20, 200


def of_result(result: Result, head: Revision, suite: str) -> tuple[Record, Breakdowns]:
    """A build can write anything into a result, so each part is bounded."""
    measured = {b.name: _compared(b) for b in result.benchmarks if b.head and b.head.get(EVENT)}
    return of_commit(head, result.environment, measured, result.base, suite)


def of_commit(
    head: Revision,
    environment: dict[str, str],
    measured: dict[str, tuple[RecordedBenchmark, Breakdown]],
    base: Revision | None = None,
    suite: str = "",
) -> tuple[Record, Breakdowns]:
    facts = sorted(environment.items())[:_MOST_FACTS]
    record = Record(
        head=head,
        base=base,
        suite=suite,
        recorded=datetime.now(UTC).replace(microsecond=0),
        environment={clip(fact, _LONGEST): clip(value, _LONGEST) for fact, value in facts},
        benchmarks={name: entry for name, (entry, _) in measured.items()},
    )
    return record, Breakdowns(benchmarks={name: functions for name, (_, functions) in measured.items()})


def breakdown(costs: Iterable[tuple[str, int]], deltas: Iterable[tuple[str, int]] = ()) -> Breakdown:
    ranked = _ranked(costs)
    return Breakdown(
        costs=dict(sorted(ranked[:_MOST_FUNCTIONS])),  # a steady order packs better
        cutoff=ranked[_MOST_FUNCTIONS][1] if len(ranked) > _MOST_FUNCTIONS else 0,
        moved=dict(_ranked(deltas)[:_MOST_MOVES]),
    )


def _compared(benchmark: BenchmarkResult) -> tuple[RecordedBenchmark, Breakdown]:
    change = trends.change_in(benchmark)
    entry = RecordedBenchmark(
        totals={event: n for event, n in (benchmark.head or {}).items() if event in (*COUNTED, CYCLES)},
        base=change.before if change else None,
        verdict=benchmark.counted,
        spread=benchmark.spread,
    )
    costs = ((f.name, (f.head or {}).get(EVENT, 0)) for f in benchmark.functions)
    return entry, breakdown(costs, ((f.name, f.delta(EVENT)) for f in benchmark.functions if change))


def _ranked(costs: Iterable[tuple[str, int]]) -> list[tuple[str, int]]:
    """Namesakes are added up, so that a function keeps its row when its file moves."""
    sums: Counter[str] = Counter()
    for name, cost in costs:
        sums[clip(names.fold(name[: 10 * _LONGEST]), _LONGEST)] += cost
    bounded = (
        (name, max(1 - LARGEST_COUNT, min(cost, LARGEST_COUNT - 1))) for name, cost in sums.items() if cost
    )
    return sorted(bounded, key=lambda row: (-abs(row[1]), row[0]))
