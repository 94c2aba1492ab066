"""Show the native pass on planted false sharing, and count its false alarms on identical programs."""

import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from os import getloadavg, sched_getaffinity
from pathlib import Path
from statistics import median

import click

from cgci.model.result import Result
from cgci.model.timing import Timing
from cgci.walltime import intervals

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from projects import Outcome, Project, config

RUNS = 10
# With APART at 8, the threads' counters share a cache line. The instructions are the same either way.
SOURCE = """\
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 12000000, CELLS = 1 << 20 };
static struct { _Alignas(APART) long hits; } tallies[64] __attribute__((aligned(128)));
static long threads;

static void *tally(void *counter) {
    for (long i = ROUNDS / threads; i > 0; i--) __atomic_fetch_add((long *)counter, 1, __ATOMIC_RELAXED);
    return NULL;
}

int main(int argc, char **argv) {
    volatile unsigned long sink = 7;
    if (!strcmp(argv[1], "divide")) {
        for (long i = 1; i < ROUNDS / 4; i++) sink = -1UL / (sink | 1) + i;
    } else if (!strcmp(argv[1], "chase")) {
        unsigned *next = malloc(CELLS * sizeof *next), at = 0;
        for (unsigned i = 0; i < CELLS; i++) next[i] = (i * 1664525 + 1013904223) % CELLS;
        for (long i = 0; i < CELLS; i++) at = next[at];
        sink = at;
    } else {
        pthread_t ids[64];
        threads = atol(argv[2]);
        for (long t = 0; t < threads; t++) pthread_create(&ids[t], NULL, tally, &tallies[t].hits);
        for (long t = 0; t < threads; t++) pthread_join(ids[t], NULL);
    }
}
"""
PROGRAMS = {"divide": "./bench divide", "chase": "./bench chase", "tally": "./bench tally 2"}


def compare(folder: Path, apart: int, **benchmarks: dict) -> Outcome:
    """Base keeps the counters 128 bytes apart, and head `apart`."""
    project = Project(folder / "project")
    project.commit({"bench.c": SOURCE.replace("APART", "128"), "cgci.toml": config(**benchmarks)})
    project.commit({"bench.c": SOURCE.replace("APART", str(apart))})
    return project.compare()


def trials(count: int, apart: int, names: list[str], limit: float) -> list[tuple[str, Timing]]:
    """Ten trials a comparison, so that no one pair of builds decides the outcome."""
    found = []
    while len(found) < count:
        settings = {"runs": RUNS, "limit": limit}
        chosen = [names[trial % len(names)] for trial in range(len(found), min(len(found) + 10, count))]
        benchmarks = {f"{n}-{at}": {"run": PROGRAMS[n], "wall_time": settings} for at, n in enumerate(chosen)}
        with tempfile.TemporaryDirectory() as folder:
            outcome = compare(Path(folder), apart, **benchmarks)
            result = Result.model_validate(outcome.result)
        times = [benchmark.time for benchmark in result.benchmarks if benchmark.time]
        if len(times) < len(chosen):
            sys.exit(outcome.stdout + outcome.stderr)
        found += zip(chosen, times, strict=True)
    return found


@contextmanager
def loaded(is_wanted: bool) -> Iterator[None]:
    """A neighbour for each CPU, busy in bursts. Hashing releases the interpreter's lock."""
    done, block = threading.Event(), bytes(1 << 26)

    def disturb(pause: float) -> None:
        while not done.wait(pause):
            sha256(block)

    for cpu in range(len(sched_getaffinity(0)) * is_wanted):
        threading.Thread(target=disturb, args=[0.013 + 0.03 * (cpu % 2)], daemon=True).start()
    try:
        yield
    finally:
        done.set()
        print(f"Load average at the end: {getloadavg()[0]:.1f}")


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("folder", type=click.Path(path_type=Path))
def show(folder: Path) -> None:
    """Compare one planted change, and keep the project and its report in FOLDER, which must be new."""
    keys = {"run": "./bench tally {threads}", "variants": {"threads": [1, 2]}, "wall_time": {"limit": 10}}
    print(compare(folder.absolute(), 8, tally=keys).stdout)


@main.command()
@click.option("--count", default=30)
@click.option("--load", is_flag=True)
def planted(count: int, load: bool) -> None:
    """How often false sharing between two threads passes a limit of 10%."""
    with loaded(load):
        times = [time for _, time in trials(count, 8, ["tally"], 10)]
    changes = sorted(time.change.percent for time in times)
    print(dict(Counter(time.pace.value for time in times)))
    print(f"Change: {changes[0]:+.0f}% to {changes[-1]:+.0f}%, median {median(changes):+.0f}%")


@main.command()
@click.option("--count", default=90)
@click.option("--limit", default=5.0)
@click.option("--load", is_flag=True)
def identical(count: int, limit: float, load: bool) -> None:
    """How often time is said to move, either way, between two builds of one source."""
    with loaded(load):
        found = trials(count, 128, list(PROGRAMS), limit)
    for program in PROGRAMS:
        times = [time for name, time in found if name == program]
        firsts = [
            intervals.paired_change(time.base.seconds[:RUNS], time.head.seconds[:RUNS]) for time in times
        ]
        print(
            f"{program}, {1000 * median(time.base.median for time in times):.0f} ms:",
            f"{dict(Counter(time.pace.value for time in times))},",
            f"{sum(time.is_in_doubt for time in times)} noisy.",
            f"The first batch's interval missed 0 in {sum(not i.low <= 0 <= i.high for i in firsts)},",
            f"and its median width was {median(i.high - i.low for i in firsts):.1f}%.",
        )


if __name__ == "__main__":
    main()
