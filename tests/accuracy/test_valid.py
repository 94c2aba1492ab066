"""A run that went wrong is never a result."""

import pytest
from projects import Project, config, program

FAULTS = program(
    """
    switch (argv[1][0]) {
      case 'e': fputs("no such input", stderr); return 7;
      case 's': *(volatile int *)0 = 0;
      case 'a': abort();
      case 'h': pause();
      case 'k': { int child = fork(); if (!child) pause(); sleep(1); kill(child, SIGKILL); break; }
      case 'v': __asm__(".byte 0x62, 0xf1, 0x7d, 0x48, 0xef, 0xc0");
    }
    spin(100000);
    """,
    "#include <signal.h>",
)
FAILURES = {
    "status": ("./bench e", "exited with status 7"),
    "unexpected-success": ({"run": "./bench ok", "exit_code": 3}, "status 0, not 3"),
    "crash": ("./bench s", "SIGSEGV"),
    "pipeline": ("./bench e | cat", "status 7"),
    "hidden-crash": ("sh -c './bench a | cat'", "SIGABRT"),
    "sequence": ("./bench e; ./bench ok", "status 7"),
    "killed-child": ("./bench k", "before it wrote its counts"),
    "timeout": ({"run": "./bench h", "timeout": 5}, "within 5 s"),
    "avx512": ("./bench v", "x86-64-v3"),
    "missing": ("./nonesuch", "does not exist"),
    "empty": (": > /dev/null", "empty profile"),
    "function": ({"run": "./bench ok", "function": "nonesuch"}, "No function called `nonesuch`"),
    "setup": ({"run": "./bench ok", "setup": "false"}, "`setup` exited with status 1"),
}
NOW = "double now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec + t.tv_nsec / 1e9; }"
CLOCK_DRIVEN = {
    "loop": ("for (double end = now() + 1; now() < end;) spin(WORK);", ""),
    "slow-loop": ("for (double end = now() + 1; now() < end;) spin(WORK * 5000);", ""),
    "cpu-time": ("while (clock() < CLOCKS_PER_SEC / 2) spin(WORK);", ""),
    "growing-batch": (
        "for (long n = 1;; n *= 2) { double t = now(); spin(n * WORK); if (now() - t > .1) break; }",
        "",
    ),
    "alarm": ("signal(SIGALRM, _exit); alarm(2); for (;;) spin(WORK);", ""),
    "static": ("for (double end = now() + 2; now() < end;) spin(WORK * 9);", "-static"),
}


@pytest.fixture(scope="module")
def failures(tmp_path_factory):
    toml = config(
        healthy="./bench ok",
        expected={"run": "./bench e", "exit_code": 7},
        **{n: keys for n, (keys, _) in FAILURES.items()},
    )
    return Project(tmp_path_factory.mktemp("faults") / "project").change(FAULTS, FAULTS, toml)


def test_each_fault_fails_with_its_cause_and_the_others_still_report(failures):
    for name, (_, cause) in FAILURES.items():
        assert (failures[name]["verdict"], failures[name]["head"]) == ("failed", None), name
        assert cause in failures[name]["error"]
    assert failures.verdicts["healthy"] == failures.verdicts["expected"] == "unchanged"
    assert failures.status == 1 and "no such input" in failures.comment


@pytest.mark.parametrize("kind", CLOCK_DRIVEN)
def test_work_set_by_the_clock_is_not_compared(project, kind):
    source = program(CLOCK_DRIVEN[kind][0], f"#include <signal.h>\n{NOW}")
    keys = {"run": "./bench", "exit_code": 14 if kind == "alarm" else 0}
    toml = config(f"cc -O2 -g {CLOCK_DRIVEN[kind][1]} bench.c -o bench", bench=keys)
    outcome = project.change(f"#define WORK 1000\n{source}", f"#define WORK 2000\n{source}", toml)
    assert (outcome.status, outcome["bench"]["verdict"]) == (1, "not-compared")
    assert "fixed number of iterations" in outcome.comment


@pytest.mark.parametrize(
    "body",
    [
        'for (int i = 0; i < 100; i++) { double t = now(); spin(WORK * 9); printf("%f", now() - t); }',
        "double t = now(); spin(WORK); for (long n = .1 / (now() - t); n--;) spin(WORK * 9);",
    ],
    ids=["times each round", "calibrates once"],
)
def test_reading_the_clock_does_not_hide_a_regression(project, body):
    source = program(body, NOW)
    assert project.change(f"#define WORK 1000\n{source}", f"#define WORK 1100\n{source}").verdicts == {
        "bench": "regression"
    }
