"""Real programs. Only gross differences in time are asserted."""

import asyncio
import os
import shutil
import subprocess

import pytest
from projects import Project, config, program

from cgci.config import Benchmark, Config
from cgci.errors import CgciError
from cgci.measure.benchmark_command import BenchmarkCommand
from cgci.measure.session import Tree, open_session
from cgci.walltime.counters import read_counters
from cgci.walltime.stopwatch import time_once

CPUS = os.sched_getaffinity(0)
# It logs who it is as it starts and as it ends. Natively, it then does what its first argument says.
BODY = r"""
    FILE *log = fopen(getenv("LOG"), "a");
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    int native = !getenv("LD_PRELOAD");
    for (int end = 0; end < 2; end++) {
        fprintf(log, "%s %s %d %d\n", argv[1], is_head ? "head" : "base", native, CPU_COUNT(&cpus));
        fflush(log);
        if (!native || end) continue;
        if (!strcmp(argv[1], "sleep")) usleep(is_head ? 150000 : 15000);
        if (!strcmp(argv[1], "crash") && is_head) abort();
        if (!strcmp(argv[1], "fail") && !is_head) return fputs("lost a race\n", stderr), 7;
    }
    spin(200000);
"""


def compare(project, **benchmarks):
    """Each benchmark is an argument and its `wall-time`."""
    log = project.root.with_name("log")
    keys = {
        name: {"run": f"./bench {argument}", "env": {"LOG": str(log)}, "wall_time": settings}
        for name, (argument, settings) in benchmarks.items()
    }
    sides = (program(BODY, f"#include <sched.h>\nvolatile int is_head = {side};") for side in (0, 1))
    outcome = project.change(*sides, config(**keys))
    return outcome, [line.split() for line in log.read_text().splitlines()]


@pytest.fixture(scope="module")
def timed_run(tmp_path_factory):
    return compare(
        Project(tmp_path_factory.mktemp("timed") / "project"),
        pinned=("pinned", {"runs": 4, "warm-up": 2, "cpus": [max(CPUS)], "limit": 1e6}),
        gated=("sleep", {"runs": 5, "warm-up": 0, "limit": 20}),
        untimed=("untimed", False),
        ungated=("crash", True),
    )


def test_native_runs_come_last_alone_and_in_balanced_order(timed_run):
    outcome, log = timed_run
    first = next(at for at, line in enumerate(log) if line[2] == "1")
    assert {line[2] for line in log[first:]} == {"1"}
    assert "untimed" not in {line[0] for line in log[first:]}
    expected = [["pinned", side, "1", "1"] for side in ["base", "head", "head", "base"] * 3 for _ in range(2)]
    assert log[first : first + 24] == expected
    time = outcome["pinned"]["time"]
    assert (len(time["base"]["seconds"]), len(time["head"]["seconds"]), time["cpus"]) == (4, 4, 1)
    assert outcome["untimed"]["time"] is None


def test_a_sleep_regresses_in_time_alone(timed_run):
    outcome, _ = timed_run
    gated = outcome["gated"]
    assert outcome.status == 3
    assert (gated["verdict"], gated["counts_verdict"], gated["causes"]) == ("regression", "unchanged", [])
    assert len(gated["time"]["head"]["seconds"]) >= 10 and min(gated["time"]["head"]["seconds"]) >= 0.15
    assert "Time and counts disagree" in outcome.stdout and "cgci-accept: gated up to" in outcome.comment


def test_a_failure_without_a_limit_is_told_and_does_not_gate(timed_run):
    outcome, _ = timed_run
    assert outcome["ungated"]["verdict"] == "unchanged"
    assert (
        "counted, but not timed. On head, without valgrind, `./bench crash` was killed by signal 6"
        in outcome.comment
    )


def test_a_limit_that_cannot_be_checked_does_not_pass(project):
    gate = {"limit": 5}
    outcome, _ = compare(
        project, head=("crash", gate), base=("fail", gate), cpu=("x", gate | {"cpus": [4095]})
    )
    assert outcome.status == 1
    assert outcome.verdicts == {"head": "failed", "base": "not-compared", "cpu": "not-compared"}
    assert outcome.comment.startswith("### ❌ `head` failed\n")
    assert "status 7" in outcome["base"]["error"] and outcome["base"]["log"] == "lost a race"
    assert "offers no CPU 4095" in outcome["cpu"]["error"]


@pytest.fixture(scope="module")
def command_for(tmp_path_factory):
    folder = tmp_path_factory.mktemp("native")
    (folder / "fill.c").write_text(program("volatile char *p = malloc(64 << 20); for (int i = 0; i < atoi(argv[1]) << 20; i += 4096) p[i] = 1;"))  # fmt: skip
    subprocess.run(["cc", "-o", "fill", "fill.c"], cwd=folder, check=True)
    with open_session(
        Config(), checkout=folder, logs=folder, jobs=1, reuse_cache=False, watcher=None
    ) as session:
        yield lambda run, **keys: BenchmarkCommand(
            session, Tree("head", folder), Benchmark(name="a", run=run, **keys), "a"
        )


def native_run(command):
    return asyncio.run(time_once(command, CPUS))


def test_peak_memory_is_the_programs_own(command_for):
    assert native_run(command_for("./fill 0")).peak_memory < 4 << 20
    assert 64 << 20 <= native_run(command_for("./fill 64 | cat")).peak_memory < 70 << 20


def test_the_start_of_the_shell_is_not_timed_and_the_background_is(command_for, tmp_path):
    (tmp_path / "start").write_text("sleep 1")
    command = command_for("sleep 0.1 &", env={"BASH_ENV": str(tmp_path / "start")})
    assert 0.1 <= native_run(command).seconds < 1


def test_setup_stdin_and_exit_code_apply(command_for):
    command = command_for("read status; exit $status", setup="echo 4 > in", stdin="in", **{"exit-code": 4})
    assert native_run(command).seconds > 0


@pytest.mark.parametrize("run", ["sleep 60", "sleep 60 &"])
def test_a_hang_is_stopped(command_for, run):
    with pytest.raises(CgciError, match=r"was stopped after(?s:.*)raise `timeout`"):
        native_run(command_for(run, timeout=0.2))


def test_counters_are_those_that_perf_can_count(command_for):
    if not shutil.which("perf") or subprocess.run(["perf", "stat", "true"], capture_output=True).returncode:
        pytest.skip("perf cannot run here")
    small, large = (asyncio.run(read_counters(command_for(f"./fill {size}"), CPUS)) for size in (0, 64))
    (faults,) = (event for event in large if event.startswith("page-faults"))
    assert large[faults] > small[faults] + 20  # each may bring a huge page


def test_there_are_no_counters_without_perf(command_for, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert asyncio.run(read_counters(command_for("./fill 0"), CPUS)) == {}
