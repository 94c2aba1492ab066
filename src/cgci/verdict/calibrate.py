"""Work out how a benchmark must be run: which tool, which clock, which part of it and how many iterations.

Most benchmarks need nothing but the first, cheapest attempt, and that attempt is then their first run.
"""

import asyncio
from dataclasses import replace

from cgci.config import Case
from cgci.measure import frameworks, function_filter
from cgci.measure.frameworks.framework import IterationPlan
from cgci.measure.pinning import MILLISECOND_STEP, REAL_CLOCK, REALISTIC_STEP, SECOND_STEP
from cgci.measure.plan import ClockUse, Method, RunPlan
from cgci.measure.run import Conditions, Run
from cgci.measure.runner import Runner
from cgci.measure.valgrind.command import Tool
from cgci.model.metrics import INSTRUCTIONS, RunKind
from cgci.verdict.refusal import CLOCK_DRIVEN, RefusedError

# A process that reads the clock less often than this is not looping on it. If it sizes its work from what it
# read, the pinned clock gives both sides the same size.
_CLOCK_READ_BUDGET = 12
# A native run has done far more than another if it took this many times as long, and these seconds besides.
_FAR_MORE = 3
_SLACK_FOR_CPU_TIME, _SLACK_FOR_WALL_TIME = 0.1, 1
# The pinned clock outruns a real one if it shows this many times as much, and what an interpreter's start
# adds.
_OUTRUNS, _START_UP_SECONDS = 2, 0.5
# By the instructions in one iteration, how many to count. They must be enough that the timer's own work does
# not show. Few and wide bands keep the counts of a series of commits comparable.
_ITERATIONS_BY_COST = {100_000: 1024, 100_000_000: 10}


async def calibrate(runner: Runner, required: Method) -> Run:
    """Return the benchmark's first run, whose conditions hold the plan for all later runs.

    `required` is what the other revisions need. The plan's method is that, and whatever this one needs.
    """
    benchmark = runner.benchmark
    if isinstance(benchmark, Case):
        return await _calibrate_case(runner, benchmark, required)
    if benchmark.function or benchmark.valgrind_args:
        required = replace(required, tool=Tool.CALLGRIND)
    plan = RunPlan(required, clock_step=_clock_step(required.clock_use))
    if not benchmark.function:
        return await _run_adapting(runner, first_conditions(plan))

    whole = await _run_adapting(
        runner,
        Conditions(
            label="find function in", plan=plan, kind=RunKind.COUNTING, call_graph=True, whole_program=True
        ),
    )
    flags = await asyncio.to_thread(
        function_filter.flags_for, benchmark.function, whole.profile, runner.tree.root
    )
    return await runner.run(first_conditions(replace(whole.conditions.plan, function_flags=flags)))


def first_conditions(plan: RunPlan) -> Conditions:
    """Return the conditions of a first run: seed 0, with every event."""
    return Conditions(label="measure", plan=plan, kind=RunKind.SIMULATION)


async def _run_adapting(runner: Runner, conditions: Conditions) -> Run:
    """Return a finished run, changing the tool or the clock whenever an attempt shows the need."""
    plan = conditions.plan
    # Another revision that reads the clock often has already set the clock for this one.
    budget = _CLOCK_READ_BUDGET if plan.method.clock_use is ClockUse.INCIDENTAL else 0
    while True:
        run = await runner.run(replace(conditions, plan=plan, clock_read_budget=budget))
        if not run.is_abandoned:
            return run
        method = plan.method
        if run.needs_callgrind:
            method = replace(method, tool=Tool.CALLGRIND)
        if run.observed.is_over_budget:
            method, budget = replace(method, clock_use=await _clock_use(runner, plan)), 0
        if method.clock_use is ClockUse.SETS_WORK:
            raise RefusedError(CLOCK_DRIVEN)  # Counting it could take until the timeout.
        plan = replace(plan, method=method, clock_step=_clock_step(method.clock_use))


