"""`python -I -m cgci.action STEP FOLDER`: one step of an action.yml."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from cgci.action.fetch import fetch
from cgci.action.forks import comment
from cgci.action.inputs import Inputs
from cgci.action.job import Job
from cgci.action.measure import measure
from cgci.action.provision import start_early
from cgci.action.publish import publish
from cgci.action.shards import merge, prepare
from cgci.errors import CgciError
from cgci.github import runner
from cgci.github.event import Run

_BEFORE_UPLOAD = ("fetch", "measure", "prepare", "merge")
_LAST = ("publish", "comment")


@click.command()
@click.argument("step", type=click.Choice(["image", *_BEFORE_UPLOAD, *_LAST]))
@click.argument("folder", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
def main(step: str, folder: Path) -> None:
    for cancel in (signal.SIGINT, signal.SIGTERM):  # a runner started in the background ignores the first
        signal.signal(cancel, signal.default_int_handler)
    job = Job(folder)
    try:
        with _explained(step):
            passed = _take(step, job)
    except CgciError as error:
        if step in _LAST:
            runner.annotate("error", str(error))
        elif step in _BEFORE_UPLOAD:
            with runner.commands_paused():
                print(error)
            job.record_failure(error)  # for the steps that follow to upload and publish
            _release(job)
        raise SystemExit(error.exit_status) from None
    raise SystemExit(0 if passed else 1)


def _take(step: str, job: Job) -> bool:
    env = os.environ
    token = env.pop("CGCI_TOKEN", "")
    match step:
        case "image":
            start_early(job, Run.from_environment(env), Inputs.from_environment(env))
        case "fetch":
            fetch(job, Run.from_environment(env), Inputs.from_environment(env), token)
        case "measure":
            measure(job)
            _release(job)
        case "prepare":
            prepare(job, Inputs.from_environment(env))
        case "merge":
            merge(job)
            _release(job)
        case "publish":
            return publish(job, Run.from_environment(env), token, env.get("CGCI_ARTEFACT_URL", ""))
        case "comment":
            return comment(Run.from_environment(env), Inputs.from_environment(env), token)
    return True


def _release(job: Job) -> None:
    job.label_output()
    runner.set_outputs({"upload": "true"})


@contextmanager
def _explained(step: str) -> Iterator[None]:
    try:
        yield
    except CgciError:
        raise
    except OSError as error:
        remedy = "Check the runner's free space and permissions."
        raise CgciError(f"The {step} step failed: {error}.", remedy) from None
    except Exception as error:
        raise CgciError(f"The {step} step failed: {error!r}.", "This is a bug in cgci. Report it.") from None


if __name__ == "__main__":
    main()
