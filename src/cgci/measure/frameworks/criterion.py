"""Criterion. Its `Bencher::iter*` are never inlined, so callgrind can mark each batch's edges."""

import re
from pathlib import Path

from pydantic import BaseModel, ValidationError

from cgci.errors import CgciError
from cgci.measure.frameworks.framework import (
    Ask,
    Framework,
    Invocation,
    IterationPlan,
    TimedSections,
    exactly,
    fixed_width,
)
from cgci.measure.valgrind import Dump

_READ = "cgci_mark_read"
_READS_OF_ONE_LAP = 4
_NEVER = 10**11


class _Estimate(BaseModel):
    point_estimate: float  # nanoseconds


class _Estimates(BaseModel):
    median: _Estimate


class Criterion(Framework):
    key = "criterion"
    title = "Criterion"
    signatures = (b"CRITERION_HOME", b"Criterion Benchmark")
    mark = re.compile(r"<?criterion::bencher::\w*Bencher(<.*>|>)::iter(_\w+)?(::<.*>)?(::h[0-9a-f]{16})?")

    async def cases(self, command: str, ask: Ask) -> list[str]:
        listing = await ask(["--list", *["--bench"] * ("--bench" not in command.split())])
        return re.findall(r"^(.+): bench(?:mark)?$", listing, re.MULTILINE)

    def kept(self, words: list[str]) -> list[str]:
        """It takes one filter, and no flag twice."""
        return words[:1]

    def counting(self, case: str, plan: IterationPlan, folder: Path) -> Invocation:
        once = plan.iterations == 1
        return Invocation(
            [exactly(case), "--bench", *(["--test"] if once else ["--profile-time", "1"])],
            {
                "CRITERION_HOME": str(folder),
                "CGCI_LEAP_AT_READ": fixed_width(_NEVER if once else plan.clock_jump_at),
            },
            # Callgrind loses a wildcard whose pattern begins like another, hence the two spellings.
            [
                f"--dump-before={_READ}",
                "--dump-before=*riterion::bencher::*",
                "--dump-after=*criterion::bencher::*",
            ],
        )

    def timed_sections(self, dumps: list[Dump], plan: IterationPlan, folder: Path) -> TimedSections:
        edges = [at for at, dump in enumerate(dumps) if self.mark.fullmatch(dump.trigger)]
        if len(edges) < 2:
            raise CgciError("Its loop was not seen to run.", "Keep the program's symbols.")
        start, end = edges[-2:]
        reads = [at for at in range(start, end) if dumps[at].trigger == _READ]
        # A case that reads the clock itself would see the leap, and its reads would pass for the timer's.
        reads_the_clock = len(reads) != _READS_OF_ONE_LAP if plan.iterations == 1 else len(reads) % 2 == 1
        has_laps = "::iter_" in dumps[end].trigger
        coarse = has_laps and (plan.coarse or reads_the_clock or not reads)
        timed = dumps[start + 1 : end + 1]
        if has_laps and not coarse:
            # The first read and the last are for the whole batch. The others start and stop the timer.
            laps = zip(reads[1:-1:2], reads[2::2], strict=True)
            timed = [dump for first, last in laps for dump in dumps[first + 1 : last + 1]]
        # Batches double. One with more laps reads more often, and so only brings the leap forward.
        before = sum(dump.trigger == _READ for dump in dumps[:start])
        leaps = {2**batches: before + _READS_OF_ONE_LAP * batches + 1 for batches in range(1, 21)}
        return TimedSections(timed, 2 ** (len(edges) // 2 - 1), coarse, {} if reads_the_clock else leaps)

    def timing(self, case: str, folder: Path) -> Invocation:
        brief = ["--warm-up-time=1", "--measurement-time=1", "--sample-size=10", "--nresamples=1001"]
        return Invocation(
            [exactly(case), "--bench", "--noplot", *brief], {"CRITERION_HOME": str(folder / "criterion")}
        )

    def seconds(self, folder: Path) -> float:
        try:
            (file,) = folder.glob("criterion/**/new/estimates.json")
            return _Estimates.model_validate_json(file.read_bytes()).median.point_estimate / 1e9
        except (ValueError, ValidationError):
            raise CgciError("It wrote no estimates.", "Leave Criterion's `output_directory` alone.") from None
