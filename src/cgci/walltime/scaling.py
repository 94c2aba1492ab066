"""Speed-up over a benchmark's thread counts. It is worked out from results, which may come from shards."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import quantiles
from typing import NamedTuple

from cgci.model.result import BenchmarkResult
from cgci.model.timing import Times, Timing

_COUNTS_THREADS = re.compile(r"threads?$|jobs$|workers$|procs$", re.IGNORECASE)


class SpeedUp(NamedTuple):
    """Times as fast as with the fewest threads: by the medians, and by the quartiles at worst and at best."""

    typical: float
    low: float
    high: float


class ScalingRow(NamedTuple):
    name: str
    threads: int
    cpus: int
    base: SpeedUp
    head: SpeedUp


def steps(benchmarks: Iterable[BenchmarkResult]) -> Iterator[ScalingRow]:
    """Series by series. Within one, only the threads differ: no other parameter, and not the machine."""
    series: dict[str, dict[int, tuple[str, Timing]]] = defaultdict(dict)
    for benchmark in benchmarks:
        if (time := benchmark.time) and (parameter := _thread_parameter(time.variant)):
            alike = time.family, time.variant | {parameter: ""}, time.cpus, benchmark.environment
            series[repr(alike)][int(time.variant[parameter])] = benchmark.name, time
    for members in (members for members in series.values() if len(members) > 1):
        _, first = members[min(members)]
        for threads, (name, time) in sorted(members.items()):
            base, head = _speed_up(first.base, time.base), _speed_up(first.head, time.head)
            yield ScalingRow(name, threads, time.cpus, base, head)


def _speed_up(fewest: Times, more: Times) -> SpeedUp:
    if more is fewest:
        return SpeedUp(1, 1, 1)
    before, after = (quantiles(times.seconds, method="inclusive") for times in (fewest, more))
    return SpeedUp(before[1] / after[1], before[0] / after[2], before[2] / after[0])


def _thread_parameter(variant: dict[str, str]) -> str | None:
    """A value such as 0 or `auto` leaves the number to the program."""
    counts = (name for name, value in variant.items() if re.fullmatch(r"[1-9][0-9]{0,5}", value))
    return next(filter(_COUNTS_THREADS.search, counts), None)
