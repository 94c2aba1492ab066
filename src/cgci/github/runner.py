"""Talk to the runner, through workflow commands on stdout and through its output and summary files."""

import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})
_DELIMITER_BYTES = 16  # This many random bytes cannot be guessed by whoever wrote the text that they end.


def annotate(level: str, message: str, **properties: str | int | None) -> None:
    """Show a message on the run's page, or beside a line of a file. `level` is error, warning or notice."""
    pairs = ",".join(
        f"{name}={str(value).translate(_PROPERTY_ESCAPES)}"
        for name, value in {"title": "cgci", **properties}.items()
        if value is not None
    )
    print(f"::{level} {pairs}::{message.translate(_MESSAGE_ESCAPES)}", flush=True)


@contextmanager
def commands_paused() -> Iterator[None]:
    """Make the runner treat whatever is printed inside the block as plain text.

    A prefix on each line would not do, because the runner obeys `##[...]` anywhere in a line.
    """
    delimiter = secrets.token_hex(_DELIMITER_BYTES)
    print(f"::stop-commands::{delimiter}", flush=True)
    try:
        yield
    finally:
        print(f"\n::{delimiter}::", flush=True)  # The last output may have left its line open.


def set_outputs(outputs: Mapping[str, str]) -> None:
    """Give values to the steps that follow. A value may have several lines."""
    delimiter = secrets.token_hex(_DELIMITER_BYTES)
    text = "".join(f"{name}<<{delimiter}\n{value}\n{delimiter}\n" for name, value in outputs.items())
    _append_to_file_named_by("GITHUB_OUTPUT", text)


def add_summary(markdown: str) -> None:
    """Append to the job's summary on the run's page."""
    _append_to_file_named_by("GITHUB_STEP_SUMMARY", f"{markdown}\n")


def _append_to_file_named_by(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8", errors="replace") as file:
        file.write(text)
