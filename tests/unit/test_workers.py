"""Work that is shared among processes comes back as if one process had done it."""

import multiprocessing
import os

import pytest

from cgci.process import workers


def with_process_id(item):
    if item < 0:
        raise ValueError(item)
    return item, os.getpid()


def dies_in_a_worker(item):
    if multiprocessing.parent_process():
        os._exit(1)
    return item


def test_work_is_shared_and_comes_back_in_order():
    items, processes = zip(*workers.parallel_map(with_process_id, range(7), 3), strict=True)
    assert items == tuple(range(7))
    assert len(set(processes)) == 3 and processes[0] == os.getpid()


@pytest.mark.parametrize(("items", "first"), [([0, -1, -2], -1), ([-1, -2], -1), ([0, 1, 2, -3], -3)])
def test_the_first_error_is_raised_and_no_worker_is_left(items, first, capfd):
    with pytest.raises(ValueError, match=str(first)):
        list(workers.parallel_map(with_process_id, items, 2))
    assert not multiprocessing.active_children()
    assert not capfd.readouterr().err


def test_a_dead_workers_share_is_still_done():
    assert list(workers.parallel_map(dies_in_a_worker, range(4), 2)) == [0, 1, 2, 3]


def test_a_system_that_cannot_start_processes_does_the_work_itself(monkeypatch):
    def refuse(process):
        raise BlockingIOError

    monkeypatch.setattr(multiprocessing.Process, "start", refuse)
    assert list(workers.parallel_map(with_process_id, [0, 1], 2)) == [(0, os.getpid()), (1, os.getpid())]
