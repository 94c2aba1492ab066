"""cgci bisect on real histories."""

import json

import pytest
from projects import config, program


@pytest.fixture
def bisect(project, tmp_path):
    def run(*arguments):
        return project.cgci(
            "bisect", *arguments, "--out", project.out, env={"XDG_CACHE_HOME": str(tmp_path / "cache")}
        )

    return run


def history(project, *rounds):
    """A commit for each amount of work. None does not build."""
    sources = (
        "#error" if n is None else program("work();", f"void work(void) {{\n  spin({n});\n}}") for n in rounds
    )
    return [project.commit({"bench.c": source, "cgci.toml": config()}) for source in sources]


def test_the_first_bad_commit_is_found_past_broken_ones_and_explained(project, bisect):
    commits = history(project, 100000, 100000, None, None, 100000, 120000, 120000, 150000)
    answer = json.loads(bisect(commits[0], commits[-1], "--format=json").stdout)
    assert (answer["commit"], answer["skipped"]) == (commits[5], [])
    assert answer["result"]["benchmarks"][0]["causes"][0]["function"] == "work"

    again = bisect(commits[0], commits[-1])
    assert again.status == 0 and commits[5] in again.stdout and "work (edited" in again.stdout
    assert not any(f"build {commit[:10]}" in again.stderr for commit in (*commits[:2], *commits[4:]))


def test_broken_commits_just_before_it_are_not_ruled_out(project, bisect):
    commits = history(project, 100000, None, 120000)
    answer = json.loads(bisect(commits[0], commits[2], "--format=json").stdout)
    assert (answer["commit"], answer["skipped"], answer["last_good"]) == (
        commits[2],
        [commits[1]],
        commits[0],
    )


def test_a_rise_that_builds_up(project, bisect):
    commits = history(project, 500000, 502000, 504000, 506000, 508000)
    answer = json.loads(bisect(commits[0], commits[-1], "--format=json").stdout)
    assert (answer["commit"], answer["gradual"]) == (commits[3], True)


def test_a_merge_is_followed_into_its_branch_with_todays_benchmark(project, bisect):
    library = "void work(void) {{ for (volatile int i = 0; i < {}; i++); }}"
    good = project.commit({"lib.c": library.format(100000)})
    project.git("checkout", "--quiet", "-b", "topic")
    culprit = project.commit({"lib.c": library.format(120000)})
    project.commit({"notes": ""})
    project.git("checkout", "--quiet", "main")
    project.git("merge", "--quiet", "--no-ff", "--no-edit", "topic")
    project.write(
        {"bench.c": program("work();", "void work(void);"), "cgci.toml": config(top='harness = ["bench.c"]')}
    )
    assert json.loads(bisect(good, "HEAD", "--format=json").stdout)["commit"] == culprit


def test_a_rise_that_cannot_be_compared_is_not_called_noise(project, bisect):
    body = 'spin(300000); if (access("cache", F_OK)) spin({}), fopen("cache", "w");'
    old, new = (
        project.commit({"bench.c": program(body.format(n)), "cgci.toml": config()}) for n in (100000, 300000)
    )
    outcome = bisect(old, new, "--no-cache")
    assert outcome.status == 1 and "keeps something from run to run" in outcome.stderr


def test_no_regression_and_swapped_ends(project, bisect):
    old, new = history(project, 100000, 100001)
    level, swapped = bisect(old, new), bisect(new, old)
    assert (level.status, swapped.status) == (1, 2)
    assert "No benchmark passes its limit" in level.stderr and "older commit first" in swapped.stderr
