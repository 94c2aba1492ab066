"""The native pass: time base and head in turn, once all counting has ended."""

from statistics import median_low

from cgci.config import Benchmark, WallTime
from cgci.errors import CgciError
from cgci.measure.runner import Runner
from cgci.model.result import BenchmarkResult, Verdict
from cgci.model.timing import Times, Timing
from cgci.pipeline.draws import SideError
from cgci.process.scheduler import Task
from cgci.walltime import intervals, pace
from cgci.walltime.counters import read_counters
from cgci.walltime.stopwatch import NativeRun, take_sample, usable_cpus


async def add_wall_time(pairs: list[tuple[Runner, Runner, BenchmarkResult]]) -> None:
    """Base's runner, head's, and the result to update. Only what was asked for and compared is timed."""
    for base, head, result in pairs:
        if not (settings := head.benchmark.wall_time) or not (result.base and result.head):
            continue
        try:
            async with head.workshop.scheduler.turn(Task(f"time {result.name}", head.side.tree, alone=True)):
                pace.judge(result, await _time(base, head, settings))
        except SideError as error:
            problem = f"On {error.side}, without valgrind, {error.cause.problem}"
            verdict = Verdict.FAILED if error.side == head.side.name else Verdict.NOT_COMPARED
            _give_up(result, settings, verdict, CgciError(problem, error.cause.remedy, error.cause.log))
        except CgciError as error:
            _give_up(result, settings, Verdict.NOT_COMPARED, error)


async def _time(base: Runner, head: Runner, settings: WallTime) -> Timing:
    cpus = usable_cpus(settings.cpus)
    samples: dict[Runner, list[NativeRun]] = {base: [], head: []}

    async def take(pairs: int) -> None:
        for _ in range(pairs):
            # ABBA: neither side always goes first, and a steady drift cancels out.
            for runner in (head, base) if len(samples[base]) % 2 else (base, head):
                try:
                    samples[runner].append(await take_sample(runner, cpus))
                except CgciError as error:
                    raise SideError(runner, error) from None

    def seconds(runner: Runner) -> list[float]:
        return [sample.seconds for sample in samples[runner][settings.warm_up :]]

    async def times(runner: Runner) -> Times:
        peak = median_low(sample.peak_memory for sample in samples[runner][settings.warm_up :])
        return Times(seconds=seconds(runner), peak_memory=peak, counters=await read_counters(runner, cpus))

    await take(settings.warm_up + settings.runs)
    while pace.needs_another_batch(seconds(base), seconds(head), settings.runs, settings.limit):
        await take(settings.runs)
    return Timing(
        base=await times(base),
        head=await times(head),
        change=intervals.paired(seconds(base), seconds(head)),
        pace=pace.of_batches(seconds(base), seconds(head), settings.runs, settings.limit),
        limit=settings.limit,
        cpus=len(cpus),
        covers_more=_counts_a_part(head.benchmark),
        family=head.benchmark.family,
        variant=head.benchmark.variant,
    )


def _counts_a_part(benchmark: Benchmark) -> bool:
    scoping = ("--collect-atstart=no", "--instr-atstart=no", "--toggle-collect")
    return bool(benchmark.function) or any(flag.startswith(scoping) for flag in benchmark.valgrind_args)


def _give_up(result: BenchmarkResult, settings: WallTime, verdict: Verdict, error: CgciError) -> None:
    """A limit that could not be checked must not pass. Without one, the counts' verdict stands."""
    result.error, result.log = error.message, error.log or None
    if settings.limit is None:
        result.error = f"It was counted, but not timed. {result.error}"
    else:
        result.overrule(verdict)
