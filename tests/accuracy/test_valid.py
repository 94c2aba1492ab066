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
    "iterations": ({"run": "./bench ok", "iterations": 5}, "`iterations` is for a framework's cases"),
    "long-stdin": ({"run": "./bench ok", "stdin": "x" * 300}, "There is no file"),
    "long-cwd": ({"run": "./bench ok", "cwd": "x" * 300}, "There is no folder"),
    "unforeseen": ('./bench ok; rm "$CGCI_PIN"', "cgci met an unexpected `FileNotFoundError`"),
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
    "rdtsc": (
        "for (long end = __builtin_ia32_rdtsc() + 1e9; __builtin_ia32_rdtsc() < end;) spin(WORK / 2 - 499);",
        "",
    ),
    "static": ("for (double end = now() + 2; now() < end;) spin(WORK * 9);", "-static"),
}
ON_REAL_TIME = ("alarm", "rdtsc", "static")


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


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=[pytest.mark.alone] * (kind in ON_REAL_TIME)) for kind in CLOCK_DRIVEN]
)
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


def test_a_failure_that_a_script_hides_is_not_a_speed_up(project):
    toml = config(background="./bench & ./bench & wait", missing="./bench ok; true && ./nonesuch && true; :")
    outcome = project.change(
        program("spin(500000);"), program("if (argc == 1) return 1; spin(500000);"), toml
    )
    assert outcome.verdicts == {"background": "failed", "missing": "failed"}


BACKGROUND = "./bench & ./bench & wait"
WAYS_TO_GIVE_UP = {
    "exit": ({"run": BACKGROUND}, "exit(1)"),
    "_exit": ({"run": BACKGROUND}, "_exit(1)"),
    "quick_exit": ({"run": "./bench & ./bench &"}, "quick_exit(1)"),
    "system call": ({"run": BACKGROUND}, "syscall(SYS_exit_group, 1)"),
    "in a script": ({"run": "sh -c './bench; true'"}, "syscall(SYS_exit_group, 1)"),
    "unpinned": ({"run": BACKGROUND, "pin": False}, "exit(1)"),
    "no limit on instructions": ({"run": BACKGROUND, "limits": {"Ir": False}}, "exit(1)"),
    "loose limit": ({"run": BACKGROUND, "limits": {"Ir": 99}}, "exit(1)"),
    "static": ({"run": "./static & ./static & wait"}, "exit(1)"),
    "static orphan": ({"run": "./static & ./static &"}, "exit(1)"),
}


def test_every_way_to_give_up_in_the_background_is_a_failure(project):
    benchmarks = {name: keys | {"env": {"WAY": name}} for name, (keys, _) in WAYS_TO_GIVE_UP.items()}
    giving_up = "".join(
        f'if (!strcmp(getenv("WAY"), "{name}")) {statement};\n'
        for name, (_, statement) in WAYS_TO_GIVE_UP.items()
    )
    toml = config("cc -O2 -g bench.c -o bench && cc -O2 -g -static bench.c -o static", **benchmarks)
    outcome = project.change(
        program("spin(500000);"), program(f"{giving_up}spin(500000);", "#include <sys/syscall.h>"), toml
    )
    found = {
        benchmark["name"]: (benchmark["verdict"], benchmark["reason"])
        for benchmark in outcome.result["benchmarks"]
    }
    assert found == dict.fromkeys(WAYS_TO_GIVE_UP, ("failed", "process-failed"))


def test_a_process_that_fails_on_both_sides_hides_no_improvement(project):
    toml = config(bench="./bench; grep -q absent bench.c || true")
    assert project.change(program("spin(900000);"), program("spin(300000);"), toml).verdicts == {
        "bench": "improvement"
    }


def test_a_worker_that_its_parent_stops_has_not_crashed(project):
    body = "int worker = fork(); if (!worker) pause(); sleep(1); kill(worker, SIGTERM); wait(NULL); spin(900000);"
    source = program(body, "#include <signal.h>\n#include <sys/wait.h>")
    assert project.change(source, source).verdicts == {"bench": "unchanged"}


def test_a_cache_left_by_the_first_run_is_not_taken_for_noise(project):
    body = 'spin(300000); if (access("cache", F_OK)) spin({}), fopen("cache", "w");'
    outcome = project.change(program(body.format(100000)), program(body.format(300000)))
    assert outcome["bench"]["verdict"] == "not-compared" and "`setup`" in outcome["bench"]["error"]
    project.commit({"bench.c": program(body.format(600000))})  # This time base's first run is in the cache.
    assert project.compare()["bench"]["reason"] == "keeps-state"


def test_a_deadline_that_a_real_clock_would_not_reach_does_not_trip(project):
    body = (
        "double end = now() + 10; for (int i = 0; i < 20000; i++) {{ spin({}); if (now() > end) return 1; }}"
    )
    outcome = project.change(program(body.format(50), NOW), program(body.format(60), NOW))
    assert outcome.verdicts == {"bench": "regression"}


def test_timed_waits_keep_their_length(project):
    before = f"#include <pthread.h>\n#include <sys/timerfd.h>\n{NOW}\nvoid *nap(void *_) {{ usleep(200000); return _; }}"
    body = """
        pthread_t thread; struct timespec limit; clock_gettime(CLOCK_REALTIME, &limit); limit.tv_sec += 60;
        if (pthread_create(&thread, NULL, nap, NULL) || pthread_timedjoin_np(thread, NULL, &limit)) return 1;
        int timer = timerfd_create(CLOCK_MONOTONIC, 0); long ticks; double start = now();
        timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 200000000}, NULL);
        if (read(timer, &ticks, 8) != 8 || now() - start < .2) return 2;
        spin(900000);
    """
    assert project.change(program(body, before), program(body, before)).verdicts == {"bench": "unchanged"}
