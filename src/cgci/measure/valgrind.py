"""How valgrind is started, and the files that it leaves."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from cgci.errors import CgciError
from cgci.process.supervised import in_shell


class Tool(StrEnum):
    CACHEGRIND = "cachegrind"  # the fastest way to every event, for programs that start no others
    CALLGRIND = "callgrind"


_CORE_FLAGS = [
    "--command-line-only=yes",  # no .valgrindrc
    "--trace-children=yes",
    "--vgdb=no",
]
_COUNTING_FLAGS = [
    "--fair-sched=try",  # threads take even turns
    "--vex-guest-chase=no",  # or cachegrind counts instructions that were skipped
    *("--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"),  # not the host's
]
# A child inherits its parent's counts and exec discards them, unless they were written out just before.
_PROCESS_BOUNDARIES = ("fork", "_Fork", "vfork", "clone", "clone3", "execve", "execveat", "fexecve")
_TOOL_FLAGS = {
    Tool.CACHEGRIND: ["-v", "-v"],  # only then does it mention callgrind's client requests
    Tool.CALLGRIND: ["-v", *(f"--dump-before={function}" for function in _PROCESS_BOUNDARIES)],
}
_SHELL_SYNTAX = re.compile(r"[|&;<>()$`*?\[{~#!\n]|^\s*(\w+=|(exec|time|command|source|\.|cd|exit)\s)")

# Valgrind starts $VALGRIND_LAUNCHER again at every exec. Standing in for it gives each program image its
# own files, although exec keeps the process id, and lets an uncounted shell start counted programs.
_LAUNCHER = """\
#!/bin/sh
if [ "$1" = --tool=cachegrind ]; then
  : > {folder}/needs-callgrind
  kill -KILL 0
fi
while [ "${{1#-}}" != "$1" ]; do shift; done
case $1 in {tree}/* | [!/]*/*) ;; *) case ${{1##*/}} in {refused})
  printf '%s\\0' "$PWD" "$@" > {folder}/refused
  kill -KILL 0
esac esac
image=0
while [ -e {folder}/$$-$image.log ]; do image=$((image + 1)); done
: > {folder}/$$-$image.launched
case $LD_PRELOAD in *{preload}*) ;; *) export LD_PRELOAD={preload}${{LD_PRELOAD:+:$LD_PRELOAD}} ;; esac
export VALGRIND_LAUNCHER={folder}/launch {variables}
exec {valgrind} --log-file={pattern}-$image.log --{tool}-out-file={pattern}-$image.out "$@"
"""


def words_of(command: str) -> list[str] | None:
    """The command's words, unless it needs a shell."""
    bare = re.sub(r"'[^']*'|\\.|(\"(?:\\.|[^\"\\])*\")", lambda quoted: quoted[1] or "_", command)
    try:
        return None if _SHELL_SYNTAX.search(bare) else shlex.split(command) or None
    except ValueError:
        return None  # the shell will say what is wrong with it


def prepare(
    valgrind: str,
    tool: Tool,
    flags: Sequence[str],
    command: str,
    folder: Path,
    preload: str,
    variables: Mapping[str, str],
    tree: Path,
    refused: Sequence[str],
) -> list[str]:
    """Write the launcher into `folder`, and return the command line that profiles `command` through it.
    A program from outside `tree` whose name matches one of `refused` ends the run."""
    launcher = folder / "launch"
    counting = [valgrind, f"--tool={tool}", *_CORE_FLAGS, *_COUNTING_FLAGS, *_TOOL_FLAGS[tool], *flags]
    script = _LAUNCHER.format(
        folder=shlex.quote(str(folder)),
        pattern=shlex.quote(str(folder).replace("%", "%%") + "/%p"),
        preload=shlex.quote(preload),
        variables=shlex.join(f"{name}={value}" for name, value in variables.items()),
        valgrind=shlex.join(counting),
        tool=tool,
        tree=shlex.quote(str(tree)),
        refused="|".join(refused) or "''",
    )
    launcher.write_text(script)
    launcher.chmod(0o755)
    if words := words_of(command):
        return [str(launcher), *words]
    uncounted = [valgrind, "--tool=none", "--quiet", *_CORE_FLAGS]
    return ["/usr/bin/env", f"VALGRIND_LAUNCHER={launcher}", *uncounted, *in_shell(command)]


@dataclass(frozen=True)
class Dump:
    """The counts since an image's previous dump."""

    file: Path

    @cached_property
    def trigger(self) -> str:
        """The function before or after which it was written, if any."""
        with self.file.open("rb") as stream:
            found = re.search(rb"^desc: Trigger: --dump-\w+=(.*)", stream.read(1 << 16), re.MULTILINE)
        return found[1].decode(errors="replace") if found else ""

    @property
    def precedes_a_process(self) -> bool:
        is_boundary = self.trigger.lstrip("_") in {name.lstrip("_") for name in _PROCESS_BOUNDARIES}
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

    @property
    def forked(self) -> bool:
        return not self.log_file.with_suffix(".launched").exists()

    @property
    def command(self) -> str:
        match = re.search(r"^==\d+== Command: (.*)", self.log, re.MULTILINE)
        return match[1][:200] if match else "a process"

    @property
    def objects(self) -> list[str]:
        """The program, then the libraries that it loaded."""
        return re.findall(r"^--\d+-- Reading syms from (.*)", self.log, re.MULTILINE)

    @cached_property
    def dumps(self) -> list[Dump]:
        """In order: those that callgrind numbered, then the one at exit."""
        files = [
            file for file in self.log_file.parent.glob(f"{self.log_file.stem}.out*") if file.stat().st_size
        ]
        return [Dump(file) for file in sorted(files, key=lambda f: (f.suffix == ".out", len(f.name), f.name))]

    @property
    def exited(self) -> bool:
        return Dump(self.log_file.with_suffix(".out")) in self.dumps

    def dumped_before(self, functions: str) -> bool:
        return any(re.match(rf"\w*({functions})", dump.trigger, re.IGNORECASE) for dump in self.dumps)


def images_in(folder: Path) -> list[Image]:
    return [Image(log) for log in sorted(folder.glob("*-*.log"))]


def needs_callgrind(folder: Path, images: list[Image]) -> bool:
    """Whether a program did something that cachegrind cannot count: fork, exec, or talk to callgrind."""
    return (folder / "needs-callgrind").exists() or any(
        image.forked or re.search(r"client request: (0x|code )4354", image.log) for image in images
    )


def check_counted_once(images: list[Image]) -> None:
    remedy = "Link it dynamically, or keep its symbols, or run the program that does the work directly."
    for image in images:
        called_exec = any(other.pid == image.pid for other in images if other is not image)
        if not image.exited and not called_exec:
            raise CgciError(
                f"`{image.command}` was killed before it wrote its counts.",
                "Let every process exit by itself. If the kernel killed it, give it more memory.",
            )
        if not image.exited and not image.forked and not image.dumped_before("exec"):
            raise CgciError(
                f"`{image.command}` called exec where valgrind cannot see it, and its counts were lost.",
                remedy,
            )
        if image.forked and image.exited and not any(other.dumped_before("fork|clone") for other in images):
            raise CgciError(
                f"`{image.command}` forked where valgrind cannot see it, and would be counted twice.", remedy
            )
