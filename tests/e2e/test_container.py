"""What act cannot arrange: a cancellation, and a runner that is not root."""

import os
import shutil
import signal
import subprocess
import sys

import pytest
from action.hosting import Hosted
from e2e.forge import eventually
from e2e.rig import ACTION, BENCHMARK_IMAGE, DEFAULT_IMAGE, PROJECT

from cgci.action.container import ContainerEngine
from cgci.action.inputs import ActionInputs
from cgci.action.job_folder import FetchOutcome, JobFolder
from cgci.action.measure import measure
from cgci.example import create_repository


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_cancelled_step_removes_its_container_in_time(tmp_path, stop):
    job = JobFolder(tmp_path)
    create_repository(job.repository)
    job.description.touch()
    job.save_inputs(ActionInputs(build="touch /cgci/shared/started; sleep 600"))
    job.save_fetch_outcome(FetchOutcome(base="HEAD~1", head="HEAD", config=None, rust=False))
    argv = [sys.executable, "-m", "cgci.action", "measure", job.root]

    with subprocess.Popen(argv, env={**os.environ, "PYTHONPATH": str(ACTION / "src")}) as step:
        try:
            eventually((job.shared / "started").exists)
        finally:
            step.send_signal(stop)
        assert step.wait(timeout=7) != 0  # then the runner sends the next signal

    assert subprocess.check_output(["podman", "ps", "--all", "--quiet"]) == b""


def test_a_framework_is_counted_and_timed_for_a_user_without_privileges(tmp_path, monkeypatch):
    job = JobFolder(tmp_path)
    project = Hosted(job.repository)
    shutil.copytree(PROJECT / "examples/cmake", project.root, dirs_exist_ok=True)
    project.git("add", ".")
    project.commit("cgci.toml", (project.root / "cgci.toml").read_text() + "wall-time = true\n")
    project.commit("README")
    job.description.touch()
    job.save_inputs(ActionInputs(packages=BENCHMARK_IMAGE.packages))
    job.save_fetch_outcome(FetchOutcome(base="HEAD~1", head="HEAD", config="cgci.toml", rust=False))
    job.output.mkdir()
    job.cache.mkdir()
    subprocess.run(["chown", "--recursive", "1001:1001", tmp_path], check=True)
    monkeypatch.setattr(
        ContainerEngine, "_user_options", lambda _: ["--user=1001:1001"]
    )  # podman itself stays root

    measure(job)

    assert job.result().verdict == "unchanged"
    assert job.result().benchmarks
    assert all(benchmark.time for benchmark in job.result().benchmarks)


def test_the_whole_image_works_for_a_user_that_it_does_not_know():
    base = f"--build-arg=BASE={DEFAULT_IMAGE.base}"
    subprocess.run(["podman", "build", "--pull-never", base, "--tag=localhost/whole", ACTION], check=True)
    argv = ["podman", "run", "--rm", "--pull=never", "--user=1001:1001", "--cap-drop=ALL", "localhost/whole"]

    assert "🔴" in subprocess.check_output([*argv, "demo", "--format=markdown"], text=True)
