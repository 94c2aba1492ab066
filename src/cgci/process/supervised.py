"""Run a project's own commands, which may hang, crash or leave daemons behind.

Each command is handed to a supervisor process, whose program is supervisor.py.
"""

import asyncio
import atexit
import marshal
import os
import signal
import subprocess
import sys
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cgci.errors import CgciError

_SUPERVISOR_PROGRAM = Path(__file__).with_name("supervisor.py")
# Supervisors are reused, because starting one costs a tenth of a short run.
_idle_supervisors: list[subprocess.Popen[bytes]] = []


@dataclass(frozen=True)
class Exit:
    """Says how a command ended. As a string, it completes a sentence whose subject is the command."""

    status: int  # negative for a signal
    timed_out: bool
    seconds: float
    cpu_seconds: float  # of all that it started
    failed_orphans: int = 0  # descendants that outlived their parent, and then exited with a failure

    def __str__(self) -> str:
        if self.timed_out:
            return f"was stopped after {self.seconds:.0f} s"
        if self.status < 0:
            return f"was killed by signal {-self.status} ({signal.strsignal(-self.status)})"
        return f"exited with status {self.status}"


def in_shell(script: str) -> list[str]:
    """Return a command that runs `script` in a shell that stops at the first failure, even in a pipeline."""
    return ["/bin/bash", "--norc", "-e", "-o", "pipefail", "-c", script]


async def supervise(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    stdout: Path,
    stderr: Path,
    timeout: float,
    stdin: Path = Path(os.devnull),
    await_descendants: bool = False,
    cpus: Collection[int] = (),
) -> Exit:
    """Run a command for at most `timeout` seconds, and return how it ended.

    Its output is appended to the files. Processes that it leaves behind are killed, unless
    `await_descendants` is set. It runs on `cpus`, or on every CPU if that is empty.
    """
    request = {
        "command": {
            "argv": list(argv),
            "cwd": str(cwd),
            "env": dict(env),
            "stdin": str(stdin),
            "stdout": str(stdout),
            "stderr": str(stderr),
        },
        "await_descendants": await_descendants,
        "cpus": list(cpus),
    }
    supervisor = _idle_supervisors.pop() if _idle_supervisors else _start_supervisor()
    assert supervisor.stdin and supervisor.stdout
    has_replied = asyncio.Event()
    loop = asyncio.get_running_loop()
    loop.add_reader(supervisor.stdout, has_replied.set)
    started = time.monotonic()
    reply, timed_out = b"", False
    try:
        supervisor.stdin.write(marshal.dumps(request).hex().encode() + b"\n")
        supervisor.stdin.flush()
        async with asyncio.timeout(timeout):
            await has_replied.wait()
        reply = supervisor.stdout.readline()
    except TimeoutError:
        timed_out = True
    finally:
        loop.remove_reader(supervisor.stdout)
        if reply:
            _idle_supervisors.append(supervisor)
        else:
            # This closes the supervisor's stdin, so that it kills the command, replies and exits.
            # The call blocks, briefly, so that a second cancellation cannot cut it short.
            reply, supervisor_errors = supervisor.communicate()
    if not reply:
        last_line = supervisor_errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise CgciError(f"Could not run {argv[0]} in {cwd}.", "Check that both exist.", last_line)
    status, cpu_seconds, failed_orphans = reply.split()
    return Exit(
        status=int(status),
        timed_out=timed_out,
        seconds=time.monotonic() - started,
        cpu_seconds=float(cpu_seconds),
        failed_orphans=int(failed_orphans),
    )


def _start_supervisor() -> subprocess.Popen[bytes]:
    """Start a supervisor in its own session, which keeps Ctrl-C from ending it before it has cleaned up."""
    return subprocess.Popen(
        [sys.executable, "-I", "-S", _SUPERVISOR_PROGRAM],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )


@atexit.register
def _stop_idle_supervisors() -> None:
    while _idle_supervisors:
        _idle_supervisors.pop().communicate()
