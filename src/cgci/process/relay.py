"""Run a program whose output belongs in our own log."""

import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from cgci.errors import CgciError

_GRACE_SECONDS = 5  # between SIGTERM and SIGKILL; a cancelled runner kills us after ten


def relay(
    argv: Sequence[str | Path], *, cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> int:
    """Run a program and return its exit status. If we are interrupted, it is stopped.

    Both its streams go to our stdout, which keeps them in order with what we print.
    """
    try:
        child = subprocess.Popen(argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT)
    except FileNotFoundError as error:
        raise CgciError(f"{error.filename} was not found.", "Install it, and put it on PATH.") from None
    try:
        return child.wait()
    finally:
        child.terminate()
        with suppress(subprocess.TimeoutExpired):
            child.wait(_GRACE_SECONDS)
        child.kill()
