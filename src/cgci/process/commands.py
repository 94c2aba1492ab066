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
    """The tool's stdout. Bytes that are not UTF-8, as in some file names, survive a round trip."""
    tool = Path(argv[0]).name
    try:
        done = subprocess.run(
            argv, cwd=cwd, env=env, input=stdin.encode(errors="surrogateescape"), capture_output=True
        )
    except FileNotFoundError as error:
        raise CgciError(f"{error.filename} was not found.", f"Install {tool}, and put it on PATH.") from None
    if done.returncode:
        log = done.stderr.decode(errors="replace").strip()
        raise CommandError(f"{tool} exited with status {done.returncode}.", log=log)
    return done.stdout.decode(errors="surrogateescape")
