"""Keep every core busy, while keeping apart the tasks that must not run at the same time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


class Watcher(Protocol):
    """Shows the user how the work is going."""

    def show(self, running: list[str], done: int, known: int) -> None:
        """Show the running tasks' labels, how many tasks are done, and how many are known so far."""

    def notify(self, news: str) -> None:
        """Give the user a message."""


@dataclass(eq=False)
class Task:
    """Describes a piece of work that needs a slot, such as one build or one run."""

    label: str
    tree: Path  # the checkout in which it works
    exclusive_in_tree: bool = False  # whether it must be the only task in its tree
    alone: bool = False  # whether it must be the only task of all
    ran_concurrently: bool = False  # set by the scheduler, if another task ever ran at the same time
    slow_notice: tuple[float, str] | None = None  # a number of seconds, and what to tell the user after them

    def tolerates(self, other: "Task") -> bool:
        """Tell whether this task lets `other` run at the same time. `other` may still object."""
        return not self.alone and not (self.exclusive_in_tree and self.tree == other.tree)


class Scheduler:
    """Lets up to `slots` tasks run at once, in order of arrival. One that must wait may be overtaken."""

    def __init__(self, slots: int, watcher: Watcher) -> None:
        self._slots = slots
        self._watcher = watcher
        self._running: list[Task] = []
        self._waiting: dict[Task, asyncio.Event] = {}
        self._done_count = 0

    @asynccontextmanager
    async def slot(self, task: Task) -> AsyncIterator[None]:
        """Wait until `task` may run, and hold its slot for the length of the `async with` block."""
        may_start = asyncio.Event()
        self._waiting[task] = may_start
        slow_notice = None
        try:
            self._start_waiting_tasks()
            await may_start.wait()
            if task.slow_notice:
                seconds, message = task.slow_notice
                slow_notice = asyncio.get_running_loop().call_later(seconds, self._watcher.notify, message)
            yield
        finally:
            if slow_notice:
                slow_notice.cancel()
            self._waiting.pop(task, None)
            self._running = [other for other in self._running if other is not task]
            self._done_count += 1
            self._start_waiting_tasks()

    def _start_waiting_tasks(self) -> None:
        """Start each waiting task that can run beside the running ones, and show the progress."""
        for task in list(self._waiting):
            if len(self._running) == self._slots:
                break
            if all(task.tolerates(other) and other.tolerates(task) for other in self._running):
                self._start(task)
        known = self._done_count + len(self._running) + len(self._waiting)
        self._watcher.show([task.label for task in self._running], self._done_count, known)

    def _start(self, task: Task) -> None:
        self._running.append(task)
        self._waiting.pop(task).set()
        if len(self._running) > 1:
            for running in self._running:
                running.ran_concurrently = True
