"""The `cgci merge` command."""

from pathlib import Path

import click

from cgci.cli.commands.compare import exit_status, print_result, reporting


@click.command()
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=click.Path(path_type=Path))
@reporting
def merge(folders: tuple[Path, ...], out: Path, style: str) -> int:
    """Join the output folders of `compare --shard` into one.

    The report and the exit status are those of a single `compare`. A missing or failed shard is a failure.
    """
    from cgci.pipeline import merge as pipeline

    result = pipeline.merge(folders, out.absolute())
    print_result(result, out.absolute(), style)
    return exit_status(result)
