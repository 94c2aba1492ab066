"""Share pure work among the processor's cores."""

import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def mapped(work: Callable[[Item], Outcome], items: Sequence[Item], processes: int) -> Iterator[Outcome]:
    """As `map`, with this process one of the `processes`.

    What a worker does not deliver is done here. So errors come in order and need no passing on, and a
    system that cannot start processes is only slower.
    """
    with ExitStack() as stack:
        pipes = {}
        with suppress(OSError):
            for share in range(1, min(processes, len(items))):
                pipes[share] = stack.enter_context(_worker(work, items[share::processes]))
        for at, item in enumerate(items):
            if pipe := pipes.get(at % processes):
                with suppress(EOFError, OSError):
                    yield pipe.recv()
                    continue
            yield work(item)


@contextmanager
def _worker(work: Callable[[Item], Outcome], items: Sequence[Item]) -> Iterator[Connection]:
    ours, theirs = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.Process(target=_serve, args=(work, items, theirs, ours))
    with ours:
        with theirs:
            process.start()
        try:
            yield ours
        finally:
            process.kill()
            process.join()


def _serve(work: Callable[[Item], Outcome], items: Sequence[Item], pipe: Connection, far: Connection) -> None:
    far.close()  # or sending would wait for ever if the parent were killed
    with suppress(Exception, KeyboardInterrupt):
        for item in items:
            pipe.send(work(item))
