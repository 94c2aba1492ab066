"""Run commands in turn, and see that no descendant of one outlives it or cgci. Linux only.

This is a program of its own, since cgci cannot clean up after being killed. Each line on stdin is a request
from supervised.py: a dict, marshalled and written in hex. The reply is a line on stdout, with the command's
exit status and CPU time. When stdin closes, the supervisor kills whatever is running, and exits.
"""

import ctypes
import errno
import marshal
import os
import resource
import signal
import threading
import time
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue

PR_SET_CHILD_SUBREAPER = 36  # from <linux/prctl.h>
MOST_OPEN_FILES = 65536  # Valgrind aborts under the limit near 2**30 that some container engines set.
BUSY_FILE_RETRIES, BUSY_FILE_PAUSE = 200, 0.01  # The pause is in seconds.

requests: SimpleQueue[str] = SimpleQueue()  # An empty string follows the last request.
stdin_closed = threading.Event()


def kill_children() -> None:
    """Kill each direct child. Its own children then become ours, and the next call kills them."""
    for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        try:
            with open(f"/proc/{pid}/stat", "rb") as stat:  # noqa: PTH123
                # The file reads `pid (name) state parent ...`, and the name may hold any character.
                parent = int(stat.read().rpartition(b")")[2].split()[1])
            if parent == os.getpid():
                os.kill(int(pid), signal.SIGKILL)
        except (OSError, IndexError):
            pass  # The process has just gone.


def spawn(*, argv: list[str], cwd: str, env: dict[str, str], stdin: str, stdout: str, stderr: str) -> int:
    """Start a command in a process group of its own, with its streams on files, and return its id."""
    os.chdir(cwd)
    append = os.O_WRONLY | os.O_CREAT | os.O_APPEND
    return os.posix_spawn(
        argv[0],
        argv,
        env,
        file_actions=[
            (os.POSIX_SPAWN_OPEN, 0, stdin, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_OPEN, 1, stdout, append, 0o644),
            (os.POSIX_SPAWN_OPEN, 2, stderr, append, 0o644),
        ],
        setpgroup=0,
        setsigdef=[signal.SIGINT, signal.SIGQUIT, signal.SIGPIPE, signal.SIGXFSZ],
    )


def start_when_free(start: Callable[[], int]) -> int:
    """Start a command, and wait a moment if its program is still open for writing.

    If one of cgci's threads forks while another writes a script, the child holds that file until its exec.
    """
    for _ in range(BUSY_FILE_RETRIES):
        try:
            return start()
        except OSError as error:
            if error.errno != errno.ETXTBSY:
                raise
        time.sleep(BUSY_FILE_PAUSE)
    return start()


def wait_for_all(command_pid: int, await_descendants: bool) -> tuple[int, float, int]:
    """Wait until no child is left. Return the command's status, the CPU time, and how many orphans failed.

    Descendants that outlive the command are killed, unless they are to be awaited and no signal ended it.
    """
    status, cpu_seconds, failed_orphans, kill_the_rest = 0, 0.0, 0, False
    while True:
        if kill_the_rest or stdin_closed.is_set():
            kill_children()
        try:
            pid, wait_status, usage = os.wait3(0)
        except ChildProcessError:
            return status, cpu_seconds, failed_orphans
        cpu_seconds += usage.ru_utime + usage.ru_stime
        if pid == command_pid:
            status = os.waitstatus_to_exitcode(wait_status)
            kill_the_rest = not await_descendants or status < 0
        elif os.waitstatus_to_exitcode(wait_status) > 0:
            failed_orphans += 1


def read_requests() -> None:
    """Queue each line of stdin, and stop everything when it closes. This runs in a thread of its own."""
    with open(0, closefd=False) as lines:
        for line in lines:
            requests.put(line)
    stdin_closed.set()
    kill_children()
    requests.put("")


def main() -> None:
    """Set the limits that commands inherit, then serve requests until stdin closes."""
    # This makes orphans our children, even those that left the session.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    open_files = min(hard_limit, MOST_OPEN_FILES)
    resource.setrlimit(resource.RLIMIT_NOFILE, (open_files, open_files))
    every_cpu = os.sched_getaffinity(0)
    threading.Thread(target=read_requests, daemon=True).start()
    while line := requests.get():
        request = marshal.loads(bytes.fromhex(line))
        os.sched_setaffinity(0, request["cpus"] or every_cpu)
        command_pid = start_when_free(partial(spawn, **request["command"]))
        status, cpu_seconds, failed_orphans = wait_for_all(command_pid, request["await_descendants"])
        os.write(1, f"{status} {cpu_seconds} {failed_orphans}\n".encode())


if __name__ == "__main__":
    main()
