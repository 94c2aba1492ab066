"""The measure step, which runs the project's code. It has no token."""

import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cgci.action import cache, provision
from cgci.action.container import ContainerEngine
from cgci.action.image import ACTION_CHECKOUT
from cgci.action.job_folder import JobFolder, strip_special_files
from cgci.build.toolchain import inherit
from cgci.config import HOST_VARIABLES, TOOLCHAIN_VARIABLES
from cgci.errors import CgciError
from cgci.github import runner
from cgci.model.result import Verdict
from cgci.process.commands import CommandError, capture
from cgci.process.relay import relay

_JOB_IN_CONTAINER = JobFolder(Path("/cgci"))
_PACKAGES_FOR_TOOL = {
    "valgrind": ("valgrind", "libc6-dbg"),
    "cc": ("gcc", "libc6-dev"),
    "objdump": ("binutils",),
}
_FINISHED_STATUSES = (0, 3)  # `cgci compare` exits with 0 if all is well, and with 3 for a regression.
_FAILED_STATUSES = (1, 2)  # It exits with 1 if something failed, and with 2 for a wrong configuration.


def measure(job: JobFolder) -> None:
    """Run `cgci compare`, and leave a result that is safe to upload.

    A failure that the result reports is no error here: the publish step says what it means for the job.
    """
    job.output.mkdir(exist_ok=True)
    cache.use_restored(job)
    try:
        with runner.commands_paused():
            status = _compare_in_container(job) if job.inputs().container else _compare_on_runner(job)
    finally:
        strip_special_files(job.output)
    if status in _FINISHED_STATUSES:
        job.result()  # This raises an error unless there is a valid result.
        cache.request_save(job)  # A failed job saves nothing, since it would fill the key with half a cache.
    elif status not in _FAILED_STATUSES or not _result_reports_failure(job):
        raise CgciError(
            f"The measurement ended abruptly, with status {status}.",
            "See the log of the measure step. Status 137 or -9 usually means that memory ran out.",
        )


def _compare_in_container(job: JobFolder) -> int:
    """Run `cgci compare` in the job's image, and return its exit status."""
    engine = ContainerEngine.find()
    tag = provision.wait_for_image(job, engine)
    inside = _JOB_IN_CONTAINER
    inherited_names = list(inherit(*TOOLCHAIN_VARIABLES, *job.inputs().pass_env))
    return engine.run(
        tag,
        _compare_arguments(job, seen_as=inside),
        ACTION_CHECKOUT,
        mounts={job.shared: inside.shared, job.output: inside.output, job.cache: inside.cache},
        cwd=inside.repository,
        variables=[*inherited_names, f"XDG_CACHE_HOME={inside.cache}"],
    )


def _compare_on_runner(job: JobFolder) -> int:
    """Install the tools that the runner lacks, run `cgci compare` there, and return its exit status."""
    inputs = job.inputs()
    missing: list[str] = []
    for tool, packages in _PACKAGES_FOR_TOOL.items():
        if not shutil.which(tool):
            missing += packages
    _apt_install([*missing, *inputs.packages])
    if not shutil.which("dot"):
        with suppress(CgciError):  # Only one picture in the report needs it.
            _apt_install(["graphviz"])
    env = inherit(*HOST_VARIABLES, *TOOLCHAIN_VARIABLES, *inputs.pass_env)
    env["XDG_CACHE_HOME"] = str(job.cache)
    command = [sys.executable, "-I", "-m", "cgci", *_compare_arguments(job, seen_as=job)]
    return relay(command, cwd=job.repository, env=env)


def _compare_arguments(job: JobFolder, *, seen_as: JobFolder) -> list[str]:
    """Return cgci's arguments. `seen_as` is where the command will find the job's folder."""
    inputs = job.inputs()
    fetched = job.fetch_outcome()
    options = {
        "out": seen_as.output,
        "description": seen_as.description,
        "config": fetched.config,
        "build": inputs.build,
        "run": inputs.run,
        "threshold": inputs.threshold,
        "shard": inputs.shard,
    }
    arguments = ["compare", fetched.base, fetched.head]
    arguments += [f"--{name}={value}" for name, value in options.items() if value not in (None, "")]
    arguments += [f"--pass-env={name}" for name in inputs.pass_env]
    return arguments


def _apt_install(packages: Sequence[str]) -> None:
    try:
        capture(["sh", ACTION_CHECKOUT / "scripts/apt-install", *packages])
    except CommandError as error:
        raise CgciError(
            f"Could not install {' '.join(packages)} with apt.",
            "Check `packages`. On a runner without apt or sudo, install them in an earlier step.",
            error.log,
        ) from None


def _result_reports_failure(job: JobFolder) -> bool:
    try:
        result = job.result()
    except CgciError:
        return False
    return result.verdict is Verdict.FAILED or bool(result.having(Verdict.NOT_COMPARED))
