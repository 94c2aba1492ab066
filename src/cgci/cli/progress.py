"""Show on stderr what is running: a live bar on a terminal, and elsewhere a line for each task."""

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

# Labels and messages quote the project's own names and commands, which may be of any length.
_MAX_MESSAGE_CHARACTERS = 500
_MAX_BAR_LABEL_CHARACTERS = 300


@contextmanager
def progress_display() -> Iterator[Watcher]:
    """Give the block a watcher that suits stderr. A bar is erased when the block ends."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _LineWatcher(console)
        return
    label = TextColumn("{task.description}", markup=False, table_column=Column(ratio=1, no_wrap=True))
    columns = SpinnerColumn(), BarColumn(bar_width=20), MofNCompleteColumn(), TimeElapsedColumn(), label
    with Progress(*columns, console=console, transient=True, expand=True, refresh_per_second=4) as progress:
        yield _BarWatcher(progress)


class _LineWatcher:
    """Prints a line as each task starts, and each distinct message once."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._running: list[str] = []
        self._printed_messages: set[str] = set()

    def show(self, running: list[str], done: int, known: int) -> None:
        for label in running:
            if label not in self._running:
                self._print(code(label).text)
        self._running = running

    def notify(self, news: str) -> None:
        if news not in self._printed_messages:  # Base and head often have the same to say.
            self._printed_messages.add(news)
            self._print(code(news, most=_MAX_MESSAGE_CHARACTERS).text)

    def _print(self, text: str) -> None:
        self._console.out(f"cgci: {text}", highlight=False)


class _BarWatcher(_LineWatcher):
    """Shows the running tasks beside a progress bar, and prints messages above it."""

    def __init__(self, progress: Progress) -> None:
        super().__init__(progress.console)
        self._progress = progress
        self._task = progress.add_task("check out", total=None)

    def show(self, running: list[str], done: int, known: int) -> None:
        if running:  # Between two stages the bar would look finished.
            label = code(", ".join(running), most=_MAX_BAR_LABEL_CHARACTERS).text
            self._progress.update(self._task, description=label, completed=done, total=known)
