"""Results with fixed times in them."""

from dataclasses import asdict

from verdict.tables import judged, limits

from cgci.model.result import BenchmarkResult, Result
from cgci.model.timing import Times, Timing
from cgci.report.comparison.comment import render_comment
from cgci.report.document import Links
from cgci.verdict.decide import Evidence, decide
from cgci.walltime import intervals, pace

CALM = [1.0, 1.01, 0.99, 1.02, 0.98, 1.0, 1.01, 0.99, 1.005, 0.995] * 2
WILD = [0.5, 3, 0.7, 2.5, 0.6, 2, 1.3, 0.4, 4, 1.5] * 2


def timed(ratio=1, *, limit=None, noise=CALM, seconds=0.1, counts=1, variant=None, acceptance=None, **fields):
    """Head takes `ratio` times as long as base, and runs `counts` times as many instructions."""
    base, head = [seconds] * len(noise), [seconds * ratio * factor for factor in noise]
    time = Timing(
        base=Times(seconds=base, peak_memory=2**20),
        head=Times(seconds=head, peak_memory=3 * 2**30),
        change=intervals.paired_change(base, head),
        pace=pace.of_batches(base, head, 10, limit),
        limit=limit,
        cpus=4,
        family="bench",
        variant=variant or {},
    )
    totals = {"base": {"Ir": 10**6}, "head": {"Ir": round(counts * 10**6)}}
    findings = judged(lambda request: (totals["base"], totals["head"]), limits(Ir=1)).findings
    decision = decide(
        Evidence(findings=findings, time=time, has_time_limit=limit is not None, acceptance=acceptance)
    )
    return BenchmarkResult(**{"name": "bench", **fields}, **totals, **asdict(decision), time=time)


def comment(*benchmarks):
    """As the publish step renders it: from the file."""
    return render_comment(Result.from_json(Result(benchmarks=benchmarks).to_json().encode()), Links())
