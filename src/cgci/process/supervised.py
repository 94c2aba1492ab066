"""Run a project's own commands, which may hang, crash or leave daemons behind."""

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

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_idle: list[subprocess.Popen[bytes]] = []  # starting one costs a tenth of a short run


@dataclass(frozen=True)
class Exit:
    status: int  # negative for a signal
    timed_out: bool
    seconds: float
    cpu_seconds: float

    def __str__(self) -> str:
        if self.timed_out:
            return f"was stopped after {self.seconds:.0f} s"
        if self.status < 0:
            return f"was killed by signal {-self.status} ({signal.strsignal(-self.status)})"
        return f"exited with status {self.status}"


def in_shell(script: str) -> list[str]:
    """A shell that stops at the first failure, also within a pipeline."""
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
    """Output is appended to the files. Processes that the command leaves behind are awaited or killed."""
    streams = str(stdin), str(stdout), str(stderr)
    orders = (list(argv), str(cwd), dict(env), *streams, await_descendants, list(cpus))
    supervisor = _idle.pop() if _idle else _hire()
    assert supervisor.stdin and supervisor.stdout
    reported = asyncio.Event()
    loop = asyncio.get_running_loop()
    loop.add_reader(supervisor.stdout, reported.set)
    started, report, timed_out = time.monotonic(), b"", False
    try:
        supervisor.stdin.write(marshal.dumps(orders).hex().encode() + b"\n")
        supervisor.stdin.flush()
        async with asyncio.timeout(timeout):
            await reported.wait()
        report = supervisor.stdout.readline()
    except TimeoutError:
        timed_out = True
    finally:
        loop.remove_reader(supervisor.stdout)
        if report:
            _idle.append(supervisor)
        else:
            # This closes its stdin. It blocks, briefly, so that a second cancellation cannot cut it short.
            report, complaint = supervisor.communicate()
    if not report:
        reason = complaint.decode(errors="replace").strip().rpartition("\n")[2]
        raise CgciError(f"Could not run {argv[0]} in {cwd}.", "Check that both exist.", reason)
    status, cpu_seconds = report.split()
    return Exit(int(status), timed_out, time.monotonic() - started, float(cpu_seconds))


def _hire() -> subprocess.Popen[bytes]:
    """Its own session keeps Ctrl-C from ending it before it has cleaned up."""
    pipe = subprocess.PIPE
    return subprocess.Popen(
        [sys.executable, "-I", "-S", _SUPERVISOR],
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        start_new_session=True,
    )


@atexit.register
def _dismiss() -> None:
    while _idle:
        _idle.pop().communicate()
