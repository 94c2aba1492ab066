"""Show on stderr what is running: a live bar on a terminal, a line a job elsewhere."""

from collections.abc import Iterator
from contextlib import contextmanager

import click
from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    SpinnerColumn,
    TextColumn,
    TimeElapsedColumn,
)
from rich.table import Column

from cgci.measure.scheduler import Watcher
from cgci.report.document import code


@contextmanager
def watching() -> Iterator[Watcher]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _log_starts()
        return
    label = TextColumn("{task.description}", markup=False, table_column=Column(ratio=1, no_wrap=True))
    columns = SpinnerColumn(), BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn(), label
    with Progress(*columns, console=console, transient=True, expand=True, refresh_per_second=4) as bar:
        task = bar.add_task("check out", total=None)

        def show(running: list[str], done: int, known: int) -> None:
            if running:  # between two stages the bar would look finished
                bar.update(
                    task, description=code(", ".join(running), most=300).text, completed=done, total=known
                )

        yield show


def _log_starts() -> Watcher:
    shown: list[str] = []

    def log(running: list[str], _done: int, _known: int) -> None:
        for label in running:
            if label not in shown:
                click.echo(f"cgci: {code(label).text}", err=True)
        shown[:] = running

    return log
