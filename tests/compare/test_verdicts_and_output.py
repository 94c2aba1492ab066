"""cgci compare from end to end: what it decides, prints and writes."""

import json
import os
import pty
import subprocess
import sys

import pandas
import pytest
from projects import CC, Project, config, program

from cgci.formats import callgrind

THREE = "spin(argv[1][0] == 'u' ? {} : argv[1][0] == 'd' ? {} : 500000);"


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    toml = config(up={"name": "=up|1", "run": "./bench u"}, down="./bench d", flat="./bench f")
    project = Project(tmp_path_factory.mktemp("mixed") / "project")
    return project.change(program(THREE.format(500000, 500001)), program(THREE.format(600000, 400000)), toml)


def test_each_benchmark_gets_its_own_verdict(mixed):
    assert mixed.verdicts == {"=up|1": "regression", "down": "improvement", "flat": "unchanged"}
    assert (mixed.status, mixed.result["verdict"], mixed.result["schema"]) == (3, "regression", 1)
    assert "🔴" in mixed.stdout and "🟢" in mixed.stdout


def test_function_costs_add_up_to_the_totals(mixed):
    for benchmark in mixed.result["benchmarks"]:
        for side in ("base", "head"):
            assert {"Ir", "D1mr", "Bcm", "cycles"} <= benchmark[side].keys()
            for event, total in benchmark[side].items():
                assert sum(function[side][event] for function in benchmark["functions"]) == total


def test_cycles_follow_the_published_formula(mixed):
    c = mixed["flat"]["head"]
    ram = c["ILmr"] + c["DLmr"] + c["DLmw"]
    last_level = c["I1mr"] + c["D1mr"] + c["D1mw"] - ram
    assert c["cycles"] == (c["Ir"] + c["Dr"] + c["Dw"] - ram - last_level) + 5 * last_level + 35 * ram


def test_only_what_moved_is_run_again_under_callgrind(mixed):
    assert (mixed.runs("flat"), mixed.runs("down")) == (1, 2)
    traced = {file.name.split(".")[2] for file in (mixed.out / "profiles").glob("callgrind.*")}
    assert traced == {"1-up-1", "2-down"}


def test_raw_profiles_hold_the_reported_counts(mixed):
    with (mixed.out / "profiles/cachegrind.out.2-down.head").open("rb") as lines:
        assert callgrind.parse([list(lines)], "").totals()["Ir"] == mixed["down"]["head"]["Ir"]


def test_csvs_open_in_pandas_and_names_are_not_formulas(mixed):
    summary = pandas.read_csv(mixed.out / "summary.csv").set_index(["benchmark", "event"])
    functions = pandas.read_csv(mixed.out / "functions.csv")
    assert summary.loc["'=up|1", "Ir"]["delta"] == mixed.delta("=up|1")
    assert functions[functions.benchmark == "down"].delta_Ir.sum() == mixed.delta("down")


def test_flags_replace_the_file_and_json_goes_to_stdout(project):
    project.commit({"bench.c": program("spin(500000);")})
    project.commit({"bench.c": program("spin(520000);")})
    outcome = project.compare(
        "--build", CC, "--run", "./bench a\n\n./bench b", "--threshold=10%", "--format=json"
    )
    assert outcome.status == 0
    assert json.loads(outcome.stdout) == outcome.result
    assert outcome.verdicts == {"./bench a": "unchanged", "./bench b": "unchanged"}
    assert len(outcome.comment.splitlines()) == 1


def test_new_and_removed_benchmarks(project):
    project.commit({"bench.c": program("spin(9);"), "cgci.toml": config(old="./bench o", kept="./bench")})
    project.commit({"cgci.toml": config(renamed="./bench", fresh="./bench f")})
    outcome = project.compare()
    assert outcome.verdicts == {"renamed": "unchanged", "fresh": "new", "old": "removed"}
    assert outcome["fresh"]["base"] is None and outcome["fresh"]["head"]["Ir"] > 0
    assert outcome.status == 0
    assert "removes the benchmark" in outcome.comment


