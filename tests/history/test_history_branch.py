"""Test the history branch, with real git."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from history.made_up import AMD, add_commits, benchmark, publish, result
from projects import Project

from cgci.errors import CgciError
from cgci.git.server import Server
from cgci.history.comparisons import record_result, trends_for


class Host:
    """Holds a bare remote with 14 commits. The count at commit `index` is 10,000 + `index`."""

    def __init__(self, project):
        self.project, self.commits = project, add_commits(project, 14)
        self.url, self.folder = publish(project), project.root.with_name("remote.git")
        self.env = Server("file:///", "secret").environment(self.url)

    def git(self, *args):
        return self.project.git("-C", self.folder, *args)

    def result(self, index, **more):
        return result(
            *self.commits[index - 1 : index + 1], benchmark(10_000 + index - 1, 10_000 + index), **more
        )

    def record(self, index, suite="", **more):
        record_result(self.result(index, **more), self.url, self.env, suite)

    def series(self, index=13, suite=""):
        trends = trends_for(self.result(index), self.url, self.env, suite)
        return [point.benchmark.count - 10_000 for point in trends["parse"].points] if trends else []

    def hook(self, script):
        hook = self.folder / "hooks/pre-receive"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(f"#!/bin/sh\n{script}\n")
        hook.chmod(0o755)
        return hook


@pytest.fixture
def host(project):
    return Host(project)


def test_a_series_is_in_commit_order_and_ends_at_the_base(host):
    assert host.series() == []
    for index in (5, 1, 9, 3):
        host.record(index)
    assert (host.series(6), host.series(5)) == ([1, 3, 5], [1, 3])


def test_a_commit_is_recorded_once_for_each_machine_and_suite(host):
    host.record(1)
    host.record(1)
    host.record(1, environment=AMD)
    host.record(2, "clang")
    assert host.git("rev-list", "--count", "cgci-history") == "3"
    assert (host.series(), host.series(suite="clang")) == ([1], [2])


def test_twelve_writers_lose_nothing(host):
    host.git("config", "receive.denyNonFastForwards", "true")
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(host.record, range(1, 13)))
    assert host.series() == list(range(1, 13))
    assert set(host.git("log", "--format=", "--name-status", "cgci-history").split()[::2]) == {"A"}


def test_a_writer_killed_in_its_push_spoils_nothing(host, tmp_path):
    host.record(1)
    hook = host.hook("kill -KILL 0")  # the writer's own process group, once its objects have arrived
    script = """if True:
        import sys
        from cgci.model.result import Result
        from cgci.history.comparisons import record_result
        record_result(Result.from_json(sys.stdin.buffer.read()), sys.argv[1], {})
    """
    writer = subprocess.run(
        [sys.executable, "-c", script, host.url],
        input=host.result(2).to_json().encode(),
        env=os.environ | {"TMPDIR": str(tmp_path)},
        start_new_session=True,
    )
    assert writer.returncode == -signal.SIGKILL
    hook.unlink()
    host.git("fsck", "--strict")
    host.record(3)
    assert host.series() == [1, 3]


def test_a_refused_push_names_the_permission(host):
    host.hook("echo protected; exit 1")
    with pytest.raises(CgciError, match=r"(?s)contents: write.*protected"):
        host.record(1)


def test_a_failed_read_is_not_an_empty_history(host):
    host.record(1)
    blob = host.git("ls-tree", "-r", "cgci-history", "totals").split()[2]
    (host.folder / "objects" / blob[:2] / blob[2:]).unlink()
    with pytest.raises(CgciError, match="Could not read the history"):
        host.series()
    host.folder.rename(host.folder.with_name("gone"))
    for attempt in (host.series, lambda: host.record(2)):
        with pytest.raises(CgciError, match="Could not read the history"):
            attempt()


def test_a_newer_or_spoilt_record_is_an_error(host, tmp_path):
    host.record(1)
    editor = Project(tmp_path / "editor")
    editor.git("pull", "--quiet", host.url, "cgci-history")
    path = editor.git("ls-files", "totals")
    for text, message in [
        (json.dumps({"schema": 2}), "version 2.*\nUpgrade cgci"),
        ("{", "Cannot read totals/"),
    ]:
        editor.commit({path: text})
        editor.git("push", "--quiet", host.url, "HEAD:cgci-history")
        with pytest.raises(CgciError, match=message):
            host.series()


def test_a_look_up_fetches_no_function_costs_and_no_later_record(host):
    host.record(1)
    host.record(9)
    for entry in host.git("ls-tree", "-r", "cgci-history").splitlines():
        _, _, blob, path = entry.split()
        if path.startswith("functions/") or host.commits[9] in path:
            (host.folder / "objects" / blob[:2] / blob[2:]).unlink()
    assert host.series(5) == [1]


def test_only_a_measured_commit_is_recorded(host):
    failed, dirty, huge = (host.result(1) for _ in range(3))
    failed.error, dirty.head.dirty = "It broke.", True
    huge.benchmarks[0] = huge.benchmarks[0].model_copy(update={"name": "x" * 2**24})
    record_result(failed, host.url, host.env)
    for refused, message in [(dirty, "uncommitted"), (huge, "larger than")]:
        with pytest.raises(CgciError, match=message):
            record_result(refused, host.url, host.env)
    assert host.git("branch", "--list", "cgci-history") == ""
