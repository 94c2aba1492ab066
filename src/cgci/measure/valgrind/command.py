"""Make the command line that runs a benchmark under valgrind."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from cgci.measure.valgrind.images import BUILD_TOOL_STARTED, NEEDS_CALLGRIND, PROCESS_BOUNDARIES
from cgci.process.supervised import in_shell


class Tool(StrEnum):
    """The valgrind tools that cgci counts with."""

    CACHEGRIND = "cachegrind"  # It is the faster, but has no call graph and cannot follow a fork or an exec.
    CALLGRIND = "callgrind"


_CORE_FLAGS = [
    "--command-line-only=yes",  # Ignore .valgrindrc.
    "--trace-children=yes",
    "--vgdb=no",
]
_COUNTING_FLAGS = [
    "--fair-sched=try",  # Threads take even turns.
    "--vex-guest-chase=no",  # Otherwise cachegrind counts instructions that were skipped.
    *("--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"),  # The host's caches do not matter.
]
_TOOL_FLAGS = {
    Tool.CACHEGRIND: ["-v", "-v"],  # Only then does it mention callgrind's client requests.
    # A child inherits its parent's counts and exec discards them, unless they were written out just before.
    Tool.CALLGRIND: ["-v", *(f"--dump-before={function}" for function in PROCESS_BOUNDARIES)],
}

# Valgrind counts `rep movsb` and `rep stosb` a byte at a time, so glibc is told to use vector loops instead.
_TUNABLES = ":".join(f"glibc.cpu.x86_rep_{name}_threshold={2**40}" for name in ("movsb", "stosb"))
# Valgrind runs one thread at a time, so an idle thread that spins would use up its whole turn.
_DEFAULT_VARIABLES = {"OMP_WAIT_POLICY": "passive", "OPENBLAS_THREAD_TIMEOUT": "4"}

# Valgrind starts $VALGRIND_LAUNCHER again at every exec. Standing in for it gives each program image its
# own files, although exec keeps the process id, and lets an uncounted shell start counted programs.
_LAUNCHER = """\
#!/bin/sh
if [ "$1" = --tool=cachegrind ]; then
  : > {needs_callgrind}
  kill -KILL 0
fi
while [ "${{1#-}}" != "$1" ]; do shift; done
case $1 in {tree}/* | [!/]*/*) ;; *) case ${{1##*/}} in {refused_programs})
  printf '%s\\0' "$PWD" "$@" > {refused}
  kill -KILL 0
esac esac
image=0
while [ -e {folder}/$$-$image.log ]; do image=$((image + 1)); done
unset CGCI_MOVED
{moves}
printf %s "$CGCI_MOVED" > {folder}/$$-$image.launched
case $GLIBC_TUNABLES in {tunables}*) ;; *)
  export GLIBC_TUNABLES={tunables}${{GLIBC_TUNABLES:+:$GLIBC_TUNABLES}}
esac
export {defaults}
case $LD_PRELOAD in *{shell_preload}*)
  LD_PRELOAD=${{LD_PRELOAD%%{shell_preload}*}}${{LD_PRELOAD#*{shell_preload}}}
esac
case $LD_PRELOAD in *{preload}*) ;; *) export LD_PRELOAD={preload}${{LD_PRELOAD:+:$LD_PRELOAD}} ;; esac
export VALGRIND_LAUNCHER={folder}/launch {variables}
exec {valgrind} --log-file={pattern}-$image.log --{tool}-out-file={pattern}-$image.out "$@"
"""
# The loader would look for a symbolic link's libraries beside the link, and for a bare name among libraries.
_MOVE = """\
if [ -z "$CGCI_MOVED" ] && [ "$1" -ef {program} ] && [ ! -L "$1" ] && [ "${{1#*/}}" != "$1" ]; then
  export CGCI_MOVED={program}
  set -- {loader} "$@"
fi"""


@dataclass(frozen=True, kw_only=True)
class Launcher:
    """A script in a run's folder that starts every program of the run under a counting tool."""

    valgrind: str
    tool: Tool
    flags: Sequence[str]
    folder: Path
    tree: Path
    preload: str  # What the counted programs get in LD_PRELOAD.
    shell_preload: Path  # What the uncounted shell gets in its place.
    variables: Mapping[str, str]  # They are set again for each program, in case its parent cleared them.
    refused_programs: Sequence[str]  # A program from outside the tree with one of these names ends the run.
    moved_programs: Mapping[str, str]  # Each is started through its dynamic loader, which this gives.

    def for_program(self, words: Sequence[str]) -> list[str]:
        """Write the script, and return the command line that counts one program."""
        return [str(self._write()), *words]

    def for_shell(self, command: str, own_preload: str) -> list[str]:
        """Write the script, and return the command line that counts what a shell starts, but not the shell.

        `own_preload` is the benchmark's own LD_PRELOAD.
        """
        variables = {
            **self.variables,
            "VALGRIND_LAUNCHER": str(self._write()),
            "LD_PRELOAD": f"{self.shell_preload}:{own_preload}",
        }
        uncounted = [self.valgrind, "--tool=none", "--quiet", *_CORE_FLAGS]
        return ["/usr/bin/env", *_assignments(variables), *uncounted, *in_shell(command)]

    def _write(self) -> Path:
        flags = [f"--tool={self.tool}", *_CORE_FLAGS, *_COUNTING_FLAGS, *_TOOL_FLAGS[self.tool], *self.flags]
        words = {
            "folder": self.folder,
            "needs_callgrind": self.folder / NEEDS_CALLGRIND,
            "refused": self.folder / BUILD_TOOL_STARTED,
            "pattern": str(self.folder).replace("%", "%%") + "/%p",
            "preload": self.preload,
            "shell_preload": self.shell_preload,
            "tree": self.tree,
        }
        script = _LAUNCHER.format(
            variables=shlex.join(_assignments(self.variables)),
            valgrind=shlex.join([self.valgrind, *flags]),
            tool=self.tool,
            tunables=_TUNABLES,
            defaults=" ".join(f'{name}="${{{name}-{value}}}"' for name, value in _DEFAULT_VARIABLES.items()),
            moves="\n".join(
                _MOVE.format(program=shlex.quote(program), loader=shlex.quote(loader))
                for program, loader in self.moved_programs.items()
            ),
            refused_programs="|".join(self.refused_programs) or "''",
            **{name: shlex.quote(str(word)) for name, word in words.items()},
        )
        file = self.folder / "launch"
        file.write_text(script)
        file.chmod(0o755)
        return file


def _assignments(variables: Mapping[str, str]) -> list[str]:
    return [f"{name}={value}" for name, value in variables.items()]
