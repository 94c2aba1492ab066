"""Print results to stdout, and errors to stderr."""

import os

import click

from cgci.errors import CgciError


def print_output(text: str, colour: str = "default") -> None:
    """Print `text` to stdout, keeping its colours `always`, `never` or by `default` only on a terminal."""
    if colour == "always":
        keep_colours = True
    elif colour == "never" or os.environ.get("NO_COLOR"):
        keep_colours = False
    else:
        keep_colours = None  # click then asks whether stdout is a terminal.
    click.echo(text, nl=False, color=keep_colours)


def print_error(error: CgciError) -> None:
    """Print an error to stderr, with its remedy and its log."""
    from cgci.report.document import printable
    from cgci.report.render.terminal import quoted

    text = f"cgci: {error.message}"
    if error.log:
        text += f"\n{quoted(error.log)}"
    click.echo(printable(text), err=True)
