"""Results go to stdout, and everything else to stderr."""

import os

import click

from cgci.errors import CgciError


def show(text: str, colour: str = "default") -> None:
    """Colour is for terminals, unless it is asked for."""
    never = colour == "never" or bool(os.environ.get("NO_COLOR"))
    click.echo(text, nl=False, color=True if colour == "always" else False if never else None)


def complain(error: CgciError) -> None:
    from cgci.report.document import printable
    from cgci.report.render.terminal import quoted

    click.echo(
        printable(f"cgci: {error.message}" + (f"\n{quoted(error.log)}" if error.log else "")), err=True
    )
