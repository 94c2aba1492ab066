from types import SimpleNamespace

import pytest
from action.hosting import git, pull_request

ZERO, GONE = "0" * 40, "f" * 40


@pytest.fixture
def at(origin):
    """
    root - fork - tip ---- merge
              \\            /
               first - second
    """
    root, fork = origin.commit("root"), origin.commit("fork")
    tip = origin.commit("tip")
    origin.git("checkout", "--quiet", "-b", "topic", fork)
    first, second = origin.commit("first"), origin.commit("second")
    origin.git("checkout", "--quiet", "-b", "test-merge", tip)
    origin.git("merge", "--quiet", "--no-edit", second)
    merge = origin.git("rev-parse", "HEAD")
    return SimpleNamespace(root=root, fork=fork, tip=tip, first=first, second=second, merge=merge)


def test_a_test_merge_is_compared_with_its_first_parent_not_a_stale_base(runner, at):
    runner.check_out(at.merge)
    runner.start("pull_request", at.merge, pull_request=pull_request(at.root, at.second))

    assert runner.fetch() == (at.tip, at.merge)


def test_a_test_merge_may_exist_only_in_the_workspace(runner, at):
    runner.check_out(at.merge)
    merge = git(runner.workspace, "cat-file", "commit", at.merge) + " locally\n"
    (runner.folder / "merge").write_text(merge)
    local = git(runner.workspace, "hash-object", "-w", "-t", "commit", runner.folder / "merge")
    runner.start("pull_request", local, pull_request=pull_request(at.tip, at.second))

    assert runner.fetch() == (at.tip, local)


@pytest.mark.parametrize("sha", ["merge", "first", "gone"])
def test_without_a_test_merge_of_head_the_merge_base_is_used(runner, at, sha):
    runner.start("pull_request", getattr(at, sha, GONE), pull_request=pull_request(at.root, at.first))

    assert runner.fetch() == (at.fork, at.first)


def test_a_pull_request_that_was_since_merged_is_not_compared_with_itself(runner, origin, at):
    origin.git("branch", "--force", "main", at.merge)
    runner.start("pull_request", at.second, pull_request=pull_request(at.tip, at.second))

    assert runner.fetch() == (at.fork, at.second)


def test_a_merge_group_is_compared_with_its_base(runner, at):
    group = {
        "base_sha": at.tip,
        "head_sha": at.merge,
        "head_ref": "refs/heads/gh-readonly-queue/main/pr-7-abc",
    }
    runner.start("merge_group", at.merge, merge_group=group)

    assert runner.fetch() == (at.tip, at.merge)


@pytest.mark.parametrize(
    ("before", "head", "base"),
    [
        pytest.param("first", "second", "first", id="one commit"),
        pytest.param("root", "tip", "root", id="several commits"),
        pytest.param(ZERO, "second", "fork", id="new branch"),
        pytest.param(ZERO, "tip", "fork", id="new tag on the default branch"),
        pytest.param(GONE, "second", "fork", id="forced, and the old tip is gone"),
        pytest.param("second", "tip", "fork", id="forced on the default branch"),
        pytest.param(ZERO, "root", "root", id="root commit"),
    ],
)
def test_a_push(runner, at, before, head, base):
    runner.check_out(getattr(at, head))
    runner.start("push", getattr(at, head), before=getattr(at, before, before))

    assert runner.fetch() == (getattr(at, base), getattr(at, head))


@pytest.mark.parametrize("head", ["second", "tip"])
def test_a_manual_run_starts_from_the_fork_point_or_the_parent(runner, at, head):
    runner.start("workflow_dispatch", getattr(at, head))

    assert runner.fetch() == (at.fork, getattr(at, head))


def test_a_full_checkout_needs_no_remote(runner, origin, at):
    git(runner.workspace, "clone", "--quiet", origin.root, ".")
    origin.root.rename(runner.folder / "elsewhere")
    runner.start("workflow_dispatch", at.second)

    assert runner.fetch() == (at.fork, at.second)


def test_lines_of_the_test_merge_are_found_in_the_pull_requests_own_file(runner, origin):
    lines = [f"line {n}\n" for n in range(1, 21)]
    fork = origin.commit("a.c", "".join(lines))
    tip = origin.commit("a.c", "".join(["new\n"] * 3 + lines[:5] + lines[6:] + ["end\n"]))
    origin.git("checkout", "--quiet", "-b", "topic", fork)
    head = origin.commit("a.c", "".join(lines).replace("line 12", "slow"))
    origin.git("checkout", "--quiet", "-b", "test-merge", tip)
    origin.git("merge", "--quiet", "--no-edit", head)
    merge = origin.git("rev-parse", "HEAD")
    runner.check_out(merge)
    runner.start("pull_request", merge, pull_request=pull_request(tip, head))

    runner.fetch()

    assert (origin.root / "a.c").read_text().split("\n")[14 - 1] == "slow"
    assert runner.job.fetch_outcome().line_in_diff("a.c", 14) == 12
