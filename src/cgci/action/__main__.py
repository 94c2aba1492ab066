"""`python -I -m cgci.action fetch|measure|publish FOLDER`: one step of action.yml."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from cgci.action.fetch import fetch
from cgci.action.inputs import Inputs
from cgci.action.job import Job
from cgci.action.measure import measure
from cgci.action.publish import publish
from cgci.errors import CgciError
from cgci.github import runner
from cgci.github.event import Run


@click.command()
@click.argument("step", type=click.Choice(["fetch", "measure", "publish"]))
@click.argument("folder", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
def main(step: str, folder: Path) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a cancelled job cleans up
    job = Job(folder)
    try:
        with _explained(step):
            passed = _take(step, job)
    except CgciError as error:
        if step == "publish":
            runner.annotate("error", str(error))
        else:
            with runner.commands_paused():
                print(error)
            job.record_failure(error)  # for the steps that follow to upload and publish
            runner.set_outputs({"upload": "true"})
        raise SystemExit(error.exit_status) from None
    raise SystemExit(0 if passed else 1)


def _take(step: str, job: Job) -> bool:
    if step == "measure":
        measure(job)
        runner.set_outputs({"upload": "true"})
        return True
    run = Run.from_environment(os.environ)
    token = os.environ.pop("CGCI_TOKEN", "")
    if step == "fetch":
        fetch(job, run, Inputs.from_environment(os.environ), token)
        return True
    return publish(job, run, token, os.environ.get("CGCI_ARTEFACT_URL", ""))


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
