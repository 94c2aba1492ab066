"""Share pure work among the processor's cores."""

import multiprocessing
import pickle
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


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
                with suppress(EOFError, OSError, pickle.UnpicklingError):
                    yield pickle.load(pipe)
                    continue
            yield work(item)


@contextmanager
def _worker(work: Callable[[Item], Outcome], items: Sequence[Item]) -> Iterator[BinaryIO]:
    """Its outcomes come as a stream, so that one is unpickled here while it is still being pickled there."""
    ours, theirs = socket.socketpair()
    process = multiprocessing.Process(target=_serve, args=(work, items, theirs, ours))
    with ours, ours.makefile("rb") as pipe:
        with theirs:
            process.start()
        try:
            yield pipe
        finally:
            process.kill()
            process.join()


def _serve(
    work: Callable[[Item], Outcome], items: Sequence[Item], ours: socket.socket, theirs: socket.socket
) -> None:
    socket.close(theirs.detach())  # or sending would wait for ever if the parent were killed
    with suppress(Exception, KeyboardInterrupt), ours.makefile("wb") as pipe:
        for item in items:
            pickle.dump(work(item), pipe, protocol=5)  # which sends arrays without copying them
            pipe.flush()
