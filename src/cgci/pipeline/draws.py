"""Count a benchmark once on each side, under the conditions that it turns out to need."""

import asyncio
from collections.abc import Awaitable, Iterable
from dataclasses import replace
from typing import NamedTuple, TypeVar

from cgci.config import Case
from cgci.errors import CgciError, IncomparableError
from cgci.measure import clocks, frameworks, iterations, scope
from cgci.measure.clocks import Habit
from cgci.measure.frameworks.framework import IterationPlan
from cgci.measure.pinning import MILLISECOND_A_READ, MOMENT_A_READ, Pins
from cgci.measure.run import Conditions, Run
from cgci.measure.runner import Runner
from cgci.measure.valgrind import Tool
from cgci.verdict import variation
from cgci.verdict.verdicts import Draw

T = TypeVar("T")


class Pair(NamedTuple):
    base: Run
    head: Run

    @property
    def draw(self) -> Draw:
        return Draw(self.base.totals, self.head.totals, str(self.head.conditions.tool))


class SideError(Exception):
    """One side could not be measured."""

    def __init__(self, runner: Runner, cause: CgciError) -> None:
        self.side = runner.side.name
        self.cause = cause


async def each(runners: Iterable[Runner], work: Iterable[Awaitable[T]]) -> list[T]:
    """Side by side. If both fail, head's failure is the one raised."""
    outcomes = await asyncio.gather(*work, return_exceptions=True)
    for runner, outcome in reversed(list(zip(runners, outcomes, strict=True))):
        if isinstance(outcome, BaseException):
            raise SideError(runner, outcome) if isinstance(outcome, CgciError) else outcome
    return [outcome for outcome in outcomes if not isinstance(outcome, BaseException)]


async def count(runners: list[Runner], conditions: Conditions) -> list[Run]:
    """A run a side, all under the same conditions: the cheapest that count these programs rightly."""
    habits = [Habit.GLANCES] * len(runners)
    while True:
        runs = await each(runners, (runner.run(conditions) for runner in runners))
        if any(run.needs_callgrind for run in runs):
            conditions = replace(conditions, tool=Tool.CALLGRIND)
        if any(run.observed.over_budget for run in runs):
            habits = await each(runners, map(clocks.habit_of, runners))
            if Habit.FOLLOWS in habits:
                raise clocks.ClockDrivenError
            step = (
                MOMENT_A_READ
                if Habit.IS_RUSHED in habits and Habit.WATCHES not in habits
                else MILLISECOND_A_READ
            )
            conditions = replace(conditions, pins=Pins(conditions.pins.seed, step))
        if not any(run.abandoned for run in runs):
            break
    for runner, run, habit in zip(runners, runs, habits, strict=True):
        if habit is Habit.WATCHES and await clocks.works_while_watching(runner, run):
            raise clocks.ClockDrivenError
    return runs


async def redraw(
    runners: list[Runner],
    first: Pair,
    purpose: str,
    seed: int,
    *,
    simulate: bool,
    trace: bool = False,
    plain: bool = False,
) -> Pair:
    """With the tool and the clock that the first draw turned out to need."""
    needed = first.head.conditions
    conditions = replace(
        needed,
        purpose=purpose,
        tool=Tool.CALLGRIND if trace else needed.tool,
        simulate=simulate,
        detailed=trace,
        pins=replace(needed.pins, seed=seed, read_budget=0),
        plain_strings=plain,
    )
    return Pair(*await count(runners, conditions))


async def first_runs(runners: list[Runner], tool: Tool = Tool.CACHEGRIND) -> list[Run]:
    benchmark = runners[0].benchmark
    if isinstance(benchmark, Case):
        return await _first_runs_of_case(runners, benchmark)
    pins = Pins(read_budget=clocks.READ_BUDGET)
    if benchmark.function:
        surveys = await count(
            runners, Conditions("survey", Tool.CALLGRIND, detailed=True, is_survey=True, pins=pins)
        )
        for runner, flags in zip(
            runners, await each(runners, map(scope.flags_for, runners, surveys)), strict=True
        ):
            runner.scope_flags = flags
            runner.takes_uncounted_chances = any(variation.takes_chances(run.profile) for run in surveys)
    tool = Tool.CALLGRIND if benchmark.function or benchmark.valgrind_args else tool
    return await count(runners, Conditions("measure", tool, simulate=True, pins=pins))


async def _first_runs_of_case(runners: list[Runner], case: Case) -> list[Run]:
    """One iteration shows what the case costs and how it is timed, and so how many to count."""
    pins = Pins(clock_step=frameworks.of(case).clock_step(case.case))
    conditions = Conditions("measure", Tool.CALLGRIND, simulate=True, pins=pins)
    for runner in runners:  # an earlier attempt may have left its plan
        runner.plan = IterationPlan()
    runs = await count(runners, conditions)
    for plans in iterations.candidates(runs, case.iterations):
        for runner, run, plan in zip(runners, runs, plans, strict=True):
            runner.plan, runner.takes_uncounted_chances = plan, iterations.mentions_chance(run)
        planned = runs if all(plan == IterationPlan() for plan in plans) else await count(runners, conditions)
        if len(done := {run.laps.iterations for run in planned if run.laps}) == 1 and all(done):
            return planned
    raise IncomparableError(
        f"It sets its own number of iterations: {min(done):,} on one side, and {max(done):,} on the other.",
        "List its source in `harness`, so that both sides use head's.",
    )
