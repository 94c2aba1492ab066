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


def test_nothing_measured_is_a_failure(project, log):
    project.commit({"cgci.toml": config()})
    assert (log("HEAD").status, log("HEAD..HEAD").status, log("nonesuch").status) == (1, 2, 2)
