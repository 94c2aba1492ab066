"""The metrics of a benchmark that moved, in the order in which a report tells of them."""

from dataclasses import dataclass

from cgci.model import metrics
from cgci.model.metrics import Metric, Unit
from cgci.model.result import MOVED, Aside, BenchmarkResult, Cause, MetricResult, Outcome, Verdict
from cgci.report import numbers

_TOLD_AS_A_RATIO = 3  # From this many times as much, a ratio is easier to take in than a percentage.


@dataclass(frozen=True)
class Move:
    """A confirmed change in one metric of a benchmark."""

    metric: Metric
    verdict: Verdict  # It gives the change its colour: regression, accepted or improvement.
    base: int
    head: int
    finding: MetricResult | None  # A result of the first release has none.
    causes: list[Cause]


def of(benchmark: BenchmarkResult) -> list[Move]:
    """Return the leading metric's change, then the others, the furthest past its limit first."""
    if benchmark.counted not in MOVED or not benchmark.base or not benchmark.head:
        return []
    base, head = benchmark.base, benchmark.head

    def move(key: str, verdict: Verdict) -> Move:
        finding = benchmark.finding(key)
        causes = finding.causes if finding else benchmark.causes
        return Move(metrics.named(key), verdict, base.get(key, 0), head.get(key, 0), finding, causes)

    others = [f for f in benchmark.findings if f.outcome.has_moved and f.metric != benchmark.event]
    others.sort(key=lambda finding: -abs(finding.change) / max(finding.allowance, 1))
    return [
        move(benchmark.event, benchmark.counted),
        *(
            move(f.metric, benchmark.counted if f.outcome is Outcome.ROSE else Verdict.IMPROVEMENT)
            for f in others
        ),
    ]


def with_distinct_causes(benchmark: BenchmarkResult) -> list[Move]:
    """Return the changes that have a cause, less any whose first cause has been told already."""
    if is_overruled_by_check(benchmark):
        return []
    by_cause: dict[tuple[str, str | None], Move] = {}
    for move in of(benchmark):
        if move.causes:
            by_cause.setdefault((move.causes[0].function, move.causes[0].file), move)
    return list(by_cause.values())


def is_overruled_by_check(benchmark: BenchmarkResult) -> bool:
    """Return whether the stopwatch showed its counts to mislead. Their causes would then mislead too."""
    return bool(benchmark.counts_verdict and benchmark.time and benchmark.time.is_check)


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
    finding = move.finding
    if not finding or not finding.set_aside:
        return _phrase(move.metric, move.base, move.head)
    judged = _phrase(move.metric, finding.base, finding.base + finding.change)
    return f"{judged} of its own" if Aside.LOADER in finding.set_aside else judged


def _phrase(metric: Metric, base: int, head: int) -> str:
    if base == 0:
        return f"now {metric.verb} {amount(metric, head)} {metric.label}"
    many, fewer = ("many", "fewer") if metric.unit is Unit.COUNT else ("much", "less")
    if head >= _TOLD_AS_A_RATIO * base:
        return f"{metric.verb} {head / base:,.1f} times as {many} {metric.label}"
    size = numbers.percent(100 * abs(head - base) / base, 1)
    return f"{metric.verb} {size} {'more' if head > base else fewer} {metric.label}"
