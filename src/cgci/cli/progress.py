"""Show on stderr what is running: a live bar on a terminal, a line a job elsewhere."""

from collections.abc import Iterator
from contextlib import contextmanager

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

from cgci.process.scheduler import Watcher
from cgci.report.document import code


@contextmanager
def watching() -> Iterator[Watcher]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _Lines(console)
        return
    label = TextColumn("{task.description}", markup=False, table_column=Column(ratio=1, no_wrap=True))
    columns = SpinnerColumn(), BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn(), label
    with Progress(*columns, console=console, transient=True, expand=True, refresh_per_second=4) as progress:
        yield _Bar(progress)


class _Lines:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._running: list[str] = []
        self._told: set[str] = set()

    def show(self, running: list[str], done: int, known: int) -> None:
        for label in running:
            if label not in self._running:
                self._print(code(label).text)
        self._running = running

    def tell(self, news: str) -> None:
        if news not in self._told:  # both sides have the same to say
            self._told.add(news)
            self._print(code(news, most=500).text)

    def _print(self, text: str) -> None:
        self._console.out(f"cgci: {text}", highlight=False)


class _Bar(_Lines):
    def __init__(self, progress: Progress) -> None:
        super().__init__(progress.console)
        self._progress = progress
        self._task = progress.add_task("check out", total=None)

    def show(self, running: list[str], done: int, known: int) -> None:
        if running:  # between two stages the bar would look finished
            label = code(", ".join(running), most=300).text
            self._progress.update(self._task, description=label, completed=done, total=known)
