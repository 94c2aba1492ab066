"""The lines that a reviewer reads first."""

from collections import Counter

from cgci.model.events import describe
from cgci.model.result import BenchmarkResult, Result, Verdict
from cgci.report import numbers
from cgci.report.comparison import timing
from cgci.report.document import Line, Span, code, prose
from cgci.report.numbers import plural

MARKS = {
    Verdict.FAILED: "❌",
    Verdict.REGRESSION: "🔴",
    Verdict.NOT_COMPARED: "⚠️",
    Verdict.ACCEPTED: "🟡",
    Verdict.IMPROVEMENT: "🟢",
    Verdict.NOISY: "⚪",
    Verdict.NEW: "🆕",
    Verdict.REMOVED: "➖",  # noqa: RUF001
    Verdict.UNCHANGED: "⚪",
    Verdict.SKIPPED: "⚪",
}
_ALARMS = (Verdict.FAILED, Verdict.REGRESSION, Verdict.NOT_COMPARED)
_PREDICATES = {
    Verdict.FAILED: "failed",
    Verdict.REGRESSION: "regressed",
    Verdict.NOT_COMPARED: "could not be compared",
    Verdict.ACCEPTED: "regressed, as accepted",
    Verdict.IMPROVEMENT: "improved",
}


def headlines(result: Result) -> list[Line]:
    """The most pressing verdict, then any other that calls for action."""
    if result.verdict in _PREDICATES:
        return [
            _headline(v, result.having(v))
            for v in Verdict
            if result.having(v) and v in (result.verdict, *_ALARMS)
        ]
    compared = len(result.having(Verdict.UNCHANGED, Verdict.NOISY))
    asides = [
        f"{len(found)} {v}"
        for v in (Verdict.NOISY, Verdict.NEW, Verdict.REMOVED, Verdict.SKIPPED)
        if (found := result.having(v))
    ]
    paces = Counter(b.time.pace for b in result.benchmarks if b.time and b.time.has_moved)
    asides += [f"{number} {pace} in wall time" for pace, number in sorted(paces.items())]
    text = (
        f"✅ No change past the limits in {plural(compared, 'benchmark')}"
        if compared
        else "⚪ Nothing to compare yet"
    )
    return [[Span(text + (f" ({', '.join(asides)})" if asides else ""))]]


def _headline(verdict: Verdict, benchmarks: list[BenchmarkResult]) -> Line:
    first = benchmarks[0]
    subject = (
        code(first.name, most=60) if len(benchmarks) == 1 else Span(plural(len(benchmarks), "benchmark"))
    )
    line = [Span(f"{MARKS[verdict]} "), subject, Span(f" {_PREDICATES[verdict]}")]
    if verdict == Verdict.NOT_COMPARED and first.error:
        reason = first.error.partition("\n")[0].partition(". ")[0].partition(", so ")[0].rstrip(".")
        line += prose(f": {reason[:1].lower()}{reason[1:160]}")
    elif len(benchmarks) == 1 and verdict != Verdict.FAILED and first.base and first.head:
        moves = []
        if not first.counts_verdict:
            moves.append(
                _movement(first.event, first.base.get(first.event, 0), first.head.get(first.event, 0))
            )
        if first.time and (first.counts_verdict or first.time.is_over_limit):
            moves.append(timing.movement(first.time.change))
        line[-1:] = prose(f" {' and '.join(moves)}")
        line += [Span(", as accepted")] * (verdict == Verdict.ACCEPTED)
    if any(benchmark.output_changed for benchmark in benchmarks):
        line.append(Span(", and the output changed"))
    return line


def _movement(event: str, base: int, head: int) -> str:
    verb, noun = "runs" if event == "Ir" else "takes", describe(event)
    if base == 0:
        return f"now {verb} {numbers.count(head)} {noun}"
    if head >= 3 * base:
        return f"{verb} {head / base:,.1f} times as many {noun}"
    size = numbers.percent(100 * abs(head - base) / base, 1)
    return f"{verb} {size} {'more' if head > base else 'fewer'} {noun}"
