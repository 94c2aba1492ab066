"""Run one step of an action.yml: `python -I -m cgci.action STEP FOLDER`.

action.yml          image (in the background), fetch, measure, an upload, publish
merge/action.yml    prepare, a download, merge, an upload, publish
comment/action.yml  comment
"""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from cgci.action import provision, shards
from cgci.action.fetch import fetch
from cgci.action.forks import comment
from cgci.action.inputs import ActionInputs
from cgci.action.job_folder import JobFolder
from cgci.action.measure import measure
from cgci.action.publish import publish
from cgci.errors import CgciError
from cgci.github import runner
from cgci.github.event import CurrentRun

_STEPS_BEFORE_UPLOAD = ("fetch", "measure", "prepare", "merge")
_FINAL_STEPS = ("publish", "comment")


@click.command()
@click.argument("step", type=click.Choice(["image", *_STEPS_BEFORE_UPLOAD, *_FINAL_STEPS]))
@click.argument("folder", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
def main(step: str, folder: Path) -> None:
    """Run STEP of the action, with FOLDER holding what the steps share."""
    # A runner that was started in the background ignores SIGINT, so that handler must be set too.
    for cancellation in (signal.SIGINT, signal.SIGTERM):
        signal.signal(cancellation, signal.default_int_handler)
    job = JobFolder(folder)
    try:
        with _any_error_as_cgci_error(step):
            succeeded = _run_step(step, job)
    except CgciError as error:
        if step in _FINAL_STEPS:
            runner.annotate("error", str(error))
        elif step in _STEPS_BEFORE_UPLOAD:
            with runner.commands_paused():
                print(error)
            job.record_failure(error)  # The steps that follow upload and publish it.
            _allow_upload(job)
        raise SystemExit(error.exit_status) from None
    raise SystemExit(0 if succeeded else 1)


def _run_step(step: str, job: JobFolder) -> bool:
    """Run a step, and return False if it should fail the job though it raised no error."""
    env = os.environ
    token = env.pop("CGCI_TOKEN", "")  # No child process may inherit it.
    match step:
        case "image":
            provision.start_early(job, CurrentRun.from_environment(env), ActionInputs.from_environment(env))
        case "fetch":
            fetch(job, CurrentRun.from_environment(env), ActionInputs.from_environment(env), token)
        case "measure":
            measure(job)
            _allow_upload(job)
        case "prepare":
            shards.prepare(job, ActionInputs.from_environment(env))
        case "merge":
            shards.merge(job)
            _allow_upload(job)
        case "publish":
            artefact_url = env.get("CGCI_ARTEFACT_URL", "")
            return publish(job, CurrentRun.from_environment(env), token=token, artefact_url=artefact_url)
        case "comment":
            return comment(CurrentRun.from_environment(env), ActionInputs.from_environment(env), token)
    return True


def _allow_upload(job: JobFolder) -> None:
    """Label the output folder, and tell the upload step that it is safe to upload."""
    job.label_output()
    runner.set_outputs({"upload": "true"})


@contextmanager
def _any_error_as_cgci_error(step: str) -> Iterator[None]:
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
