"""Work out the speed-up over a benchmark's thread counts. It needs only results, which may be shards'."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import quantiles
from typing import NamedTuple

from cgci.model.result import BenchmarkResult
from cgci.model.timing import Times, Timing

_THREAD_PARAMETER = re.compile(r"threads?$|jobs$|workers$|procs$", re.IGNORECASE)
# A value such as 0 or `auto` does not match, since it leaves the number to the program.
_THREAD_COUNT = re.compile(r"[1-9][0-9]{0,5}")


class SpeedUp(NamedTuple):
    """Says how many times as fast a variant is as the one with the fewest threads."""

    typical: float  # by the medians
    low: float  # by the quartiles, at worst
    high: float  # by the quartiles, at best


class ScalingRow(NamedTuple):
    """Holds each side's speed-up at one thread count."""

    name: str
    threads: int
    cpus: int
    base: SpeedUp
    head: SpeedUp


def steps(benchmarks: Iterable[BenchmarkResult]) -> Iterator[ScalingRow]:
    """Yield a row for each variant that has others to be compared with, by series and then by threads."""
    for series in _thread_series(benchmarks):
        _, baseline = series[min(series)]
        for threads, (name, timing) in sorted(series.items()):
            yield ScalingRow(
                name=name,
                threads=threads,
                cpus=timing.cpus,
                base=_speed_up(baseline.base, timing.base),
                head=_speed_up(baseline.head, timing.head),
            )


def _thread_series(benchmarks: Iterable[BenchmarkResult]) -> list[dict[int, tuple[str, Timing]]]:
    """Group timed variants into series of two or more. Each maps a thread count to a name and its timing.

    Within a series only the threads differ: no other parameter, and not the machine.
    """
    series_by_key: dict[str, dict[int, tuple[str, Timing]]] = defaultdict(dict)
    for benchmark in benchmarks:
        timing = benchmark.time
        if not timing:
            continue
        if parameter := _thread_parameter(timing.variant):
            other_parameters = timing.variant | {parameter: ""}
            key = repr((timing.family, other_parameters, timing.cpus, benchmark.environment))
            threads = int(timing.variant[parameter])
            series_by_key[key][threads] = benchmark.name, timing
    return [series for series in series_by_key.values() if len(series) > 1]


def _speed_up(baseline: Times, times: Times) -> SpeedUp:
    if times is baseline:
        return SpeedUp(typical=1, low=1, high=1)
    baseline_fast, baseline_median, baseline_slow = quantiles(baseline.seconds, method="inclusive")
    fast, median, slow = quantiles(times.seconds, method="inclusive")
    return SpeedUp(typical=baseline_median / median, low=baseline_fast / slow, high=baseline_slow / fast)


def _thread_parameter(variant: dict[str, str]) -> str | None:
    """Return the name of the first parameter that sets a number of threads, if there is one."""
    for name, value in variant.items():
        if _THREAD_PARAMETER.search(name) and _THREAD_COUNT.fullmatch(value):
            return name
    return None
