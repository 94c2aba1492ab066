"""Support for Google Benchmark.

timed_sections.c recognises each start and stop of the framework's timer by its clock reads, and has callgrind
write a dump there. So the program needs no symbols.
"""

import math
import re
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from cgci.errors import CgciError, IncomparableError, SkippedError
from cgci.measure.frameworks.framework import (
    Framework,
    Invocation,
    IterationPlan,
    RunProgram,
    TimedSections,
    exact_pattern,
    fixed_width,
)
from cgci.measure.pinning import MILLISECOND_STEP, REALISTIC_STEP
from cgci.measure.valgrind.images import Dump

# timed_sections.c calls these functions, and each call triggers a dump.
_TIMER_START = "cgci_mark_start"
_TIMER_STOP = "cgci_mark_stop"
_TOO_MANY_SECTIONS = "cgci_mark_too_many"

_CPU_JUMP_SECONDS = 3600  # as in timed_sections.c
_LEAST_GAP_SECONDS = 100  # far above what clock reads add up to, and far below timed_sections.c's GAP_SECONDS

# A batch that lasts `min_time` seconds is the last. The right value depends on which clock the case uses.
_MIN_TIME_BY_CPU = 100.0  # only a jump reaches it
_MIN_TIME_BY_WALL = 0.01  # small, so that the jump can be, since the case may have deadlines of its own
_MIN_TIME_BY_MANUAL = 0.0  # such a case never sees the jump
_MIN_TIME_OF_BRIEF_RUN = 0.015
_MIN_TIME_OF_NATIVE_RUN = 0.1
_WALL_JUMP_MARGIN = 2  # wall time jumps by this many times `min_time`, to be safely past it

_BATCH_GROWTH = 10  # the factor from one batch to the next, while the clock all but stands still
_MOST_GROWTH_STEPS = 6  # gives a million iterations

_SECONDS_PER_UNIT = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
_INITIALIZE_REMEDY = "Its `main` must pass its arguments to `benchmark::Initialize`."


class _GoogleRow(BaseModel):
    """Holds one repetition of a case, or an aggregate of them. Its times are for one iteration."""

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


class _GoogleReport(BaseModel):
    """Holds the part of the JSON report that cgci reads."""

    benchmarks: list[_GoogleRow]


class GoogleBenchmark(Framework):
    """Drives Google Benchmark, whose batches have 1, 10, 100... iterations."""

    key = "google-benchmark"
    title = "Google Benchmark"
    signatures = (b"RegisterBenchmarkInternal", b"benchmark_list_tests", b"RunSpecifiedBenchmarks")
    mark = re.compile(_TIMER_START)

    async def list_cases(self, command: str, run_program: RunProgram) -> list[str]:
        """Return the names that the program lists, less whatever else its `main` prints."""
        list_flags = ["--benchmark_list_tests=true", "--benchmark_format=console"]
        # What the program prints when no case matches comes from its `main`, not from the framework.
        banner = await run_program([*list_flags, "--benchmark_filter=^$"])
        if re.search(r"^Benchmark +Time +CPU", banner, re.MULTILINE):
            raise CgciError("It runs its cases when asked to list them.", _INITIALIZE_REMEDY)
        banner_lines = {_without_numbers(line) for line in banner.splitlines()}
        listing = await run_program(list_flags)
        return [line for line in listing.splitlines() if _without_numbers(line) not in banner_lines]

    def clock_step(self, case: str) -> int:
        """Return a long step for a case that times itself, and the usual one for any other.

        Such a case never sees the jump, and must reach its `MinTime` by its own clock reads.
        """
        return MILLISECOND_STEP if "/manual_time" in case else REALISTIC_STEP

    def counted_invocation(self, case: str, plan: IterationPlan, folder: Path) -> Invocation:
        """Return how to run `case` in growing batches until the clock jumps."""
        wall_jump_seconds = 0.0
        if "/real_time" in case:
            min_time = _MIN_TIME_BY_WALL
            # A time that the case sets for itself shows in its name, and overrides the flag.
            times_in_name = map(float, re.findall(r"/min_(?:warmup_)?time:([\d.]+)", case))
            wall_jump_seconds = _WALL_JUMP_MARGIN * max([min_time, *times_in_name])
        elif "/manual_time" in case:
            min_time = _MIN_TIME_BY_MANUAL
        else:
            min_time = _MIN_TIME_BY_CPU
        marks = (_TIMER_START, _TIMER_STOP, _TOO_MANY_SECTIONS)
        return Invocation(
            arguments=_arguments(case, folder, min_time),
            env={
                "CGCI_JUMP_AT_SECTION": fixed_width(plan.clock_jump_at),
                "CGCI_WALL_JUMP_MS": fixed_width(round(1000 * wall_jump_seconds)),
            },
            valgrind_flags=[f"--dump-before={mark}" for mark in marks],
        )

    def timed_sections(self, dumps: list[Dump], plan: IterationPlan, folder: Path) -> TimedSections:
        """Pick out the dumps that were written while a timer ran, from the clock jump on.

        For a case that pauses its timer once in each batch, with `clock_jump_at` 3:

            dump      0      1     2      3     4      5     6      7
            trigger   start  stop  start  stop  start  stop  start  stop
            section   1            2            3            4
            timed                                      yes          yes
            whole batch                                yes   yes    yes
        """
        rows = _read_rows(folder)
        triggers = [dump.trigger for dump in dumps]
        if _TOO_MANY_SECTIONS in triggers:
            raise IncomparableError(
                "It pauses its timer thousands of times.", "Pause less often, or give it fewer `Iterations`."
            )
        starts = [index for index, trigger in enumerate(triggers) if trigger == _TIMER_START]
        if not starts:
            raise CgciError("Its timer was not seen to start.", "Link it to the C library dynamically.")
        if len(starts) < plan.clock_jump_at:
            # The case's own waits made a batch long enough before the clock could jump.
            return TimedSections(dumps=dumps, iterations=0, whole_batch=plan.whole_batch)

        threads = rows[0].threads
        repetitions = max(rows[0].repetitions, len(rows))
        sections_per_batch = len(starts) // repetitions
        running_timers = _running_timers(triggers)
        # A timer of the case's own looks like a pause. Then nothing between the marks is left out.
        seems_to_pause = sections_per_batch > threads
        case_has_timer = running_timers[-1] > 0 or (seems_to_pause and any(map(_includes_a_gap, rows)))
        whole_batch = plan.whole_batch or case_has_timer

        first = starts[plan.clock_jump_at - 1]
        last = max(index for index, trigger in enumerate(triggers) if trigger in (_TIMER_START, _TIMER_STOP))
        # The work that follows a trigger is in the next dump.
        timed = [dumps[index + 1] for index in range(first, last) if whole_batch or running_timers[index]]
        case_sets_iterations = rows[0].iterations > threads
        return TimedSections(
            dumps=timed,
            iterations=sum(row.iterations for row in rows),
            whole_batch=whole_batch,
            jump_points={}
            if whole_batch or case_sets_iterations
            else _jump_points(sections_per_batch, threads),
        )

    def native_invocation(self, case: str, folder: Path, *, is_brief: bool = False) -> Invocation:
        """Return how to run `case` natively, for less time than the framework would take by default."""
        return Invocation(
            _arguments(case, folder, _MIN_TIME_OF_BRIEF_RUN if is_brief else _MIN_TIME_OF_NATIVE_RUN)
        )

    def seconds_per_iteration(self, folder: Path) -> float:
        """Return the wall time of an iteration, as the mean over the repetitions."""
        rows = _read_rows(folder)
        return sum(row.real_time * _SECONDS_PER_UNIT[row.time_unit] for row in rows) / len(rows)


