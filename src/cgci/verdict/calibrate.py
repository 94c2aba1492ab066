"""Work out how a benchmark must be run: which tool, which clock, which part of it and how many iterations.

Most benchmarks need nothing but the first, cheapest attempt, and that attempt is then their first run.
"""

import asyncio
from dataclasses import replace

from cgci.config import Case
from cgci.errors import CgciError
from cgci.measure import frameworks, function_filter
from cgci.measure.frameworks.framework import IterationPlan
from cgci.measure.plan import ClockUse, Method, RunPlan
from cgci.measure.run import Conditions, Run
from cgci.measure.runner import Runner
from cgci.measure.valgrind.command import Tool
from cgci.model.metrics import INSTRUCTIONS, RunKind
from cgci.verdict import clock_choice

# A process that reads the clock less often than this is not looping on it. If it sizes its work from what it
# read, the pinned clock gives both sides the same size.
_CLOCK_READ_BUDGET = 12
# A thread is on a timer if its waits run out this often beside busy threads.
_FEWEST_TIMER_TICKS = 2
# By the instructions in one iteration, how many to count. They must be enough that the timer's own work does
# not show. Few and wide bands keep the counts of a series of commits comparable.
_ITERATIONS_BY_COST = {100_000: 1024, 100_000_000: 10}


async def calibrate(runner: Runner, required: Method) -> Run:
    """Return the benchmark's first run, whose conditions hold the plan for all later runs.

    `required` is what the other revisions need. The plan's method is that, and whatever this one needs.
    """
    run = await _first_run(runner, required)
    plan = run.conditions.plan
    has_fast_timer = run.observed.timer_ticks >= _FEWEST_TIMER_TICKS and not required.slows_timers
    if has_fast_timer and await clock_choice.can_slow_timers(runner, plan):
        return await _first_run(runner, replace(Method.common_to([required, plan.method]), slows_timers=True))
    return run


async def _first_run(runner: Runner, required: Method) -> Run:
    benchmark = runner.benchmark
    if isinstance(benchmark, Case):
        return await _calibrate_case(runner, benchmark, required)
    if benchmark.function or benchmark.valgrind_args:
        required = replace(required, tool=Tool.CALLGRIND)
    plan = await clock_choice.plan_for(runner, required)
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
        try:
            run = await runner.run(replace(conditions, plan=plan, clock_read_budget=budget))
        except CgciError:
            if not await clock_choice.fails_only_when_pinned(runner, plan):
                raise
            plan, budget = clock_choice.with_real_clock(plan), 0
            continue
        if not run.is_abandoned:
            return run
        if run.needs_callgrind:
            plan = replace(plan, method=replace(plan.method, tool=Tool.CALLGRIND))
        if run.observed.is_over_budget:
            plan, budget = await clock_choice.for_frequent_reader(runner, plan), 0


async def _calibrate_case(runner: Runner, case: Case, required: Method) -> Run:
    """Return the first run of a framework's case.

    A run of one iteration shows what the case costs and how it is timed, and so how many iterations to count.
    """

    def plan_for(iterations: IterationPlan, *, counts_whole_batch: bool) -> RunPlan:
        method = Method(
            Tool.CALLGRIND,
            slows_timers=required.slows_timers,
            target_iterations=iterations.iterations,
            counts_whole_batch=counts_whole_batch,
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
