"""Choose a job's image, and get it while the commits are fetched and the cache is restored."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from cgci.action.container import Engine
from cgci.action.image import DEBIAN, RUST, SOURCE, Image, provide, released_at
from cgci.action.inputs import Inputs
from cgci.action.job import Job
from cgci.github.event import Run


def start_early(job: Job, run: Run, inputs: Inputs) -> None:
    """It runs in the background, and guesses the base from the workspace. If it fails, `finish` says why."""
    if inputs.container and not run.privileged and (run.workspace / ".git").exists():
        with _turn(job):
            _provide(Engine.find(), inputs, rust=(run.workspace / "Cargo.toml").exists())


def finish(job: Job, engine: Engine) -> str:
    """The image's tag."""
    with _turn(job):
        with suppress(FileNotFoundError):
            print(job.image_log.read_text(errors="replace"), end="", flush=True)
        return _provide(engine, job.inputs(), rust=job.plan().rust)


def _provide(engine: Engine, inputs: Inputs, *, rust: bool) -> str:
    image = Image(SOURCE, inputs.image or (RUST if rust else DEBIAN), inputs.packages)
    return provide(engine, image, released_at(os.environ))


@contextmanager
def _turn(job: Job) -> Iterator[None]:
    with job.image_log.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
