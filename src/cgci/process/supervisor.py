"""Run commands in turn, and see that no descendant of one outlives it or cgci. Linux only.

This is a program of its own, since cgci cannot clean up after being killed. It reads its orders from stdin,
takes the closing of stdin as the word to stop, and prints each command's exit status and CPU time.
"""

import ctypes
import marshal
import os
import resource
import signal
import threading
from queue import SimpleQueue

PR_SET_CHILD_SUBREAPER = 36
OPEN_FILES = 65536  # valgrind aborts under the limit near 2**30 that some container engines set

orders: SimpleQueue[str] = SimpleQueue()
dismissed = threading.Event()


def kill_children() -> None:
    for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        try:
            with open(f"/proc/{pid}/stat", "rb") as stat:  # noqa: PTH123
                parent = int(stat.read().rpartition(b")")[2].split()[1])
            if parent == os.getpid():
                os.kill(int(pid), signal.SIGKILL)
        except (OSError, IndexError):
            pass  # it has just gone


def spawn(argv: list[str], cwd: str, env: dict[str, str], stdin: str, stdout: str, stderr: str) -> int:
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


def reap(command: int, await_descendants: bool) -> tuple[int, float]:
    """The command's status, and the CPU time of all that it started."""
    status, cpu_seconds, is_over = 0, 0.0, False
    while True:
        if is_over or dismissed.is_set():
            kill_children()
        try:
            pid, wait_status, usage = os.wait3(0)
        except ChildProcessError:
            return status, cpu_seconds
        cpu_seconds += usage.ru_utime + usage.ru_stime
        if pid == command:
            status = os.waitstatus_to_exitcode(wait_status)
            is_over = not await_descendants or status < 0


def listen() -> None:
    with open(0, closefd=False) as lines:
        for line in lines:
            orders.put(line)
    dismissed.set()
    kill_children()
    orders.put("")


def main() -> None:
    # Orphans now become our children, even those that left the session.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    open_files = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1], OPEN_FILES)
    resource.setrlimit(resource.RLIMIT_NOFILE, (open_files, open_files))
    every_cpu = os.sched_getaffinity(0)
    threading.Thread(target=listen, daemon=True).start()
    while line := orders.get():
        *command, await_descendants, cpus = marshal.loads(bytes.fromhex(line))
        os.sched_setaffinity(0, cpus or every_cpu)
        status, cpu_seconds = reap(spawn(*command), await_descendants)
        os.write(1, f"{status} {cpu_seconds}\n".encode())


if __name__ == "__main__":
    main()
