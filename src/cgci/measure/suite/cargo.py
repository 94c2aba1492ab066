"""Learn what `cargo run` or `cargo bench` would start, by standing in as Cargo's runner."""

import json
import os
import re
import shlex
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from cgci.config import Benchmark
from cgci.errors import CgciError
from cgci.measure import build_inputs
from cgci.measure.session import Session, Tree
from cgci.process.logs import tail
from cgci.process.scheduler import Task
from cgci.process.supervised import in_shell, supervise
from cgci.profiles.names import object_name

# Cargo's words end at the shell's first operator, as in `cargo run < input | sort`.
_COMMAND = re.compile(
    r"""\s*(?P<cargo>(?:\w+=\S*\s+)*cargo(?:\s+\+\S+)?)"""
    r"""(?P<words>(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$\([^()]*\)|(?!\s\d[<>])[^|&;<>()'"\\\n])+)"""
    r"""(?P<rest>(?:(?:\s\d)?[<>]|[|&;\n]).*|)""",
    re.DOTALL,
)
_NAMED_TARGET = re.compile(r"\s--(?:bench|test)[\s=][^\s*?]+(?!\S)")
# Cargo, rustup and the shell set these for their own use.
_TOOL_VARIABLES = re.compile(
    r"CARGO|CARGO_HOME|RUSTUP_.*|RUST_RECURSION_COUNT|SSL_CERT_.*|PATH|(OLD)?PWD|SHLVL|_"
)
# A later build with other features replaces target/release/NAME, so this keeps a link to each program.
_RECORDER = """\
#!/bin/sh -e
record=$(dirname "$0")/$(printf %04d "$(ls "$(dirname "$0")" | wc -l)")
mkdir "$record"
printf '%s\\0' "$PWD" "$@" > "$record/words"
env -0 > "$record/env"
ln "$1" "$record/${1##*/}" || true
"""


@dataclass(frozen=True)
class _RecordedStart:
    """What the recorder wrote about one program that Cargo asked it to start."""

    cwd: Path
    program: Path
    link: Path  # The same file, out of the next build's way.
    arguments: list[str]
    env: dict[str, str]

    @classmethod
    def read(cls, record: Path) -> Self:
        cwd, path, *arguments = _read_words(record / "words")
        env = dict(variable.partition("=")[::2] for variable in _read_words(record / "env"))
        return cls(Path(cwd), Path(cwd, path), record / Path(path).name, arguments, env)

    @property
    def target(self) -> str:
        """Return the program's name without Cargo's hash."""
        return object_name(str(self.program))


@dataclass(frozen=True)
class CargoProgram:
    """A program that a Cargo command would start."""

    start: _RecordedStart
    name_suffix: str  # It tells the program from the command's others. It is empty if there can be none.
    rest_of_command: str  # What follows Cargo's own words, such as a redirection.
    added_env: dict[str, str]

    def as_benchmark(self, declared: Benchmark, tree: Tree) -> Benchmark:
        """Return a benchmark that runs the program directly. Call this only once every build is over."""
        program, cwd = self._intact_program(), self.start.cwd
        path = os.path.relpath(program, cwd) if program.is_relative_to(tree.root) else str(program)
        stdin = declared.stdin and os.path.relpath(tree.root / declared.cwd / declared.stdin, cwd)
        return declared.model_copy(
            update={
                "name": "/".join(filter(None, [declared.name, self.name_suffix])),
                "run": f"{shlex.join([path, *self.start.arguments])} {self.rest_of_command.strip()}".strip(),
                "cwd": os.path.relpath(cwd, tree.root),
                "stdin": stdin,
                "env": declared.env | self.added_env,
            }
        )

    def _intact_program(self) -> Path:
        """Return the program's path. If a later build replaced it, its link moves to a folder nearby."""
        program, link = self.start.program, self.start.link
        if not link.exists() or program.samefile(link):
            return program
        folder = program.parent.with_name(f"{program.parent.name}-{link.stat().st_ino:020d}")
        folder.mkdir(exist_ok=True)
        return link.replace(folder / link.name)


def is_cargo(command: str) -> bool:
    """Return whether a shell command begins by running Cargo."""
    return bool(_COMMAND.fullmatch(command))


async def programs_of(
    session: Session, tree: Tree, benchmark: Benchmark, timeout: float
) -> list[CargoProgram]:
    """Return the programs that a benchmark's Cargo command would start. Cargo builds them on the way."""
    command = _COMMAND.fullmatch(benchmark.run)
    assert command
    folder = session.new_folder()
    recorder = folder / "record"
    recorder.write_text(_RECORDER)
    recorder.chmod(0o755)
    setting = f"target.'cfg(all())'.runner={json.dumps([str(recorder)])}"
    script = f"{command['cargo']} --config {shlex.quote(setting)}{command['words']}"
    env = await build_inputs.watching(session, tree, session.build_environment | benchmark.env)
    log = session.build_log(tree)
    async with session.scheduler.slot(
        Task(f"build {benchmark.name} ({tree.name})", tree.root, exclusive_in_tree=True)
    ):
        done = await supervise(
            in_shell(script), cwd=tree.root / benchmark.cwd, env=env, stdout=log, stderr=log, timeout=timeout
        )
    if done.timed_out or done.status:
        raise CgciError(f"`{benchmark.run}` {done}.", "Check that it works in a fresh clone.", tail(log))

    starts = [_RecordedStart.read(record) for record in sorted(folder.glob("*/"))]
    is_only_target = len(starts) == 1 and len(_NAMED_TARGET.findall(command["words"])) == 1
    targets = Counter(start.target for start in starts)
    return [
        CargoProgram(
            start=start,
            name_suffix=_name_suffix(
                start, is_only_target=is_only_target, is_unique=targets[start.target] == 1
            ),
            rest_of_command=command["rest"],
            added_env=_added_variables(start, env),
        )
        for start in starts
        if start.program.exists()  # A doctest is gone by now.
    ]


def _name_suffix(start: _RecordedStart, *, is_only_target: bool, is_unique: bool) -> str:
    if not is_unique:
        return f"{start.env.get('CARGO_PKG_NAME')}/{start.target}"
    has_no_hash = start.target == start.program.name  # That is so for `cargo run`, which starts one program.
    return "" if has_no_hash or is_only_target else start.target


def _added_variables(start: _RecordedStart, given: dict[str, str]) -> dict[str, str]:
    """Return the variables that Cargo sets for the program."""
    changed = {name: value for name, value in start.env.items() if given.get(name) != value}
    return {name: value for name, value in changed.items() if not _TOOL_VARIABLES.fullmatch(name)}


def _read_words(file: Path) -> list[str]:
    return os.fsdecode(file.read_bytes()).split("\0")[:-1]
