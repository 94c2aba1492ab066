"""Time the history's look-up and append on a large made-up history, and weigh its growth.

Usage: python bench/history.py [COMMITS]
"""

import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

from cgci.git.repository import Repository
from cgci.history import branch, records
from cgci.history.comparisons import record_result, trends_for
from cgci.model.events import COUNTED, CYCLES
from cgci.model.result import BenchmarkResult, FunctionCosts, Result, Revision, Verdict

BENCHMARKS, FUNCTIONS, REPEATS = 20, 60, 5
ENVIRONMENT = {"cgci": "1.0.0", "valgrind": "3.22.0", "cpu": "AMD EPYC 7763", "cc": "cc 13.3.0"}


def results(commits: list[str]) -> Iterator[Result]:
    """At every commit, three functions of each benchmark move, and so does each of its totals."""
    chance = random.Random(0)
    names = [f"project::module_{n % 7}::function_{n}(std::string const&)" for n in range(FUNCTIONS)]
    costs = [{name: chance.randrange(10**4, 10**7) for name in names} for _ in range(BENCHMARKS)]
    for base, head in pairwise(commits):
        benchmarks = []
        for number, after in enumerate(costs):
            before = after.copy()
            for name in chance.sample(names, 3):
                after[name] += chance.randrange(-100, 101)
            totals = [
                {event: sum(side.values()) // (n * n + 1) for n, event in enumerate([*COUNTED, CYCLES])}
                for side in (before, after)
            ]
            rows = [FunctionCosts(name, "", {"Ir": before[name]}, {"Ir": after[name]}) for name in names]
            benchmarks.append(
                BenchmarkResult(
                    name=f"benchmark {number}",
                    verdict=Verdict.UNCHANGED,
                    base=totals[0],
                    head=totals[1],
                    functions=rows,
                )
            )
        yield Result(
            base=Revision(commit=base),
            head=Revision(commit=head),
            environment=ENVIRONMENT,
            benchmarks=benchmarks,
        )


def fill(remote: Repository, past: Iterator[Result], count: int) -> None:
    """A commit a record, as `record_result` would leave them, but in one process."""
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=remote.root, stdin=subprocess.PIPE) as git:
        for _, result in zip(range(count), past, strict=False):
            git.stdin.write(header(branch.NAME).encode())
            for path, text in branch.files_of(*records.from_result(result, result.head, "")).items():
                git.stdin.write(f"M 100644 inline {path}\ndata {len(text)}\n".encode() + text)


def header(name: str) -> str:
    return f"commit refs/heads/{name}\ncommitter a <a@invalid> 1700000000 +0000\ndata 7\nChange\n"


def cpu() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def timed(label: str, jobs: list[Callable[[], object]], trace: Path) -> None:
    samples = []
    for job in jobs:
        trace.write_bytes(b"")
        start = time.monotonic(), cpu()
        job()
        samples.append((time.monotonic() - start[0], cpu() - start[1], trace.stat().st_size / 1000))
    wall, used, packs = map(statistics.median, zip(*samples, strict=True))
    print(f"{label}: {wall:.2f} s, {used:.2f} s of CPU with the server's, {packs:,.0f} kB fetched")


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        remote, trace = Repository(Path(folder)), Path(folder, "packs")
        remote.git("init", "--quiet", "--bare")
        remote.git("fast-import", "--quiet", stdin=header("main") * (count + REPEATS + 1))
        past = results(remote.git("rev-list", "--reverse", "main").split())
        fill(remote, past, count)
        remote.git("repack", "-adq")
        size = int(remote.git("rev-list", "--disk-usage", "--objects", branch.NAME))
        print(f"{count:,} commits of {BENCHMARKS} benchmarks: {size / count / 1000:.1f} kB a commit, packed")

        latest, url, env = list(past), remote.root.as_uri(), {"GIT_TRACE_PACKFILE": str(trace)}
        timed("look-up", [partial(trends_for, latest[0], url, env)] * REPEATS, trace)
        timed("append", [partial(record_result, result, url, env) for result in latest], trace)
        print(f"medians of {REPEATS}; load {os.getloadavg()[0]:.0f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5000)
