"""What actions/cache carries between jobs: under which key, and when saving it would give nothing away."""

import hashlib
import platform
import shutil
from contextlib import suppress
from pathlib import Path

from cgci.action.inputs import Inputs
from cgci.action.job import Job, disarm
from cgci.github import runner
from cgci.github.event import Run

_MOST_BYTES = 2 << 30  # twice what cgci keeps; only a build that fills the folder gets there


def announce(job: Job, run: Run, inputs: Inputs, base: str) -> bool:
    """Tell the restore step what to look for. Whether this job may save."""
    if inputs.cache == "false":
        return False
    try:
        _remove(_depot(job))  # an earlier use of the action in this job left its own
    except OSError as error:
        runner.annotate("notice", f"This job goes without a cache: {error}.")
        return False
    facts = inputs.model_dump_json(include={"name", "shard", "image", "container", "config", "build"})
    family = f"cgci-{platform.machine()}-{hashlib.sha256(facts.encode()).hexdigest()[:16]}-"
    # One entry for each base. One for each run would soon push the repository's other caches out.
    runner.set_outputs({"cache": str(_depot(job)), "cache-key": family + base, "cache-family": family})

    if run.ref.startswith("refs/pull/"):  # only this pull request can read what it saves
        return True
    if run.event == "merge_group":  # nothing runs on its branch again
        return False
    if inputs.cache != "always" and (reason := _why_private(job, inputs)):
        print(f"The cache will not be saved: a fork could read it, and {reason}. See the `cache` input.")
        return False
    return True


def take(job: Job) -> None:
    """Make what was restored the job's cache."""
    if job.inputs().cache != "false":
        with suppress(OSError):  # mostly, nothing was restored
            disarm(_depot(job))
            _depot(job).rename(job.cache)
    job.cache.mkdir(exist_ok=True)


def hand_over(job: Job) -> None:
    """Give the job's cache to the save step, if it may be saved."""
    if job.plan().saves_cache:
        with suppress(OSError):
            if 0 < disarm(job.cache) <= _MOST_BYTES:
                job.cache.rename(_depot(job))
                runner.set_outputs({"save": "true"})


def _why_private(job: Job, inputs: Inputs) -> str | None:
    """Object files hold whatever was compiled into them."""
    reasons = {
        "`pass-env` may hold a secret": inputs.pass_env,
        "a submodule may be private": (job.repository / ".git/modules").exists(),
        "`image` may be private": inputs.image,
        "the runner may hold private files": not inputs.container,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _depot(job: Job) -> Path:
    """actions/cache restores an entry only to the path it was saved from, and a job's folder is random."""
    return job.folder.with_name("cgci-cache")


def _remove(folder: Path) -> None:
    with suppress(FileNotFoundError):
        disarm(folder)
        shutil.rmtree(folder)
