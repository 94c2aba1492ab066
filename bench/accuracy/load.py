"""Keep the machine busy, as a neighbour on a shared runner would."""

import multiprocessing
import os
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager

LONGEST_BURST = 0.2  # seconds
MEMORY = 16 << 20  # Copying this many bytes also empties the caches.


@contextmanager
def busy_machine() -> Iterator[None]:
    """Return a context in which a process works on each core. The first never rests, and the others do."""
    cores = len(os.sched_getaffinity(0))
    workers = [multiprocessing.Process(target=_work, args=(number,), daemon=True) for number in range(cores)]
    for worker in workers:
        worker.start()
    try:
        yield
    finally:
        for worker in workers:
            worker.kill()
            worker.join()


def _work(number: int) -> None:
    # Bursts are harder on a stopwatch than a steady load, since one may strike a single side.
    chance, memory, parent = random.Random(number), bytearray(MEMORY), os.getppid()
    while os.getppid() == parent:
        end = time.monotonic() + chance.uniform(0, LONGEST_BURST)
        while time.monotonic() < end:
            memory.copy()
        if number:
            time.sleep(chance.uniform(0, LONGEST_BURST))
