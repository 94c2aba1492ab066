"""Sample where a native run spends its time. That shows code which never runs under valgrind."""

import tempfile
from collections import Counter
from pathlib import Path

from cgci.build.binaries.executed import Address, binary_at
from cgci.config import Case
from cgci.measure.benchmark_command import BenchmarkCommand
from cgci.measure.frameworks.framework import Invocation
from cgci.measure.helpers import Preload
from cgci.measure.shell import words_of
from cgci.model.profile import Function, Profile, ProfileRow, Site, accumulate
from cgci.process.supervised import in_shell
from cgci.walltime.stopwatch import brief_invocation

NATIVE_TIME = "time"  # The event of a native profile, in picoseconds.

_ENOUGH_SAMPLES = 200
_MOST_RUNS = 10


async def native_profile(command: BenchmarkCommand, seconds: float) -> Profile:
    """Return `seconds` shared out over the addresses that were seen to run.

    It is empty for a static program.
    """
    samples: Counter[Address] = Counter()
    async with command.session.scheduler.slot(command.task("sample", alone=True)):
        for _ in range(_MOST_RUNS):
            more = await _sample_once(command)
            samples.update(more or {})
            if more is None or samples.total() >= _ENOUGH_SAMPLES:
                break
    profile, rows = Profile([NATIVE_TIME]), []
    for (binary, address), count in samples.items():
        function = Function(binary, "", binary_at(binary).function_at(address))
        costs = [round(1e12 * seconds * count / samples.total())]
        accumulate(profile.self_costs, function, costs)
        rows.append(ProfileRow(Site(function, "", 0, address), costs))
    if rows:
        profile.add_entries(rows)
    return profile


async def _sample_once(command: BenchmarkCommand) -> Counter[Address] | None:
    """Return how often each address was seen in one run, or None if the program cannot be sampled."""
    session, benchmark = command.session, command.benchmark
    with tempfile.TemporaryDirectory(dir=session.scratch, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        added = await brief_invocation(command, folder) if isinstance(benchmark, Case) else Invocation([])
        preloads = [
            str(await session.helpers.library(Preload.SAMPLER)),
            (benchmark.env | added.env).get("LD_PRELOAD", ""),
        ]
        file = folder / "samples"
        variables = added.env | {"LD_PRELOAD": ":".join(preloads), "CGCI_SAMPLES": str(file)}
        script = command.with_arguments(added.arguments)
        words = words_of(script)
        argv = ["/usr/bin/env", *words] if words else in_shell(script)
        done = await command.start(argv, variables, folder, await_descendants=True)
        if done.status != benchmark.exit_code or not file.exists():
            return None  # The signals may have disturbed it.
        lines = Counter(file.read_text(errors="replace").splitlines())
    samples: Counter[Address] = Counter()
    for line, count in lines.items():
        address, _, path = line.partition(" ")
        samples[str((command.tree.root / benchmark.cwd / path).resolve()), int(address, 16)] += count
    return samples
