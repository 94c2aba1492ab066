"""Read the end of a log, to show in a message."""

import os
from pathlib import Path

_MOST_LINES = 25
_MOST_BYTES = 16_000  # A log may be huge, and so may a single line of it.


def tail(log: Path) -> str:
    """Return the last lines of `log`, or nothing if there is no such file."""
    if not log.exists():
        return ""
    with log.open("rb") as stream:
        size = stream.seek(0, os.SEEK_END)
        stream.seek(max(0, size - _MOST_BYTES))
        lines = stream.read().decode(errors="replace").strip().splitlines()
    return "\n".join(lines[-_MOST_LINES:])