def _clock_step(clock_use: ClockUse) -> int:
    return REALISTIC_STEP if clock_use is ClockUse.FREQUENT else MILLISECOND_STEP


async def _clock_use(runner: Runner, plan: RunPlan) -> ClockUse:
    """Return what a program that often reads the clock does with it, judged by native runs."""

    async def run_under(clock_step: int, timeout: float | None = None) -> Run:
        stepped = replace(plan, clock_step=clock_step)
        return await runner.probe(
            Conditions(label="check clock use of", plan=stepped, kind=RunKind.UNCOUNTED, timeout=timeout)
        )

    real = await run_under(REAL_CLOCK)
    timeout = _FAR_MORE * real.exit.seconds + _SLACK_FOR_WALL_TIME
    pinned = await run_under(MILLISECOND_STEP, timeout)
    if pinned.exit.timed_out:
        # A harness that grows its batch until one takes long enough never ends under the pinned clock.
        return ClockUse.SETS_WORK
    if real.exit.status != runner.benchmark.exit_code:
        return ClockUse.INCIDENTAL  # The counted run will report the failure.
    # Had a time limit ended the pinned run, and the real one too, the real one would have lasted as long.
    pinned_seconds = pinned.observed.clock_reads * MILLISECOND_STEP / 1e9
    if pinned_seconds > _OUTRUNS * real.exit.seconds + _START_UP_SECONDS:
        return ClockUse.FREQUENT
    if pinned.observed.clock_reads == real.observed.clock_reads:
        sizes_its_work = _works_far_more(real, pinned) or _works_far_more(pinned, real)
        return ClockUse.SETS_WORK if sizes_its_work else ClockUse.INCIDENTAL
    # It reads until a time comes. Counting that can take minutes, so look natively for work that a fast clock
    # cuts short.
    hurried = await run_under(SECOND_STEP, timeout)
    has_passed = hurried.exit.status == runner.benchmark.exit_code and not hurried.exit.timed_out
    return ClockUse.SETS_WORK if has_passed and _works_far_more(pinned, hurried) else ClockUse.POLLS


def _works_far_more(run: Run, other: Run) -> bool:
    return run.exit.cpu_seconds > _FAR_MORE * other.exit.cpu_seconds + _SLACK_FOR_CPU_TIME


async def _calibrate_case(runner: Runner, case: Case, required: Method) -> Run:
    """Return the first run of a framework's case.

    A run of one iteration shows what the case costs and how it is timed, and so how many iterations to count.
    """

    def plan_for(iterations: IterationPlan, *, counts_whole_batch: bool) -> RunPlan:
        method = Method(
            Tool.CALLGRIND, target_iterations=iterations.iterations, counts_whole_batch=counts_whole_batch
        )
        return RunPlan(method, frameworks.for_case(case).clock_step(case.case), iterations=iterations)

    once = IterationPlan(whole_batch=required.counts_whole_batch)
    single = await runner.run(first_conditions(plan_for(once, counts_whole_batch=once.whole_batch)))
    assert single.timed_sections
    jump_points, is_whole = (
        single.timed_sections.jump_points,
        once.whole_batch or single.timed_sections.whole_batch,
    )

    wanted = required.target_iterations or case.iterations or _usual_iterations(single)
    if possible := [number for number in jump_points if number <= wanted]:
        many = replace(once, iterations=max(possible), clock_jump_at=jump_points[max(possible)])
        run = await runner.run(first_conditions(plan_for(many, counts_whole_batch=is_whole)))
        if run.iterations:  # Otherwise its own waits ended an earlier batch.
            return run
    return replace(single, conditions=first_conditions(plan_for(once, counts_whole_batch=is_whole)))


def _usual_iterations(single: Run) -> int:
    cost = single.totals[INSTRUCTIONS.key]
    return next((iterations for most, iterations in _ITERATIONS_BY_COST.items() if cost <= most), 1)
