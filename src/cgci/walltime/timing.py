"""Time base and head in turn, while nothing else runs."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from statistics import median_low

from cgci.config import Benchmark, WallTime
from cgci.errors import CgciError
from cgci.measure.benchmark_command import BenchmarkCommand
from cgci.measure.session import Tree
from cgci.model.sides import Sides
from cgci.model.timing import Times, Timing
from cgci.process.scheduler import Task
from cgci.walltime import intervals, pace
from cgci.walltime.counters import read_counters
from cgci.walltime.stopwatch import NativeRun, time_once, usable_cpus

_FLAGS_THAT_COUNT_A_PART = ("--collect-atstart=no", "--instr-atstart=no", "--toggle-collect")


class NativeRunError(CgciError):
    """A timed run failed in one tree."""

    def __init__(self, tree: Tree, cause: CgciError) -> None:
        super().__init__(f"On {tree.name}, without valgrind, {cause.problem}", cause.remedy, cause.log)
        self.tree = tree


class PairedRuns:
    """Makes timed runs of base and head in pairs.

    For the default check, a framework's own timing is cut short, and time spent waiting for a CPU is left
    out.
    """

    def __init__(
        self, commands: Sides[BenchmarkCommand], *, is_check: bool, cpus: Sequence[int] = ()
    ) -> None:
        self.benchmark = commands.head.benchmark
        self.kept: Sides[list[NativeRun]] = Sides([], [])
        self.cpus = usable_cpus(cpus)
        self._commands, self._is_check = commands, is_check
        self._head_goes_first = False

    def alone(self) -> AbstractAsyncContextManager[None]:
        """Return a context in which cgci runs nothing else."""
        head = self._commands.head
        return head.session.scheduler.slot(Task(f"time {self.benchmark.name}", head.tree.root, alone=True))

    async def add_pairs(self, count: int) -> None:
        """Run each side `count` times.

        In the order ABBA neither always goes first, and a drift cancels out.
        """
        for _ in range(count):
            order = list(zip(self._commands, self.kept, strict=True))
            for command, runs in reversed(order) if self._head_goes_first else order:
                try:
                    run = await time_once(command, self.cpus, is_brief=self._is_check)
                except CgciError as error:
                    raise NativeRunError(command.tree, error) from None
                runs.append(run.without_queueing(len(self.cpus)) if self._is_check else run)
            self._head_goes_first = not self._head_goes_first

    async def time_in_batches(self, settings: WallTime) -> Timing:
        """Return the times of fresh runs.

        Batches are added while a change looks likely and is not confirmed.
        """
        self.kept = Sides([], [])  # The runs so far were a warm-up, or were chosen for being odd.
        await self.add_pairs(settings.runs)
        while pace.needs_another_batch(self._seconds.base, self._seconds.head, settings.runs, settings.limit):
            await self.add_pairs(settings.runs)
        base, head = self.kept.map(_times)
        return Timing(
            base=base,
            head=head,
            change=intervals.paired_change(base.seconds, head.seconds),
            pace=pace.of_batches(base.seconds, head.seconds, settings.runs, settings.limit),
            limit=settings.limit,
            cpus=len(self.cpus),
            covers_more=_counts_a_part(self.benchmark),
            family=self.benchmark.family,
            variant=self.benchmark.variant,
        )

    @property
    def _seconds(self) -> Sides[list[float]]:
        return self.kept.map(lambda runs: [run.seconds for run in runs])


async def time_sides(commands: Sides[BenchmarkCommand], settings: WallTime) -> Timing:
    """Return both sides' times and hardware counters, for a benchmark that sets `wall-time`."""
    runs = PairedRuns(commands, is_check=False, cpus=settings.cpus)
    async with runs.alone():
        await runs.add_pairs(settings.warm_up)
        timing = await runs.time_in_batches(settings)
        timing.base.counters = await read_counters(commands.base, runs.cpus)
        timing.head.counters = await read_counters(commands.head, runs.cpus)
    return timing


def _times(runs: list[NativeRun]) -> Times:
    return Times(
        seconds=[run.seconds for run in runs], peak_memory=median_low(run.peak_memory for run in runs)
    )


def _counts_a_part(benchmark: Benchmark) -> bool:
    has_flag = any(flag.startswith(_FLAGS_THAT_COUNT_A_PART) for flag in benchmark.valgrind_args)
    return bool(benchmark.function) or has_flag
