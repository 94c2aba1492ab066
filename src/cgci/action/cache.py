"""Choose what actions/cache carries between jobs, under which key, and when saving it gives nothing away."""

import hashlib
import platform
import shutil
from contextlib import suppress
from pathlib import Path

from cgci.action.inputs import ActionInputs
from cgci.action.job_folder import JobFolder, strip_special_files
from cgci.github import runner
from cgci.github.event import CurrentRun

_MAX_BYTES = 2 << 30  # This is twice what cgci keeps, so only a build that fills the folder gets there.
_INPUTS_IN_KEY = {"name", "shard", "image", "container", "config", "build"}
_KEY_DIGEST_LENGTH = 16


def request_restore(job: JobFolder, inputs: ActionInputs, base: str) -> bool:
    """Tell the restore step what to look for, and return whether this job has a cache at all."""
    if inputs.cache == "false":
        return False
    folder = _transfer_folder(job)
    try:
        _remove_folder(folder)  # An earlier use of the action in this job may have left its own.
    except OSError as error:
        runner.annotate("notice", f"This job goes without a cache: {error}.")
        return False
    digest = hashlib.sha256(inputs.model_dump_json(include=_INPUTS_IN_KEY).encode()).hexdigest()
    prefix = f"cgci-{platform.machine()}-{digest[:_KEY_DIGEST_LENGTH]}-"
    # There is one entry for each base. One for each run would soon push the repository's other caches out.
    runner.set_outputs({"cache": str(folder), "cache-key": prefix + base, "cache-family": prefix})
    return True


def may_save(job: JobFolder, run: CurrentRun, inputs: ActionInputs) -> bool:
    """Return whether saving the cache is both useful and safe. Print the reason if it is not safe."""
    if run.ref.startswith("refs/pull/"):  # Only this pull request can read what it saves.
        return True
    if run.event == "merge_group":  # Nothing runs on its branch again.
        return False
    if inputs.cache != "always" and (reason := _reason_to_keep_private(job, inputs)):
        print(f"The cache will not be saved: a fork could read it, and {reason}. See the `cache` input.")
        return False
    return True


def use_restored(job: JobFolder) -> None:
    """Make what was restored the job's cache, or else start an empty one."""
    if job.inputs().cache != "false":
        with suppress(OSError):  # The usual reason is that nothing was restored.
            strip_special_files(_transfer_folder(job))
            _transfer_folder(job).rename(job.cache)
    job.cache.mkdir(exist_ok=True)


def request_save(job: JobFolder) -> None:
    """Give the job's cache to the save step, if it may be saved and is neither empty nor too large."""
    if job.fetch_outcome().saves_cache:
        with suppress(OSError):
            size = strip_special_files(job.cache)
            if 0 < size <= _MAX_BYTES:
                job.cache.rename(_transfer_folder(job))
                runner.set_outputs({"save": "true"})


def _reason_to_keep_private(job: JobFolder, inputs: ActionInputs) -> str | None:
    """Return why the cache may hold something private. Object files hold whatever was compiled into them."""
    if inputs.pass_env:
        return "`pass-env` may hold a secret"
    if (job.repository / ".git/modules").exists():
        return "a submodule may be private"
    if inputs.image:
        return "`image` may be private"
    if not inputs.container:
        return "the runner may hold private files"
    return None


def _transfer_folder(job: JobFolder) -> Path:
    """Return the fixed path that actions/cache restores to and saves from.

    It restores an entry only to the path that it was saved from, and a job's folder has a random name.
    """
    return job.root.with_name("cgci-cache")


def _remove_folder(folder: Path) -> None:
    with suppress(FileNotFoundError):
        strip_special_files(folder)
        shutil.rmtree(folder)
