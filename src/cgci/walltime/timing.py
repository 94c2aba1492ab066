"""Time base and head in turn, while nothing else runs."""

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


class NativeRunError(Exception):
    """A timed run failed in one tree."""

    def __init__(self, tree: Tree, cause: CgciError) -> None:
        super().__init__(cause)
        self.tree, self.cause = tree, cause


async def time_sides(commands: Sides[BenchmarkCommand], settings: WallTime) -> Timing:
    """Return both sides' times. Batches are added while a change looks likely and is not confirmed."""
    benchmark, cpus = commands.head.benchmark, usable_cpus(settings.cpus)
    runs: dict[BenchmarkCommand, list[NativeRun]] = {command: [] for command in commands}

    async def add_pairs(count: int) -> None:
        for _ in range(count):
            # In the order ABBA, neither side always goes first, and a steady drift cancels out.
            head_goes_first = len(runs[commands.base]) % 2 == 1
            for command in (commands.head, commands.base) if head_goes_first else commands:
                try:
                    runs[command].append(await time_once(command, cpus))
                except CgciError as error:
                    raise NativeRunError(command.tree, error) from None

    def seconds(command: BenchmarkCommand) -> list[float]:
        return [run.seconds for run in runs[command][settings.warm_up :]]

    async def times(command: BenchmarkCommand) -> Times:
        peak = median_low(run.peak_memory for run in runs[command][settings.warm_up :])
        return Times(seconds=seconds(command), peak_memory=peak, counters=await read_counters(command, cpus))

    task = Task(f"time {benchmark.name}", commands.head.tree.root, alone=True)
    async with commands.head.session.scheduler.slot(task):
        await add_pairs(settings.warm_up + settings.runs)
        while pace.needs_another_batch(
            seconds(commands.base), seconds(commands.head), settings.runs, settings.limit
        ):
            await add_pairs(settings.runs)
        base, head = await times(commands.base), await times(commands.head)
    return Timing(
        base=base,
        head=head,
        change=intervals.paired_change(base.seconds, head.seconds),
        pace=pace.of_batches(base.seconds, head.seconds, settings.runs, settings.limit),
        limit=settings.limit,
        cpus=len(cpus),
        covers_more=_counts_a_part(benchmark),
        family=benchmark.family,
        variant=benchmark.variant,
    )


def _counts_a_part(benchmark: Benchmark) -> bool:
    has_flag = any(flag.startswith(_FLAGS_THAT_COUNT_A_PART) for flag in benchmark.valgrind_args)
    return bool(benchmark.function) or has_flag