def _without_numbers(line: str) -> str:
    """Remove what may differ each time that a line is printed, such as a process id or an address."""
    return re.sub(r"\d[\da-fx.]*", "", line)


def _running_timers(triggers: list[str]) -> list[int]:
    """Return how many timers are running just after each trigger. Each thread has its own."""
    counts, running = [], 0
    for trigger in triggers:
        if trigger == _TIMER_START:
            running += 1
        elif trigger == _TIMER_STOP:
            running -= 1
        counts.append(running)
    return counts


def _includes_a_gap(row: _GoogleRow) -> bool:
    """Tell whether the framework's timer ran on through what timed_sections.c took for a pause.

    Within timed sections CPU time only jumps, by whole hours. Between them timed_sections.c adds a gap, which
    is not a whole hour, and so shows as a remainder.
    """
    seconds = row.cpu_time * _SECONDS_PER_UNIT[row.time_unit] * row.iterations * row.threads
    return abs(math.remainder(seconds, _CPU_JUMP_SECONDS)) > _LEAST_GAP_SECONDS


def _jump_points(sections_per_batch: int, threads: int) -> dict[int, int]:
    """Map each batch's number of iterations to the number of the timed section that begins it."""
    if sections_per_batch == threads:
        return {_BATCH_GROWTH**steps: steps * threads + 1 for steps in range(1, _MOST_GROWTH_STEPS + 1)}
    # The case pauses its timer. Only the first batch's sections were seen, so only the second can be found.
    return {_BATCH_GROWTH: sections_per_batch + 1}


def _arguments(case: str, folder: Path, min_time: float) -> list[str]:
    """Return the flags that run only `case`, and write its report into `folder`."""
    flags = {
        "filter": exact_pattern(case),
        "min_time": min_time,  # in seconds, but with no unit, since 1.7 would refuse one
        "repetitions": 1,
        "report_aggregates_only": "false",
        "out": folder / "report.json",
        "out_format": "json",
    }
    return [f"--benchmark_{name}={value}" for name, value in flags.items()]


def _read_rows(folder: Path) -> list[_GoogleRow]:
    """Return the report's row for each repetition, or their mean if it has only aggregates."""
    try:
        report = _GoogleReport.model_validate_json((folder / "report.json").read_text(errors="replace"))
    except (OSError, ValidationError):
        raise CgciError("It wrote no report.", _INITIALIZE_REMEDY) from None
    for row in report.benchmarks:
        if row.error_message is not None:
            raise CgciError("It reported an error.", "Fix the case, or filter it out.", row.error_message)
        if row.skip_message is not None:
            raise SkippedError(row.skip_message)
    repetitions = [row for row in report.benchmarks if row.run_type == "iteration"]
    means = [row for row in report.benchmarks if row.aggregate_name == "mean"]
    if not repetitions and not means:
        raise CgciError("It ran no case of that name.", "Keep the names of cases the same from run to run.")
    return repetitions or means
