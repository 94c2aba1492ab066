"""The end of a log, sized for a message."""

import os
from pathlib import Path

_LINES = 25
_BYTES = 16_000


def tail(log: Path) -> str:
    if not log.exists():
        return ""
    with log.open("rb") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - _BYTES))
        return "\n".join(stream.read().decode(errors="replace").strip().splitlines()[-_LINES:])
