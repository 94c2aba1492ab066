"""Choose a job's image, and get it while the commits are fetched and the cache is restored."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from cgci.action.container import ContainerEngine
from cgci.action.image import ACTION_CHECKOUT, DEBIAN, RUST, ContainerImage, ensure_image, release_registry
from cgci.action.inputs import ActionInputs
from cgci.action.job_folder import JobFolder
from cgci.github.event import CurrentRun


def start_early(job: JobFolder, run: CurrentRun, inputs: ActionInputs) -> None:
    """Get the image that the job will probably need, guessing its base image from the workspace.

    This is the image step, which runs in the background. If it fails, `wait_for_image` says why.
    """
    if inputs.container and not run.is_privileged and (run.workspace / ".git").exists():
        with _image_lock(job):
            is_rust = (run.workspace / "Cargo.toml").exists()
            _ensure_job_image(ContainerEngine.find(), inputs, is_rust=is_rust)


def wait_for_image(job: JobFolder, engine: ContainerEngine) -> str:
    """Wait for the image step and print its log, get the image if it is still missing, and return its tag."""
    with _image_lock(job):
        with suppress(FileNotFoundError):
            print(job.image_log.read_text(errors="replace"), end="", flush=True)
        return _ensure_job_image(engine, job.inputs(), is_rust=job.fetch_outcome().rust)


def _ensure_job_image(engine: ContainerEngine, inputs: ActionInputs, *, is_rust: bool) -> str:
    """Get the image that the inputs call for, and return its tag."""
    default_base = RUST if is_rust else DEBIAN
    image = ContainerImage(ACTION_CHECKOUT, inputs.image or default_base, inputs.packages)
    return ensure_image(engine, image, release_registry(os.environ))


@contextmanager
def _image_lock(job: JobFolder) -> Iterator[None]:
    """Keep the image step and the measure step from getting the image at the same time."""
    with job.image_log.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
