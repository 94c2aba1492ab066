"""The lines that a reviewer reads first."""

import re
from collections import Counter

from cgci.model.result import BenchmarkResult, Result, Verdict
from cgci.report.comparison import moves, timing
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
_CALL_FOR_ACTION = (Verdict.FAILED, Verdict.REGRESSION, Verdict.NOT_COMPARED)
_PREDICATES = {
    Verdict.FAILED: "failed",
    Verdict.REGRESSION: "regressed",
    Verdict.NOT_COMPARED: "could not be compared",
    Verdict.ACCEPTED: "regressed, as accepted",
    Verdict.IMPROVEMENT: "improved",
}
_LONGEST_NAME, _LONGEST_REASON = 60, 160


def headlines(result: Result) -> list[Line]:
    """Return a line on the most pressing verdict, then one on each other that calls for action."""
    if result.verdict not in _PREDICATES:
        return [_quiet_headline(result)]
    verdicts = [verdict for verdict in Verdict if verdict in (result.verdict, *_CALL_FOR_ACTION)]
    return [_headline(verdict, result.having(verdict)) for verdict in verdicts if result.having(verdict)]


def _quiet_headline(result: Result) -> Line:
    verdicts = Counter(benchmark.verdict for benchmark in result.benchmarks)
    mentioned = (Verdict.NOISY, Verdict.NEW, Verdict.REMOVED, Verdict.SKIPPED)
    asides = [f"{verdicts[verdict]} {verdict}" for verdict in mentioned if verdicts[verdict]]
    paces = Counter(
        b.time.pace for b in result.benchmarks if b.time and b.time.has_moved and not b.time.is_check
    )
    asides += [f"{number} {pace} in wall time" for pace, number in sorted(paces.items())]
    text = "⚪ Nothing to compare yet"
    if compared := verdicts[Verdict.UNCHANGED] + verdicts[Verdict.NOISY]:
        text = f"✅ No change past the limits in {plural(compared, 'benchmark')}"
    return [Span(f"{text} ({', '.join(asides)})" if asides else text)]


def _headline(verdict: Verdict, benchmarks: list[BenchmarkResult]) -> Line:
    first, is_alone = benchmarks[0], len(benchmarks) == 1
    subject = code(first.name, most=_LONGEST_NAME) if is_alone else Span(plural(len(benchmarks), "benchmark"))
    predicate = _PREDICATES[verdict]
    if verdict == Verdict.NOT_COMPARED and first.error:
        predicate += f": {_first_clause(first.error)}"
    elif is_alone and verdict != Verdict.FAILED and (changes := _changes(first)):
        predicate = f"{changes}, as accepted" if verdict == Verdict.ACCEPTED else changes
    line = [Span(f"{MARKS[verdict]} "), subject, *prose(f" {predicate}")]
    if any(benchmark.output_changed for benchmark in benchmarks):
        line.append(Span(", and the output changed"))
    return line


def _changes(benchmark: BenchmarkResult) -> str:
    """Return what gave a benchmark its verdict: its leading metric, its time, or both."""
    is_overruled = benchmark.counts_verdict is not None
    phrases = [] if is_overruled else [moves.phrase(move) for move in moves.of(benchmark)[:1]]
    if benchmark.time and (is_overruled or benchmark.time.is_over_limit):
        phrases.append(timing.movement(benchmark.time.change))
    return " and ".join(phrases)


def _first_clause(error: str) -> str:
    clause = error.partition("\n")[0].partition(". ")[0].partition(", so ")[0].rstrip(".")
    return re.sub(r"(^|, )[A-Z](?![A-Z])", lambda start: start[0].lower(), clause[:_LONGEST_REASON])
