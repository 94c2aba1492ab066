"""The step that runs the project's code. It has no token."""

import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cgci.action import cache, provision
from cgci.action.container import Engine
from cgci.action.image import SOURCE
from cgci.action.job import Job, disarm
from cgci.build.toolchain import inherit
from cgci.config import HOST_VARIABLES, TOOLCHAIN_VARIABLES
from cgci.errors import CgciError
from cgci.github import runner
from cgci.model.result import Verdict
from cgci.process.commands import CommandError, capture
from cgci.process.relay import relay

_INSIDE = Job(Path("/cgci"))
_PACKAGES_FOR = {"valgrind": ("valgrind", "libc6-dbg"), "cc": ("gcc", "libc6-dev"), "objdump": ("binutils",)}


def measure(job: Job) -> None:
    job.output.mkdir(exist_ok=True)
    cache.take(job)
    try:
        with runner.commands_paused():
            status = _in_container(job) if job.inputs().container else _on_runner(job)
    finally:
        disarm(job.output)
    # What a failure means for the job is the publish step's to say, if the result admits to it.
    if status in (0, 3):
        job.result()
        cache.hand_over(job)  # a failed job would fill the key with half a cache
    elif status not in (1, 2) or not _admits_failure(job):
        raise CgciError(
            f"The measurement ended abruptly, with status {status}.",
            "See the log of the measure step. Status 137 or -9 usually means that memory ran out.",
        )


def _in_container(job: Job) -> int:
    engine = Engine.find()
    return engine.run(
        provision.finish(job, engine),
        _arguments(job, _INSIDE),
        SOURCE,
        mounts={job.shared: _INSIDE.shared, job.output: _INSIDE.output, job.cache: _INSIDE.cache},
        cwd=_INSIDE.repository,
        variables=[*inherit(*TOOLCHAIN_VARIABLES, *job.inputs().pass_env), f"XDG_CACHE_HOME={_INSIDE.cache}"],
    )


def _on_runner(job: Job) -> int:
    inputs = job.inputs()
    missing = [name for tool, names in _PACKAGES_FOR.items() if not shutil.which(tool) for name in names]
    _install([*missing, *inputs.packages])
    if not shutil.which("dot"):
        with suppress(CgciError):  # only one picture in the report needs it
            _install(["graphviz"])
    env = inherit(*HOST_VARIABLES, *TOOLCHAIN_VARIABLES, *inputs.pass_env)
    env["XDG_CACHE_HOME"] = str(job.cache)
    return relay([sys.executable, "-I", "-m", "cgci", *_arguments(job, job)], cwd=job.repository, env=env)


def _arguments(job: Job, seen_as: Job) -> list[str]:
    inputs, plan = job.inputs(), job.plan()
    options = {
        "out": seen_as.output,
        "description": seen_as.description,
        "config": plan.config,
        "build": inputs.build,
        "run": inputs.run,
        "threshold": inputs.threshold,
        "shard": inputs.shard,
    }
    return [
        *("compare", plan.base, plan.head),
        *(f"--{name}={value}" for name, value in options.items() if value not in (None, "")),
        *(f"--pass-env={name}" for name in inputs.pass_env),
    ]


def _install(packages: Sequence[str]) -> None:
    try:
        capture(["sh", SOURCE / "scripts/apt-install", *packages])
    except CommandError as error:
        raise CgciError(
            f"Could not install {' '.join(packages)} with apt.",
            "Check `packages`. On a runner without apt or sudo, install them in an earlier step.",
            error.log,
        ) from None


def _admits_failure(job: Job) -> bool:
    try:
        result = job.result()
    except CgciError:
        return False
    return result.verdict is Verdict.FAILED or bool(result.having(Verdict.NOT_COMPARED))
