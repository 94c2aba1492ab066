"""Speed-up over a benchmark's thread counts. It is worked out from results, which may come from shards."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cgci.model.result import BenchmarkResult
from cgci.model.timing import Timing

_COUNTS_THREADS = re.compile(r"threads?$|jobs$|workers$|procs$", re.IGNORECASE)


class Step(NamedTuple):
    name: str
    threads: int
    cpus: int
    base: float  # times as fast as with the fewest threads
    head: float


def steps(benchmarks: Iterable[BenchmarkResult]) -> Iterator[Step]:
    """Series by series. Within one, only the threads differ: no other parameter, and not the machine."""
    series: dict[str, dict[int, tuple[str, Timing]]] = defaultdict(dict)
    for benchmark in benchmarks:
        if (time := benchmark.time) and (parameter := _thread_parameter(time.variant)):
            alike = time.family, time.variant | {parameter: ""}, time.cpus, benchmark.environment
            series[repr(alike)][int(time.variant[parameter])] = benchmark.name, time
    for members in (members for members in series.values() if len(members) > 1):
        _, first = members[min(members)]
        for threads, (name, time) in sorted(members.items()):
            base, head = first.base.median / time.base.median, first.head.median / time.head.median
            yield Step(name, threads, time.cpus, base, head)


def _thread_parameter(variant: dict[str, str]) -> str | None:
    """A value such as 0 or `auto` leaves the number to the program."""
    counts = (name for name, value in variant.items() if re.fullmatch(r"[1-9][0-9]{0,5}", value))
    return next(filter(_COUNTS_THREADS.search, counts), None)
