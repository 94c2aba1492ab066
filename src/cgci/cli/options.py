"""Options that several commands share."""

import math
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def group(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1


def formats(*styles: str) -> Callable[[Command], Command]:
    return click.option(
        "--format",
        "style",
        type=click.Choice(styles),
        default=styles[0],
        show_default=True,
        help="What to print.",
    )


def one_of(pattern: str, spelt: str) -> Callable[[str], str]:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text!r} is not {spelt}")
        return text

    return check


def _percent(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (percent := float(text.removesuffix("%"))) < math.inf:
            return percent
    raise ValueError(f"{text!r} is not a percentage of 0 or more, such as 2.5")


out = click.option(
    "--out", type=click.Path(path_type=Path), default="cgci-out", show_default=True, help="The output folder."
)
threshold = click.option(
    "--threshold", type=_percent, metavar="PERCENT", help="The limit on instructions.  [default: 1]"
)
measuring = group(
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
        default=cores,
        metavar="N",
        help="Runs at once.  [default: one a core]",
    ),
)
