"""The metrics of a benchmark that moved, in the order in which a report tells of them."""

from dataclasses import dataclass

from cgci.model import metrics
from cgci.model.metrics import Metric, Unit
from cgci.model.result import MOVED, BenchmarkResult, Cause, Outcome, Verdict
from cgci.report import numbers

_TOLD_AS_A_RATIO = 3  # From this many times as much, a ratio is easier to take in than a percentage.


@dataclass(frozen=True)
class Move:
    """A confirmed change in one metric of a benchmark."""

    metric: Metric
    verdict: Verdict  # It gives the change its colour: regression, accepted or improvement.
    base: int
    head: int
    string_layout: int  # This much of the change was set aside, as coming from where strings lie.
    causes: list[Cause]


def of(benchmark: BenchmarkResult) -> list[Move]:
    """Return the leading metric's change, then the others, the furthest past its limit first."""
    if benchmark.counted not in MOVED or not benchmark.base or not benchmark.head:
        return []
    base, head = benchmark.base, benchmark.head

    def move(key: str, verdict: Verdict, causes: list[Cause]) -> Move:
        finding = benchmark.finding(key)
        layout = finding.string_layout if finding else 0
        return Move(metrics.named(key), verdict, base.get(key, 0), head.get(key, 0), layout, causes)

    others = [f for f in benchmark.findings if f.outcome.has_moved and f.metric != benchmark.event]
    others.sort(key=lambda finding: -abs(finding.change) / max(finding.allowance, 1))
    return [
        move(benchmark.event, benchmark.counted, benchmark.causes),
        *(
            move(f.metric, benchmark.counted if f.outcome is Outcome.ROSE else Verdict.IMPROVEMENT, f.causes)
            for f in others
        ),
    ]


def with_distinct_causes(benchmark: BenchmarkResult) -> list[Move]:
    """Return the changes that have a cause, less any whose first cause has been told already."""
    by_cause: dict[tuple[str, str | None], Move] = {}
    for move in of(benchmark):
        if move.causes:
            by_cause.setdefault((move.causes[0].function, move.causes[0].file), move)
    return list(by_cause.values())


def amount(metric: Metric, value: int) -> str:
    """Return a metric's value as people read it, in the metric's unit."""
    match metric.unit:
        case Unit.COUNT:
            return numbers.count(value)
        case Unit.BYTES:
            return numbers.size(value)
        case Unit.NANOSECONDS:
            return numbers.duration(value / 1e9)


def phrase(move: Move) -> str:
    """Return what the benchmark does now, such as "runs 4.2% more instructions"."""
    metric, base, head = move.metric, move.base, move.head - move.string_layout
    if base == 0:
        return f"now {metric.verb} {amount(metric, head)} {metric.label}"
    many, fewer = ("many", "fewer") if metric.unit is Unit.COUNT else ("much", "less")
    if head >= _TOLD_AS_A_RATIO * base:
        return f"{metric.verb} {head / base:,.1f} times as {many} {metric.label}"
    size = numbers.percent(100 * abs(head - base) / base, 1)
    return f"{metric.verb} {size} {'more' if head > base else fewer} {metric.label}"
