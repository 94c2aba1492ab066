"""Criterion. Its `Bencher::iter*` are never inlined, so callgrind can mark where each batch ends."""

import math
import re
from itertools import accumulate
from pathlib import Path

from pydantic import BaseModel, ValidationError

from cgci.errors import CgciError
from cgci.measure.frameworks.framework import Ask, Framework, Invocation, Laps, Plan, exactly, fixed_width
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

    def counting(self, case: str, plan: Plan, folder: Path) -> Invocation:
        once = plan.iterations == 1
        return Invocation(
            [exactly(case), "--bench", *(["--test"] if once else ["--profile-time", "1"])],
            {
                "CRITERION_HOME": str(folder),
                "CGCI_LEAP_AT_READ": fixed_width(_NEVER if once else plan.leap_at),
            },
            # Callgrind loses a wildcard whose pattern begins like two others, unless it comes first.
            [f"--dump-before={_READ}", "--dump-after=*criterion::bencher::*"],
        )

    def laps(self, dumps: list[Dump], plan: Plan, folder: Path) -> Laps:
        ends = [at for at, dump in enumerate(dumps) if self.mark.fullmatch(dump.trigger)]
        start, end = [0, 0, *ends][-2:]
        reads = [at for at in range(start, end) if dumps[at].trigger == _READ]
        if not reads:
            raise CgciError(
                "Its loop was not seen to run.",
                "Keep the program's symbols, and link the C library dynamically.",
            )
        # A case that reads the clock itself would see the leap, and its reads would pass for the timer's.
        reads_the_clock = len(reads) % 2 == 1 or (plan.iterations == 1 and len(reads) != _READS_OF_ONE_LAP)
        has_laps = "::iter_" in dumps[end].trigger
        coarse = has_laps and (plan.coarse or reads_the_clock)
        timed = dumps[reads[0] + 1 : end + 1]
        if has_laps and not coarse:
            # The first read and the last are for the whole batch. The others start and stop the timer.
            laps = zip(reads[1:-1:2], reads[2::2], strict=True)
            timed = [dump for first, last in laps for dump in dumps[first + 1 : last + 1]]
        leaps = {} if reads_the_clock else _leaps("::iter_batched" in dumps[end].trigger)
        return Laps(timed, 2 ** (len(ends) - 1), coarse, leaps)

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


def _leaps(prepares_inputs: bool) -> dict[int, int]:
    """Batches double. Each reads the clock twice, and twice more for each of its up to ten laps."""
    sizes = [2**power for power in range(21)]
    laps = [math.ceil(size / math.ceil(size / 10)) if prepares_inputs else 1 for size in sizes]
    reads_before = accumulate(2 + 2 * count for count in laps)
    return {size: reads + 1 for size, reads in zip(sizes[1:], reads_before, strict=False)}
