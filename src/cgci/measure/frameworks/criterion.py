"""Support for Criterion, the Rust framework.

Each batch is one call to a `Bencher::iter*` method. Those are never inlined, so callgrind can write a dump
where each batch begins and ends. timed_sections.c adds a dump at each clock read.
"""

import re
from pathlib import Path

from pydantic import BaseModel, ValidationError

from cgci.errors import CgciError
from cgci.measure.frameworks.framework import (
    Framework,
    Invocation,
    IterationPlan,
    RunProgram,
    TimedSections,
    exact_pattern,
    fixed_width,
)
from cgci.measure.valgrind.images import Dump

_CLOCK_READ = "cgci_mark_read"  # the function that timed_sections.c calls at each one
# A batch with one timed section reads the clock at both ends of the batch, and at both ends of the section.
_READS_OF_A_SIMPLE_BATCH = 4
_NEVER = 10**11  # a clock read that no run reaches
_MOST_DOUBLINGS = 20  # gives about a million iterations


class _CriterionEstimate(BaseModel):
    point_estimate: float  # nanoseconds


class _CriterionReport(BaseModel):
    """Holds the part of estimates.json that cgci reads."""

    median: _CriterionEstimate


class Criterion(Framework):
    """Drives Criterion, whose batches have 1, 2, 4... iterations."""

    key = "criterion"
    title = "Criterion"
    clock_speed_of_brief_run = 100
    signatures = (b"CRITERION_HOME", b"Criterion Benchmark")
    mark = re.compile(r"<?criterion::bencher::\w*Bencher(<.*>|>)::iter(_\w+)?(::<.*>)?(::h[0-9a-f]{16})?")

    async def list_cases(self, command: str, run_program: RunProgram) -> list[str]:
        """Return the names that `--list` prints."""
        arguments = ["--list"]
        if "--bench" not in command.split():
            arguments.append("--bench")
        return re.findall(r"^(.+): bench(?:mark)?$", await run_program(arguments), re.MULTILINE)

    def command_prefix(self, words: list[str]) -> list[str]:
        """Return only the program, because Criterion takes one filter, and no flag twice."""
        return words[:1]

    def counted_invocation(self, case: str, plan: IterationPlan, folder: Path) -> Invocation:
        """Return how to run `case` once as a test, or else in growing batches until the clock jumps."""
        if plan.iterations == 1:
            mode, jump_at_read = ["--test"], _NEVER
        else:
            mode, jump_at_read = ["--profile-time", "1"], plan.clock_jump_at
        return Invocation(
            arguments=[exact_pattern(case), "--bench", *mode],
            env={"CRITERION_HOME": str(folder), "CGCI_JUMP_AT_READ": fixed_width(jump_at_read)},
            # Callgrind loses a wildcard whose pattern begins like another, hence the two spellings.
            valgrind_flags=[
                f"--dump-before={_CLOCK_READ}",
                "--dump-before=*riterion::bencher::*",
                "--dump-after=*criterion::bencher::*",
            ],
        )

    def timed_sections(self, dumps: list[Dump], plan: IterationPlan, folder: Path) -> TimedSections:
        """Pick out the dumps that hold the timed work of the last batch.

        For a last batch of `iter_batched` that makes its inputs twice:

            dump      0      1      2      3     4      5     6      7
            trigger   enter  read   read   read  read   read  read   leave
            read for         batch  start  stop  start  stop  batch
            timed                          yes          yes
            whole batch      yes    yes    yes   yes    yes   yes    yes

        A plain `iter` has nothing to leave out, so its batch is taken whole.
        """
        batch_edges = [index for index, dump in enumerate(dumps) if self.mark.fullmatch(dump.trigger)]
        if len(batch_edges) < 2:
            raise CgciError("Its loop was not seen to run.", "Keep the program's symbols.")
        batch_count = len(batch_edges) // 2
        start, end = batch_edges[-2:]
        reads = [index for index in range(start, end) if dumps[index].trigger == _CLOCK_READ]

        # A case that reads the clock itself would see the jump, and its reads would pass for the timer's.
        if plan.iterations == 1:
            case_reads_clock = len(reads) != _READS_OF_A_SIMPLE_BATCH
        else:
            case_reads_clock = len(reads) % 2 == 1
        has_untimed_parts = "::iter_" in dumps[end].trigger
        whole_batch = has_untimed_parts and (plan.whole_batch or case_reads_clock or not reads)

        if has_untimed_parts and not whole_batch:
            timed = _between_starts_and_stops(dumps, reads)
        else:
            timed = dumps[start + 1 : end + 1]
        return TimedSections(
            dumps=timed,
            iterations=2 ** (batch_count - 1),
            whole_batch=whole_batch,
            jump_points={} if case_reads_clock else _jump_points(dumps[:start]),
        )

    def native_invocation(self, case: str, folder: Path, *, is_brief: bool = False) -> Invocation:
        """Return how to run `case` natively, for much less time than Criterion would take by default."""
        short_run = ["--warm-up-time=1", "--measurement-time=1", "--sample-size=10", "--nresamples=1001"]
        return Invocation(
            arguments=[exact_pattern(case), "--bench", "--noplot", *short_run],
            env={"CRITERION_HOME": str(folder / "criterion")},
        )

    def seconds_per_iteration(self, folder: Path) -> float:
        """Return Criterion's median time for an iteration."""
        try:
            (file,) = folder.glob("criterion/**/new/estimates.json")
            return _CriterionReport.model_validate_json(file.read_bytes()).median.point_estimate / 1e9
        except (ValueError, ValidationError):
            raise CgciError("It wrote no estimates.", "Leave Criterion's `output_directory` alone.") from None


def _between_starts_and_stops(dumps: list[Dump], reads: list[int]) -> list[Dump]:
    """Return the dumps of one batch's timed sections, given the indices of the batch's clock reads."""
    # The first read and the last are for the whole batch. The others start and stop the timer in turn.
    starts, stops = reads[1:-1:2], reads[2::2]
    timed = []
    for start, stop in zip(starts, stops, strict=True):
        timed += dumps[start + 1 : stop + 1]
    return timed


def _jump_points(dumps_before_loop: list[Dump]) -> dict[int, int]:
    """Map each batch's number of iterations to the number of the clock read that begins it.

    A batch with several timed sections reads the clock more often than this assumes. That only brings the
    jump forward, to a smaller batch.
    """
    earlier_reads = sum(dump.trigger == _CLOCK_READ for dump in dumps_before_loop)
    return {
        2**doublings: earlier_reads + _READS_OF_A_SIMPLE_BATCH * doublings + 1
        for doublings in range(1, _MOST_DOUBLINGS + 1)
    }