@pytest.mark.parametrize(
    ("build", "verdicts"),
    [
        ("make bench fresh", {"bench": "regression", "fresh": "new"}),
        ("make CFLAGS=-O2 bench fresh", {"bench": "not-compared", "fresh": "new"}),
    ],
)
def test_a_target_that_base_lacks_leaves_the_others_comparable(project, build, verdicts):
    """But base's own command is no stand-in for one with other flags."""
    project.commit({"bench.c": program("spin(900000);"), "cgci.toml": config("make bench")})
    toml = config(build, bench="./bench", fresh="./fresh")
    project.commit({"bench.c": program("spin(990000);"), "fresh.c": program("spin(9);"), "cgci.toml": toml})
    assert project.compare().verdicts == verdicts


def test_a_long_run_is_explained_once_while_it_lasts(project):
    source = program("sleep(1);")
    outcome = project.change(source, source, config(bench={"run": "./bench", "timeout": 10}))
    assert outcome.stderr.count("`bench` has run for 0.5 s of the 10 allowed") == 1
    assert outcome.verdicts == {"bench": "unchanged"}


def test_a_program_that_base_lacks_is_new(project):
    project.commit({"Makefile": "all:\n"})
    project.commit({"Makefile": "all: bench\n", "bench.c": program("spin(9);")})
    assert project.compare("--build=make", "--run=./bench").verdicts == {"./bench": "new"}


@pytest.mark.parametrize(
    ("base", "reason", "log"),
    [
        ("#error too soon", "The build of base exited", "too soon"),
        (program('perror("no luck"); return 4;'), "status 4", "no luck"),
    ],
    ids=["build", "run"],
)
def test_a_broken_base_is_not_compared(project, base, reason, log):
    outcome = project.change(base, program("spin(9);"))
    benchmark = outcome["bench"]
    assert (outcome.status, benchmark["verdict"], benchmark["base"]) == (1, "not-compared", None)
    assert benchmark["head"]["Ir"] > 0
    assert reason in benchmark["error"] and log in benchmark["log"]
    assert outcome.comment.startswith("### ⚠️")


def test_heads_harness_is_used_on_both_sides(project):
    build, top = "cc -O2 -g -o bench lib.c harness/*.c", 'harness = ["harness/**"]'
    library = "void work(long n) { for (volatile long i = 0; i < n; i++); }"
    project.commit(
        {
            "lib.c": library,
            "harness/old.c": program("work(1000);", "void work(long);"),
            "cgci.toml": config(build, top),
        }
    )
    project.commit(
        {
            "harness/old.c": None,
            "harness/new.c": program("work(900000);", "void work(long);"),
            "cgci.toml": config(build, top, bench="./bench", added="./bench more"),
        }
    )
    outcome = project.compare()
    assert outcome.verdicts == {"bench": "unchanged", "added": "unchanged"}
    assert outcome.delta() == 0 and outcome["bench"]["base"]["Ir"] > 900000


def test_runs_that_fight_over_a_file_are_repeated_alone(project, tmp_path):
    source = program(
        f'if (mkdir("{tmp_path}/lock", 0)) return 1; sleep(1); rmdir("{tmp_path}/lock");',
        "#include <sys/stat.h>",
    )
    assert project.change(source, source).verdicts == {"bench": "unchanged"}


def test_a_terminal_sees_a_progress_bar(project):
    project.commit({"bench.c": program("spin(9);"), "cgci.toml": config()})
    screen, terminal = pty.openpty()
    process = project.start("compare", "HEAD", "--out", project.out, stderr=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    seen = subprocess.run(["cat"], stdin=screen, capture_output=True, text=True).stdout
    assert process.wait() == 0
    assert "━" in seen and "measure bench" in seen


def test_the_demo_works_from_a_wheel(tmp_path, pytestconfig):
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={tmp_path}"]
    subprocess.run(build, cwd=pytestconfig.rootpath, check=True, capture_output=True)
    subprocess.run(
        [sys.executable, "-m", "zipfile", "-e", next(tmp_path.glob("*.whl")), tmp_path], check=True
    )
    demo = subprocess.run(
        [sys.executable, "-m", "cgci", "demo", "--format=json"], cwd=tmp_path, capture_output=True
    )
    assert demo.returncode == 0, demo.stderr
    verdicts = [benchmark["verdict"] for benchmark in json.loads(demo.stdout)["benchmarks"]]
    assert verdicts == ["regression", "improvement", "unchanged"]


def test_a_file_that_head_writes_does_not_make_a_broken_base_new(project):
    outcome = project.change(
        program("return 1;"), program('fopen(argv[1], "w");'), None, "--run=./bench out.txt"
    )
    assert outcome.verdicts == {"./bench out.txt": "not-compared"}
