"""Refuse counts that look like a result, and are not one. Each check returns a refusal, or None.

There are three lists, by what a check needs: one run, the measurements of neighbouring revisions, or several
samples. The first two apply to every command. The third applies wherever a change is confirmed.
A run that fails outright never gets here: `cgci.measure` raises an error for it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from cgci.config import Limits, default_limit
from cgci.errors import CgciError
from cgci.measure.measurement import Measurement
from cgci.measure.pinning import SECOND_STEP
from cgci.measure.plan import ClockUse
from cgci.measure.run import Conditions, Run
from cgci.measure.runner import Runner
from cgci.model.metrics import INSTRUCTIONS, RunKind
from cgci.model.result import Outcome
from cgci.model.sides import Sides
from cgci.verdict import noise
from cgci.verdict.refusal import CLOCK_DRIVEN, Refusal, RefusalCode
from cgci.verdict.samples import Sample, independent

# Without simulation valgrind is two or three times as fast. A program that then does this many times as much
# work is working until a real time comes.
_MORE_WHEN_FASTER = 1.15
# A program that merely waits for the clock does at least this share of its work when the clock is hurried.
_SAME_WHEN_HURRIED = 0.98
# A program that prints a new error has given up if it does less than this share of its neighbour's work.
_WORK_AFTER_GIVING_UP = 0.75


# Checks on one run


async def check_run(runner: Runner, run: Run) -> Refusal | None:
    """Return the first refusal of a revision's first run."""
    for check in (_works_while_polling, _works_until_real_time):
        if refusal := await check(runner, run):
            return refusal
    return None


async def _works_while_polling(runner: Runner, run: Run) -> Refusal | None:
    """Refuse a program that does less work when the pinned clock runs faster."""
    plan = run.conditions.plan
    if plan.method.clock_use is not ClockUse.POLLS:
        return None
    hurried = replace(_clock_check(run, RunKind.COUNTING), plan=replace(plan, clock_step=SECOND_STEP))
    return CLOCK_DRIVEN if await _relative_work(runner, run, hurried) < _SAME_WHEN_HURRIED else None


async def _works_until_real_time(runner: Runner, run: Run) -> Refusal | None:
    """Refuse a program that can see real time, and does more work when valgrind runs faster."""
    if run.is_pinned and not run.observed.uses_real_time:
        return None
    fast, slow = _clock_check(run, RunKind.COUNTING), _clock_check(run, RunKind.SIMULATION)
    first_gain = await _relative_work(runner, run, fast)
    if first_gain <= _MORE_WHEN_FASTER:
        return None
    # A program whose work is random can do that once by chance, so both runs are made again.
    most_when_slow = max(1, await _relative_work(runner, run, slow))
    least_when_fast = min(first_gain, await _relative_work(runner, run, fast))
    return CLOCK_DRIVEN if least_when_fast > _MORE_WHEN_FASTER * most_when_slow else None


def _clock_check(run: Run, kind: RunKind) -> Conditions:
    return Conditions(label="check clock use of", plan=run.conditions.plan, kind=kind)


async def _relative_work(runner: Runner, run: Run, conditions: Conditions) -> float:
    """Return the instructions counted under these conditions, divided by those of `run`."""
    try:
        other = await runner.run(conditions)
    except CgciError:
        return 1  # A deadline that guards against a hang may well trip, and that proves nothing.
    return 1 if other.is_abandoned else other.totals[INSTRUCTIONS.key] / run.totals[INSTRUCTIONS.key]


# Checks between revisions


def check_revisions(attempts: Sequence[Measurement | Refusal], limits: Limits) -> list[Measurement | Refusal]:
    """Return one benchmark's attempts at several revisions, oldest first, with each invalid one refused."""
    checked = list(attempts)
    for check in (_failed_processes, _gave_up_with_an_error, _other_iterations):
        measurements = {index: one for index, one in enumerate(checked) if isinstance(one, Measurement)}
        for index, refusal in check(measurements, limits).items():
            checked[index] = refusal
    return checked


def _failed_processes(measurements: dict[int, Measurement], limits: Limits) -> dict[int, Refusal]:
    """Refuse each revision that does less than its nearest valid neighbour, and has more failed processes.

    A script can exit 0 although the program that does its work gave up. A process may also fail by design,
    as `grep` does, so a failure alone is not enough.
    """
    error = CgciError(
        "One of its processes failed or was stopped, which does not happen in the other revision.",
        "Run it by hand, and check each process's status.",
    )
    # A loose limit says what the project tolerates, and not what is valid.
    tolerances = [default_limit(INSTRUCTIONS), limits.get(INSTRUCTIONS, default_limit(INSTRUCTIONS))]

    def gave_up(measurement: Measurement, neighbour: Measurement) -> bool:
        work, neighbours_work = measurement.totals[INSTRUCTIONS.key], neighbour.totals[INSTRUCTIONS.key]
        does_less = neighbours_work - work > min(limit.allowance(neighbours_work) for limit in tolerances)
        return does_less and measurement.failed_processes > neighbour.failed_processes

    return dict.fromkeys(
        _unlike_a_neighbour(measurements, gave_up), Refusal(RefusalCode.PROCESS_FAILED, error)
    )


