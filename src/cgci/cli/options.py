"""Options that several commands share."""

import math
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import click

CommandFunction = TypeVar("CommandFunction", bound=Callable[..., Any])


def group(*options: Callable[[Any], Any]) -> Callable[[CommandFunction], CommandFunction]:
    """Return one decorator that adds all of `options` to a command, in the order given."""

    def decorate(command: CommandFunction) -> CommandFunction:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def available_cores() -> int:
    """Return how many cores this process may use, or 1 where the system does not say."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1


def format_option(*styles: str) -> Callable[[CommandFunction], CommandFunction]:
    """Return a `--format` option that takes one of `styles`. The first is the default."""
    return click.option(
        "--format",
        "style",
        type=click.Choice(styles),
        default=styles[0],
        show_default=True,
        help="What to print.",
    )


def matching(pattern: str, *, expected: str) -> Callable[[str], str]:
    """Return an option type for text that matches `pattern`. The error message names what is `expected`."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text!r} is not {expected}")
        return text

    return check


def _parse_percent(text: str) -> float:
    with suppress(ValueError):
        percent = float(text.removesuffix("%"))
        if 0 <= percent < math.inf:
            return percent
    raise ValueError(f"{text!r} is not a percentage of 0 or more, such as 2.5")


out = click.option(
    "--out", type=click.Path(path_type=Path), default="cgci-out", show_default=True, help="The output folder."
)
threshold = click.option(
    "--threshold", type=_parse_percent, metavar="PERCENT", help="The limit on instructions.  [default: 1]"
)
measuring_options = group(
    click.option("--build", metavar="COMMAND", help="Builds a revision, from the repository's root."),
    click.option(
        "--run",
        "runs",
        metavar="COMMAND",
        multiple=True,
        help="A benchmark, in place of the file's. Repeatable.",
    ),
    click.option(
        "--config", "config_file", type=click.Path(path_type=Path), help="Use this file, not cgci.toml."
    ),
    click.option(
        "--pass-env", metavar="NAME", multiple=True, help="Let the build see this variable. Repeatable."
    ),
    click.option(
        "--no-cache", is_flag=True, help="Reuse nothing that an earlier command compiled or counted."
    ),
    click.option(
        "-j",
        "--jobs",
        type=click.IntRange(min=1),
        default=available_cores,
        metavar="N",
        help="Runs at once.  [default: one a core]",
    ),
)
