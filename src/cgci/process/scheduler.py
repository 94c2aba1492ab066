"""Keep every core busy, while giving a job the privacy that it asks for."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


class Watcher(Protocol):
    def show(self, running: list[str], done: int, known: int) -> None:
        """The running jobs' labels, how many jobs are done, and how many are known so far."""

    def tell(self, news: str) -> None: ...


@dataclass(eq=False)
class Task:
    label: str
    tree: Path
    owns_tree: bool = False
    alone: bool = False
    had_company: bool = False
    if_slow: tuple[float, str] | None = None  # after how many seconds to tell the user what

    def tolerates(self, other: "Task") -> bool:
        return not self.alone and not (self.owns_tree and self.tree == other.tree)


class Scheduler:
    def __init__(self, slots: int, watcher: Watcher) -> None:
        self._slots = slots
        self._watcher = watcher
        self._running: list[Task] = []
        self._waiting: dict[Task, asyncio.Event] = {}
        self._done = 0

    @asynccontextmanager
    async def turn(self, job: Task) -> AsyncIterator[None]:
        admitted = self._waiting[job] = asyncio.Event()
        reminder = None
        try:
            self._admit()
            await admitted.wait()
            if job.if_slow:
                seconds, news = job.if_slow
                reminder = asyncio.get_running_loop().call_later(seconds, self._watcher.tell, news)
            yield
        finally:
            if reminder:
                reminder.cancel()
            self._waiting.pop(job, None)
            self._running = [other for other in self._running if other is not job]
            self._done += 1
            self._admit()

    def _admit(self) -> None:
        for job in list(self._waiting):
            if len(self._running) == self._slots:
                break
            if all(job.tolerates(other) and other.tolerates(job) for other in self._running):
                self._running.append(job)
                self._waiting.pop(job).set()
                for other in self._running:
                    other.had_company |= len(self._running) > 1
        known = self._done + len(self._running) + len(self._waiting)
        self._watcher.show([job.label for job in self._running], self._done, known)