def _gave_up_with_an_error(measurements: dict[int, Measurement], _limits: Limits) -> dict[int, Refusal]:
    """Refuse each revision that does far less than its nearest valid neighbour, and prints more errors.

    A program may print errors by design, and may reword them, so only their number counts.
    """

    def gave_up(measurement: Measurement, neighbour: Measurement) -> bool:
        work, neighbours_work = (
            one.totals[INSTRUCTIONS.key] / (one.iterations or 1) for one in (measurement, neighbour)
        )
        does_far_less = work < _WORK_AFTER_GIVING_UP * neighbours_work
        return does_far_less and len(measurement.complaints) > len(neighbour.complaints)

    return {
        index: Refusal(
            RefusalCode.GAVE_UP,
            CgciError(
                "It printed an error that the other revision does not, and did far less work.",
                "Run it by hand, and mend what it reports. If that is no error, begin the line with `note:`.",
                "\n".join(measurements[index].complaints),
            ),
        )
        for index in _unlike_a_neighbour(measurements, gave_up)
    }


def _unlike_a_neighbour(
    measurements: dict[int, Measurement], gave_up: Callable[[Measurement, Measurement], bool]
) -> set[int]:
    """Return the places of the revisions that gave up, judged by the nearest valid one on either side."""
    places = set()
    for order in (sorted(measurements), sorted(measurements, reverse=True)):
        neighbour = None
        for index in order:
            if neighbour and gave_up(measurements[index], neighbour):
                places.add(index)
            elif index not in places:
                neighbour = measurements[index]
    return places


def _other_iterations(measurements: dict[int, Measurement], _limits: Limits) -> dict[int, Refusal]:
    """Refuse each revision of a case that ran another number of iterations than the latest revision did."""
    latest = measurements[max(measurements)].iterations if measurements else None
    return {
        index: Refusal(
            RefusalCode.ITERATIONS_DIFFER,
            CgciError(
                f"It sets its own number of iterations: {measurement.iterations or 1:,} in one revision, "
                f"and {latest or 1:,} in a later one.",
                "List its source in `harness`, so that every revision uses the same.",
            ),
        )
        for index, measurement in measurements.items()
        if measurement.iterations != latest
    }


# Checks on several samples


def needs_repeat(
    samples: Sequence[Sample], findings: Sequence[noise.Finding], first_runs: Sides[Run], limits: Limits
) -> bool:
    """Return whether the first seed should be run again, because its samples vary more than they should.

    A change can stand clear of a wide spread and still come from a loop on real time, so that counts too.
    """
    is_noisy = any(finding.outcome is Outcome.CHANCE for finding in findings)
    spread_exceeds_limit = noise.spread_of_work(samples) > _allowance(samples[0], limits)
    return (is_noisy or spread_exceeds_limit) and all(run.repeats_under_its_seed for run in first_runs)


def check_repeat(samples: Sequence[Sample], repeat: Sample, limits: Limits) -> Refusal | None:
    """Return the first refusal that a repeat of the first seed, without simulation, gives.

    Two faults set the first sample apart from all the others, and would pass for chance. Pinned chance
    repeats under the same seed, and they do not.
    """
    return _gains_when_repeated(samples[0], repeat) or _keeps_state(samples, repeat, limits)


def _gains_when_repeated(first: Sample, repeat: Sample) -> Refusal | None:
    """Refuse a loop on a clock that no preload can see, such as `rdtsc`."""
    pairs = zip(first.values(INSTRUCTIONS), repeat.values(INSTRUCTIONS), strict=True)
    return CLOCK_DRIVEN if all(fast > _MORE_WHEN_FASTER * slow for slow, fast in pairs) else None


def _keeps_state(samples: Sequence[Sample], repeat: Sample, limits: Limits) -> Refusal | None:
    """Refuse a benchmark whose first run differs from its repeat, while all its later runs agree."""
    # If the first sample came from the cache, the second was the first to run in its tree.
    first, later = samples[0], independent(samples, INSTRUCTIONS)[2:]
    allowance = _allowance(first, limits)
    pairs = zip(first.values(INSTRUCTIONS), repeat.values(INSTRUCTIONS), strict=True)
    has_changed = any(abs(again - before) > allowance for before, again in pairs)
    if has_changed and later and noise.spread(later, INSTRUCTIONS) <= allowance:
        problem = "Its first run differs from every later one, so it keeps something from run to run."
        remedy = "Remove its caches and output in `setup`, which runs before each."
        return Refusal(RefusalCode.KEEPS_STATE, CgciError(problem, remedy))
    return None


def _allowance(first: Sample, limits: Limits) -> float:
    """Return the limit on instructions. If the project turned that off, the default still serves here."""
    return limits.get(INSTRUCTIONS, default_limit(INSTRUCTIONS)).allowance(first.values(INSTRUCTIONS).base)
