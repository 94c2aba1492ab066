"""Run a trusted tool, such as git, and wait for it."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from cgci.errors import CgciError


class CommandError(CgciError):
    """A tool ran, and exited with a failure."""


def capture(
    argv: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
) -> str:
    """Run a tool and return its stdout, or raise `CommandError` if it fails.

    Bytes that are not UTF-8, as in some file names, survive a round trip.
    """
    tool = Path(argv[0]).name
    try:
        process = subprocess.run(
            argv, cwd=cwd, env=env, input=stdin.encode(errors="surrogateescape"), capture_output=True
        )
    except FileNotFoundError as error:
        raise CgciError(f"{error.filename} was not found.", f"Install {tool}, and put it on PATH.") from None
    if process.returncode:
        log = process.stderr.decode(errors="replace").strip()
        raise CommandError(f"{tool} exited with status {process.returncode}.", log=log)
    return process.stdout.decode(errors="surrogateescape")
