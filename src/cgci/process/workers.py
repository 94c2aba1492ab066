"""Share pure work among the processor's cores."""

import multiprocessing
import pickle
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_PICKLE_PROTOCOL = 5  # This one sends arrays without copying them.


def parallel_map(work: Callable[[Item], Outcome], items: Sequence[Item], processes: int) -> Iterator[Outcome]:
    """Yield `work(item)` for each item in order, computed by up to `processes` processes.

    The items are dealt out in turn, and this process is number 0. Whatever a worker does not deliver is done
    here. So errors come in order and need no passing on, and a system that cannot start processes is only
    slower.
    """
    with ExitStack() as stack:
        streams = {}
        with suppress(OSError):
            for worker in range(1, min(processes, len(items))):
                streams[worker] = stack.enter_context(_running_worker(work, items[worker::processes]))
        for index, item in enumerate(items):
            if stream := streams.get(index % processes):
                with suppress(EOFError, OSError, pickle.UnpicklingError):
                    yield pickle.load(stream)
                    continue
            yield work(item)


@contextmanager
def _running_worker(work: Callable[[Item], Outcome], items: Sequence[Item]) -> Iterator[BinaryIO]:
    """Start a process that works through `items`, and yield the stream of its pickled outcomes.

    With a stream, an outcome is unpickled here while it is still being pickled there.
    """
    parent_end, worker_end = socket.socketpair()
    process = multiprocessing.Process(target=_send_outcomes, args=(work, items, worker_end, parent_end))
    with parent_end, parent_end.makefile("rb") as stream:
        with worker_end:
            process.start()
        try:
            yield stream
        finally:
            process.kill()
            process.join()


def _send_outcomes(
    work: Callable[[Item], Outcome],
    items: Sequence[Item],
    worker_end: socket.socket,
    parent_end: socket.socket,
) -> None:
    """Do a worker's items and send each outcome. Stop silently at an error, which the parent will meet."""
    # With the parent's end still open here, sending would wait for ever if the parent were killed.
    socket.close(parent_end.detach())
    with suppress(Exception, KeyboardInterrupt), worker_end.makefile("wb") as stream:
        for item in items:
            pickle.dump(work(item), stream, protocol=_PICKLE_PROTOCOL)
            stream.flush()
