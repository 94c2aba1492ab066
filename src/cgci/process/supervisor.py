"""Run one command, and see that none of its descendants outlives it or cgci. Linux only.

This is a program of its own, since cgci cannot clean up after being killed. It reads its orders from stdin,
takes the closing of stdin as the word to stop, and prints the command's exit status and CPU time.
It imports little, because it starts once a run.
"""

import _thread
import ctypes
import marshal
import os
import resource
import signal
import sys

PR_SET_CHILD_SUBREAPER = 36
OPEN_FILES = 65536  # valgrind aborts under the limit near 2**30 that some container engines set


def kill_children() -> None:
    for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        try:
            with open(f"/proc/{pid}/stat", "rb") as stat:  # noqa: PTH123
                parent = int(stat.read().rpartition(b")")[2].split()[1])
            if parent == os.getpid():
                os.kill(int(pid), signal.SIGKILL)
        except (OSError, IndexError):
            pass  # it has just gone


def main() -> None:
    argv, cwd, env, stdin, stdout, stderr, await_descendants, cpus = marshal.loads(
        bytes.fromhex(sys.stdin.readline())
    )
    # Orphans now become our children, even those that left the session.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    open_files = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1], OPEN_FILES)
    resource.setrlimit(resource.RLIMIT_NOFILE, (open_files, open_files))
    if cpus:
        os.sched_setaffinity(0, cpus)
    os.chdir(cwd)
    append = os.O_WRONLY | os.O_CREAT | os.O_APPEND
    command = os.posix_spawn(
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
    stopping = False

    def stop_when_told() -> None:
        nonlocal stopping
        os.read(0, 1)
        stopping = True
        kill_children()

    _thread.start_new_thread(stop_when_told, ())
    status, cpu_seconds = 0, 0.0
    while True:
        try:
            pid, wait_status, usage = os.wait3(0)
        except ChildProcessError:
            break
        cpu_seconds += usage.ru_utime + usage.ru_stime
        if pid == command:
            status = os.waitstatus_to_exitcode(wait_status)
            stopping |= not await_descendants or status < 0
        if stopping:
            kill_children()
    os.write(1, f"{status} {cpu_seconds}".encode())
    os._exit(0)


if __name__ == "__main__":
    main()
