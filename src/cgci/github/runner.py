"""Tell the runner things: workflow commands on stdout, and its output and summary files."""

import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def annotate(level: str, message: str, **properties: str | int | None) -> None:
    """`level` is error, warning or notice."""
    pairs = ",".join(
        f"{name}={str(value).translate(_PROPERTY_ESCAPES)}"
        for name, value in {"title": "cgci", **properties}.items()
        if value is not None
    )
    print(f"::{level} {pairs}::{message.translate(_MESSAGE_ESCAPES)}", flush=True)


@contextmanager
def commands_paused() -> Iterator[None]:
    """Output is only text in here. A prefix would not do: the runner obeys `##[...]` anywhere in a line."""
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    try:
        yield
    finally:
        print(f"\n::{token}::", flush=True)  # the last output may have left its line open


def set_outputs(outputs: Mapping[str, str]) -> None:
    end = secrets.token_hex(16)
    _append("GITHUB_OUTPUT", "".join(f"{name}<<{end}\n{value}\n{end}\n" for name, value in outputs.items()))


def add_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", f"{markdown}\n")


def _append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8", errors="replace") as file:
        file.write(text)
