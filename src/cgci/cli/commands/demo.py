"""The `cgci demo` command."""

import tempfile
from pathlib import Path

import click

from cgci.cli.commands.compare import reporting, run_and_print
from cgci.cli.options import available_cores


@click.command()
@reporting
def demo(out: Path, style: str) -> int:
    """Compare two commits of a small bundled C project."""
    from cgci.example import create_repository
    from cgci.model.result import Verdict
    from cgci.pipeline.request import Request

    with tempfile.TemporaryDirectory(prefix="cgci-demo-") as folder:
        create_repository(Path(folder))
        request = Request(
            folder=Path(folder), out=out.absolute(), jobs=available_cores(), base="HEAD~1", head="HEAD"
        )
        result = run_and_print(request, style)
    # The project has a regression on purpose, so only a failure to compare is an error.
    return 1 if result.having(Verdict.FAILED, Verdict.NOT_COMPARED) else 0
