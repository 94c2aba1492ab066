"""cgci log on a real history."""

import json

import pytest
from projects import config, program


@pytest.fixture
def log(project, tmp_path):
    def run(*arguments, **env):
        outcome = project.cgci("log", *arguments, env={"XDG_CACHE_HOME": str(tmp_path / "cache"), **env})
        outcome.builds = outcome.stderr.count("cgci: build ")
        return outcome

    return run


def totals(outcome):
    assert outcome.status == 0, outcome.stderr
    return [run["totals"] and run["totals"]["Ir"] for run in json.loads(outcome.stdout)["runs"]]


def test_a_column_a_commit_with_gaps_and_only_new_work_on_a_rerun(project, log):
    first = project.commit({"bench.c": program("spin(1000);"), "cgci.toml": config()})
    broken = project.commit({"bench.c": "#error half done"})
    project.commit({"bench.c": program("spin(9000);")})
    outcome = log(first, f"{first}..HEAD", "--format=json")
    small, gap, large = totals(outcome)
    assert gap is None and small < large and "half done" in outcome.stderr and broken[:10] in outcome.stderr

    project.commit({"bench.c": program("spin(1000); /* back again */")})
    again = log(first, "HEAD~1", "HEAD", "--format=json")
    assert (totals(again), again.builds) == ([small, large, small], 1)
    text = log(f"{first}..", "--relative-to=previous", "--show=ircountdiff").stdout
    assert text.splitlines()[2].split()[2:] == ["gap", f"{large:,}", f"{small - large:,}"]


def test_a_result_is_not_reused_once_anything_behind_it_changes(project, log):
    top = 'harness = ["size.h"]'
    project.commit(
        {
            "bench.c": program("spin(N);", '#include "size.h"'),
            "size.h": "#define N 1",
            "cgci.toml": config(top=top),
        }
    )
    assert [log("HEAD").builds, log("HEAD").builds, log("HEAD", "--no-cache").builds] == [1, 0, 1]
    assert log("HEAD", CFLAGS="-O1").builds == 1
    for edit in ({"size.h": "#define N 2"}, {"cgci.toml": config(top=top, bench="./bench more")}):
        project.write(edit)
        assert log("HEAD").builds == 1


def test_each_benchmark_has_a_table_and_one_tool_throughout(project, log):
    project.commit({"bench.c": program("spin(1000);"), "cgci.toml": config(a="./bench", b="./bench b")})
    project.commit({"bench.c": program('if (argc > 1) system("true");')})
    outcome = log("HEAD~1", "HEAD")
    assert outcome.stdout.count("Total Ir") == 2 and outcome.builds == 3
    assert log("HEAD~1", "HEAD", "--benchmark=b").stdout.count("Total Ir") == 1


def test_a_commit_whose_background_process_gives_up_is_a_gap(project, log):
    toml = config(bench="./bench & ./bench & wait")
    bodies = ("spin(500000);", "_exit(1);", "_exit(2);", "spin(400000);")
    commits = [project.commit({"bench.c": program(body), "cgci.toml": toml}) for body in bodies]
    for outcome in (log(*commits, "--format=json"), log(*commits, "--format=json")):  # fresh, then cached
        assert [total is None for total in totals(outcome)] == [False, True, True, False]
        assert f"`bench` at {commits[1][:10]}: One of its processes failed" in outcome.stderr


def test_a_failure_is_told_although_another_benchmarks_name_begins_with_its_own(project, log):
    project.commit(
        {"bench.c": program("spin(1000);"), "cgci.toml": config(**{"parse": "false", "parse/big": "./bench"})}
    )
    assert "`parse` at" in log("HEAD").stderr


def test_work_set_by_the_clock_is_a_gap(project, log):
    project.commit(
        {"bench.c": program("while (clock() < CLOCKS_PER_SEC / 2) spin(1000);"), "cgci.toml": config()}
    )
    assert "set by the clock" in log("HEAD").stderr


def test_log_and_compare_share_their_measurements(project, log, tmp_path):
    cache = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    for rounds in (100000, 100001, 100002):
        project.commit({"bench.c": program(f"spin({rounds});"), "cgci.toml": config()})
    logged = totals(log("HEAD~2", "HEAD~1", "--format=json"))
    compared = project.compare(env=cache)
    assert "measure bench (base)" not in compared.stderr and compared["bench"]["base"]["Ir"] == logged[1]
    again = log("HEAD", "--format=json")
    assert "cgci: measure" not in again.stderr and totals(again) == [compared["bench"]["head"]["Ir"]]


def test_nothing_measured_is_a_failure(project, log):
    project.commit({"cgci.toml": config()})
    assert (log("HEAD").status, log("HEAD..HEAD").status, log("nonesuch").status) == (1, 2, 2)
