"""The counts' verdict is checked against real time. Only gross differences in time are used."""

import pytest
from projects import Project, config, program

BEFORE = r"""
    #include <sys/mman.h>
    volatile unsigned long sink, divisor = 7;
    unsigned char bytes[1 << 16];
    __attribute__((noipa)) void naps(void) {
      for (int i = 0; i < 3; i++) {
        spin(200000);
        NAP
      }
    }
    __attribute__((noipa)) void writes(void) {
      for (int i = 0; i < 30000; i++) WRITE;
    }
    __attribute__((noipa)) void flushes(void) {
      for (int i = 0; i < 30000; i++) FLUSH;
    }
    __attribute__((noipa)) void only_natively(void) {
      for (long i = 0; i < ROUNDS; i++) sink += i;
    }
    __attribute__((noipa)) void steady(void) { spin(300000); }
"""
BODY = """
    switch (argv[1][0]) {
      case 'n': naps(); break;
      case 'w': writes(); break;
      case 'f': flushes(); break;
      case 'o': steady(); if (!getenv("CGCI_PIN")) only_natively(); break;
      case 'c': steady(); if (!getenv("CGCI_PIN") && ROUNDS > 1000) abort(); break;
      case 's': steady(); naps(); break;
    }
"""
BUFFERED, UNBUFFERED = 'fwrite("a record", 1, 8, stdout)', 'sink = write(1, "a record", 8)'


def source(nap, write, flush, rounds):
    edits = {"NAP": nap, "WRITE": write, "FLUSH": flush}
    before = BEFORE.replace("ROUNDS", str(rounds))
    for word, text in edits.items():
        before = before.replace(word, text)
    return program(BODY.replace("ROUNDS", str(rounds)), before)


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    toml = config(
        **{name: f"./bench {name}" for name in ("naps", "writes", "flushes", "only-natively", "crashes")},
        off={"run": "./bench naps", "wall_time": False},
        inside={"run": "./bench scoped", "function": "naps"},
        outside={"run": "./bench scoped", "function": "steady"},
    )
    base = source(";", BUFFERED, UNBUFFERED, 1000)
    head = source("usleep(20000);", UNBUFFERED, BUFFERED, 40_000_000)
    return Project(tmp_path_factory.mktemp("checked") / "project").change(base, head, toml)


pytestmark = pytest.mark.alone


@pytest.mark.parametrize(
    ("name", "verdict", "counts", "reason", "function"),
    [
        ("naps", "regression", "unchanged", "waiting", "naps"),
        ("inside", "regression", "unchanged", "waiting", "naps"),
        ("writes", "regression", "improvement", "system-calls", "writes"),
        ("flushes", "improvement", "regression", "system-calls", "flushes"),
        ("only-natively", "regression", "unchanged", "native-only", "only_natively"),
    ],
)
def test_time_overrules_the_counts_and_says_why(checked, name, verdict, counts, reason, function):
    benchmark = checked[name]
    assert (benchmark["verdict"], benchmark["counts_verdict"], benchmark["time"]["reason"]) == (
        verdict,
        counts,
        reason,
    )
    cause = benchmark["causes"][0]
    assert (cause["function"], cause["file"], cause["edited"]) == (function, "bench.c", True) and cause[
        "line"
    ]


def test_the_report_shows_both_and_how_to_accept(checked):
    assert (
        "Time and counts disagree" in checked.comment and "more system calls, in `write`" in checked.comment
    )
    assert "cgci-accept: writes up to" in checked.comment and checked.status == 3


def test_it_can_be_turned_off_and_keeps_to_the_counted_part(checked):
    for name in ("off", "outside"):
        assert (checked[name]["verdict"], checked[name]["time"]) == ("unchanged", None)
    assert "time off" not in checked.stderr


def test_a_native_failure_costs_a_note(checked):
    assert checked["crashes"]["verdict"] == "unchanged"
    assert "On head, without valgrind, `./bench crashes` was killed" in checked["crashes"]["notes"][0]


def test_the_same_program_on_the_same_inputs_is_not_timed(project):
    body = 'long n; if (fscanf(fopen("pause.txt", "r"), "%ld", &n)) usleep(n); spin(300000);'
    project.commit({"bench.c": program(body), "pause.txt": "00001", "cgci.toml": config()})
    project.commit({"bench.c": program(body) + "// a comment\n", "README.md": "text"})
    assert "cgci: time" not in project.compare().stderr
    project.commit({"pause.txt": "90000"})
    assert project.compare().verdicts == {"bench": "regression"}
