"""Google Benchmark. laps.c marks each start and stop of its timer, so symbols are not needed."""

import math
import re
from itertools import accumulate
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from cgci.errors import CgciError, IncomparableError, SkippedError
from cgci.measure.frameworks.framework import (
    Ask,
    Framework,
    Invocation,
    IterationPlan,
    TimedSections,
    exactly,
    fixed_width,
)
from cgci.measure.pinning import MILLISECOND_A_READ, MOMENT_A_READ
from cgci.measure.valgrind import Dump

_START, _STOP, _TOO_MANY = "cgci_mark_start", "cgci_mark_stop", "cgci_mark_too_many"
_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
_INITIALIZE = "Its `main` must pass its arguments to `benchmark::Initialize`."


class _Row(BaseModel):
    run_type: str = "iteration"
    aggregate_name: str = "mean"
    repetitions: int = 1
    threads: int = 1
    iterations: int = 0
    real_time: float = 0
    cpu_time: float = 0
    time_unit: Literal["ns", "us", "ms", "s"] = "ns"
    error_message: str | None = None
    skip_message: str | None = None


class _Report(BaseModel):
    benchmarks: list[_Row]


class GoogleBenchmark(Framework):
    key = "google-benchmark"
    title = "Google Benchmark"
    signatures = (b"RegisterBenchmarkInternal", b"benchmark_list_tests", b"RunSpecifiedBenchmarks")
    mark = re.compile(_START)

    async def cases(self, command: str, ask: Ask) -> list[str]:
        listing = ["--benchmark_list_tests=true", "--benchmark_format=console"]
        # What it prints when no case matches is its `main`'s own.
        banner = await ask([*listing, "--benchmark_filter=^$"])
        if re.search(r"^Benchmark +Time +CPU", banner, re.MULTILINE):
            raise CgciError("It runs its cases when asked to list them.", _INITIALIZE)
        noise = {_without_numbers(line) for line in banner.splitlines()}
        return [line for line in (await ask(listing)).splitlines() if _without_numbers(line) not in noise]

    def clock_step(self, case: str) -> int:
        """A case that times itself never sees the leap, and must reach its `MinTime` by its own reads."""
        return MILLISECOND_A_READ if "/manual_time" in case else MOMENT_A_READ

    def counting(self, case: str, plan: IterationPlan, folder: Path) -> Invocation:
        enough, wall_leap = 0.0 if "/manual_time" in case else 100.0, 0.0  # seconds
        if "/real_time" in case:
            enough = 0.01
            wall_leap = 2 * max([enough, *map(float, re.findall(r"/min_(?:warmup_)?time:([\d.]+)", case))])
        return Invocation(
            _arguments(case, folder, enough),
            {
                "CGCI_LEAP_AT_LAP": fixed_width(plan.clock_jump_at),
                "CGCI_WALL_LEAP": fixed_width(round(1000 * wall_leap)),
            },
            [f"--dump-before={mark}" for mark in (_START, _STOP, _TOO_MANY)],
        )

    def timed_sections(self, dumps: list[Dump], plan: IterationPlan, folder: Path) -> TimedSections:
        rows = _rows(folder)
        marks = [dump.trigger for dump in dumps]
        if _TOO_MANY in marks:
            raise IncomparableError(
                "It pauses its timer thousands of times.", "Pause less often, or give it fewer `Iterations`."
            )
        starts = [at for at, mark in enumerate(marks) if mark == _START]
        if not starts:
            raise CgciError("Its timer was not seen to start.", "Link it to the C library dynamically.")
        if len(starts) < plan.clock_jump_at:  # its own waits made an earlier batch long enough
            return TimedSections(dumps, 0, plan.coarse)
        threads, repetitions = rows[0].threads, max(rows[0].repetitions, len(rows))
        laps_a_batch = len(starts) // repetitions
        running = list(accumulate((mark == _START) - (mark == _STOP) for mark in marks))
        # A timer of the case's own looks like a pause. Then nothing between the marks is left out.
        coarse = plan.coarse or running[-1] > 0 or (laps_a_batch > threads and any(map(_timed_a_gap, rows)))
        end = max(at for at, mark in enumerate(marks) if mark in (_START, _STOP))
        timed = [dumps[at + 1] for at in range(starts[plan.clock_jump_at - 1], end) if coarse or running[at]]

        if coarse or rows[0].iterations > threads:  # it sets its own number
            leaps = {}
        elif laps_a_batch == threads:
            leaps = {10**batches: batches * threads + 1 for batches in range(1, 7)}
        else:
            leaps = {10: laps_a_batch + 1}
        return TimedSections(timed, sum(row.iterations for row in rows), coarse, leaps)

    def timing(self, case: str, folder: Path) -> Invocation:
        return Invocation(_arguments(case, folder, 0.1))

    def seconds(self, folder: Path) -> float:
        rows = _rows(folder)
        return sum(row.real_time * _SECONDS[row.time_unit] for row in rows) / len(rows)


def _without_numbers(line: str) -> str:
    return re.sub(r"\d[\da-fx.]*", "", line)


def _timed_a_gap(row: _Row) -> bool:
    """Within laps the clock only leaps, by whole hours."""
    seconds = row.cpu_time * _SECONDS[row.time_unit] * row.iterations * row.threads
    return abs(math.remainder(seconds, 3600)) > 100


def _arguments(case: str, folder: Path, seconds: float) -> list[str]:
    flags = {
        "filter": exactly(case),
        "min_time": seconds,  # with no unit, which 1.7 would refuse
        "repetitions": 1,
        "report_aggregates_only": "false",
        "out": folder / "report.json",
        "out_format": "json",
    }
    return [f"--benchmark_{name}={value}" for name, value in flags.items()]


def _rows(folder: Path) -> list[_Row]:
    """One for each repetition, or else their mean."""
    try:
        rows = _Report.model_validate_json((folder / "report.json").read_text(errors="replace")).benchmarks
    except (OSError, ValidationError):
        raise CgciError("It wrote no report.", _INITIALIZE) from None
    for row in rows:
        if row.error_message is not None:
            raise CgciError("It reported an error.", "Fix the case, or filter it out.", row.error_message)
        if row.skip_message is not None:
            raise SkippedError(row.skip_message)
    plain = [row for row in rows if row.run_type == "iteration"]
    if not (rows := plain or [row for row in rows if row.aggregate_name == "mean"]):
        raise CgciError("It ran no case of that name.", "Keep the names of cases the same from run to run.")
    return rows
