"""What act cannot arrange: a cancellation, and a runner that is not root."""

import os
import signal
import subprocess
import sys

import pytest
from e2e.forge import eventually
from e2e.rig import ACTION, DEFAULT_IMAGE

from cgci.action.inputs import Inputs
from cgci.action.job import Job, Plan
from cgci.example import create_repository


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_cancelled_step_removes_its_container_in_time(tmp_path, stop):
    job = Job(tmp_path)
    create_repository(job.repository)
    job.description.touch()
    job.save(Inputs(build="touch /cgci/shared/started; sleep 600"))
    job.save(Plan(base="HEAD~1", head="HEAD", config=None, rust=False))
    argv = [sys.executable, "-m", "cgci.action", "measure", job.folder]

    with subprocess.Popen(argv, env={**os.environ, "PYTHONPATH": str(ACTION / "src")}) as step:
        try:
            eventually((job.shared / "started").exists)
        finally:
            step.send_signal(stop)
        assert step.wait(timeout=7) != 0  # then the runner sends the next signal

    assert subprocess.check_output(["podman", "ps", "--all", "--quiet"]) == b""


def test_the_image_works_for_a_user_that_it_does_not_know():
    argv = ["podman", "run", "--rm", "--pull=never", "--user=1001:1001", "--cap-drop=ALL", DEFAULT_IMAGE.tag]

    assert "🔴" in subprocess.check_output([*argv, "demo", "--format=markdown"], text=True)
