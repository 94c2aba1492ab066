"""The logs and dumps that valgrind leaves in a run's folder."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cgci.errors import CgciError

# The launcher leaves a file of one of these names when it ends a run.
NEEDS_CALLGRIND = "needs-callgrind"
BUILD_TOOL_STARTED = "refused"

PROCESS_BOUNDARIES = ("fork", "_Fork", "vfork", "clone", "clone3", "execve", "execveat", "fexecve")

_LONGEST_HEADER = 2**16  # In bytes.
_LONGEST_COMMAND_SHOWN = 200
_CALLGRIND_CLIENT_REQUEST = re.compile(r"client request: (0x|code )4354")  # Their codes begin with "CT".


@dataclass(frozen=True)
class Dump:
    """A file with an image's counts since its previous dump."""

    file: Path

    @cached_property
    def trigger(self) -> str:
        """Return the function before or after which it was written, if any."""
        with self.file.open("rb") as stream:
            match = re.search(rb"^desc: Trigger: --dump-\w+=(.*)", stream.read(_LONGEST_HEADER), re.MULTILINE)
        return match[1].decode(errors="replace") if match else ""

    @property
    def precedes_a_process(self) -> bool:
        """Return whether it was written because a process was about to start. A thread is no process."""
        is_boundary = self.trigger.lstrip("_") in {name.lstrip("_") for name in PROCESS_BOUNDARIES}
        return is_boundary and not ("clone" in self.trigger and b"pthread_create" in self.file.read_bytes())


@dataclass(frozen=True)
class Image:
    """One program in one process: it begins at an exec or a fork, and ends at an exit or an exec."""

    log_file: Path

    @cached_property
    def log(self) -> str:
        return self.log_file.read_text(errors="replace")

    @property
    def pid(self) -> str:
        return self.log_file.stem.partition("-")[0]

    @cached_property
    def is_forked(self) -> bool:
        """Return whether it began at a fork, and so did not pass through the launcher."""
        return not self.log_file.with_suffix(".launched").exists()

    @property
    def command(self) -> str:
        match = re.search(r"^==\d+== Command: (?:/\S*/ld-\S+ )?(.*)", self.log, re.MULTILINE)
        return match[1][:_LONGEST_COMMAND_SHOWN] if match else "a process"

    @cached_property
    def objects(self) -> list[str]:
        """Return the path of the program, then those of the libraries that it loaded."""
        loaded = re.findall(r"^--\d+-- Reading syms from (.*)", self.log, re.MULTILINE)
        return sorted(loaded, key=lambda path: path != self.moved_program)

    @cached_property
    def moved_program(self) -> str:
        """Return the path of its program if that was started through the dynamic loader, or else nothing."""
        return "" if self.is_forked else self.log_file.with_suffix(".launched").read_text(errors="replace")

    @cached_property
    def dumps(self) -> list[Dump]:
        """Return its dumps in order: those that callgrind numbered, then the one at exit."""
        files = self.log_file.parent.glob(f"{self.log_file.stem}.out*")
        ordered = sorted(files, key=lambda file: (file.suffix == ".out", len(file.name), file.name))
        return [Dump(file) for file in ordered if file.stat().st_size]

    @property
    def has_exited(self) -> bool:
        return Dump(self.log_file.with_suffix(".out")) in self.dumps

    @property
    def was_stopped(self) -> bool:
        """Return whether its parent ended it, or its reader closed the pipe. Neither is a crash."""
        return bool(re.search(r"default action of signal \d+ \(SIG(TERM|PIPE)\)", self.log))

    def has_dumped_before(self, functions: str) -> bool:
        """Return whether a function that matches this regular expression triggered a dump."""
        return any(re.match(rf"\w*({functions})", dump.trigger, re.IGNORECASE) for dump in self.dumps)


def images_in(folder: Path) -> list[Image]:
    """Return every image of the run that left this folder."""
    return [Image(log) for log in sorted(folder.glob("*-*.log"))]


def needs_callgrind(folder: Path, images: list[Image]) -> bool:
    """Return whether a program did what cachegrind cannot count: fork, exec, or talk to callgrind."""
    return (folder / NEEDS_CALLGRIND).exists() or any(
        image.is_forked or _CALLGRIND_CLIENT_REQUEST.search(image.log) for image in images
    )


def check_counted_once(images: list[Image]) -> None:
    """Raise an error if a process's counts were lost, or are also among its child's."""
    remedy = "Link it dynamically, or keep its symbols, or run the program that does the work directly."
    for image in images:
        if image.has_exited:
            if image.is_forked and not any(other.has_dumped_before("fork|clone") for other in images):
                problem = (
                    f"`{image.command}` forked where valgrind cannot see it, and would be counted twice."
                )
                raise CgciError(problem, remedy)
        elif not any(other.pid == image.pid for other in images if other is not image):
            raise CgciError(
                f"`{image.command}` was killed before it wrote its counts.",
                "Let every process exit by itself. If the kernel killed it, give it more memory.",
            )
        elif not image.is_forked and not image.has_dumped_before("exec"):
            problem = f"`{image.command}` called exec where valgrind cannot see it, and its counts were lost."
            raise CgciError(problem, remedy)
