"""Learn what `cargo run` or `cargo bench` would start, by standing in as Cargo's runner."""

import json
import os
import re
import shlex
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from cgci.config import Benchmark
from cgci.errors import CgciError
from cgci.measure.workshop import Side, Workshop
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
_PLUMBING = re.compile(r"CARGO|CARGO_HOME|RUSTUP_.*|RUST_RECURSION_COUNT|SSL_CERT_.*|PATH|(OLD)?PWD|SHLVL|_")
# A later build with other features replaces target/release/NAME, so it keeps a link to each program.
_RECORDER = """\
#!/bin/sh -e
record=$(dirname "$0")/$(printf %04d "$(ls "$(dirname "$0")" | wc -l)")
mkdir "$record"
printf '%s\\0' "$PWD" "$@" > "$record/words"
env -0 > "$record/env"
ln "$1" "$record/${1##*/}" || true
"""


@dataclass(frozen=True)
class Launch:
    target: str  # what to add to the benchmark's name, if anything
    program: Path
    spare: Path  # the same file, out of the next build's way
    arguments: list[str]
    rest: str  # of the shell's command
    cwd: Path
    env: dict[str, str]

    def benchmark(self, declared: Benchmark, side: Side) -> Benchmark:
        """To be asked once every build is over."""
        program = self.program
        if self.spare.exists() and not program.samefile(self.spare):
            program = program.parent.with_name(f"{program.parent.name}-{self.spare.stat().st_ino:020d}")
            program.mkdir(exist_ok=True)
            program = self.spare.replace(program / self.spare.name)
        path = os.path.relpath(program, self.cwd) if program.is_relative_to(side.tree) else str(program)
        stdin = declared.stdin and os.path.relpath(side.tree / declared.cwd / declared.stdin, self.cwd)
        return declared.model_copy(
            update={
                "name": "/".join(filter(None, [declared.name, self.target])),
                "run": f"{shlex.join([path, *self.arguments])} {self.rest.strip()}".strip(),
                "cwd": os.path.relpath(self.cwd, side.tree),
                "stdin": stdin,
                "env": declared.env | self.env,
            }
        )


def is_cargo(command: str) -> bool:
    return bool(_COMMAND.fullmatch(command))


async def launches(workshop: Workshop, side: Side, benchmark: Benchmark, timeout: float) -> list[Launch]:
    """Cargo builds what it must on the way."""
    command = _COMMAND.fullmatch(benchmark.run)
    assert command
    folder = Path(tempfile.mkdtemp(dir=workshop.scratch))
    recorder = folder / "record"
    recorder.write_text(_RECORDER)
    recorder.chmod(0o755)
    runner = f"target.'cfg(all())'.runner={json.dumps([str(recorder)])}"
    script = f"{command['cargo']} --config {shlex.quote(runner)}{command['words']}"
    env, log = workshop.build_environment | benchmark.env, workshop.build_log(side)
    async with workshop.scheduler.turn(
        Task(f"build {benchmark.name} ({side.name})", side.tree, owns_tree=True)
    ):
        done = await supervise(
            in_shell(script), cwd=side.tree / benchmark.cwd, env=env, stdout=log, stderr=log, timeout=timeout
        )
    if done.timed_out or done.status:
        raise CgciError(f"`{benchmark.run}` {done}.", "Check that it works in a fresh clone.", tail(log))

    records = [(record, *_read(record)) for record in sorted(folder.glob("*/"))]
    names_one = len(re.findall(r"\s--(?:bench|test)[\s=][^\s*?]+(?!\S)", command["words"])) == 1
    namesakes = Counter(object_name(words[1]) for _, words, _ in records)
    found = []
    for record, (cwd, path, *arguments), given in records:
        program = Path(cwd, path)
        target = object_name(path)
        if namesakes[target] > 1:
            target = f"{given.get('CARGO_PKG_NAME')}/{target}"
        elif target == program.name or (names_one and len(records) == 1):
            target = ""
        added = {k: v for k, v in given.items() if env.get(k) != v and not _PLUMBING.fullmatch(k)}
        if program.exists():  # a doctest is gone by now
            found.append(
                Launch(target, program, record / program.name, arguments, command["rest"], Path(cwd), added)
            )
    return found


def _read(record: Path) -> tuple[list[str], dict[str, str]]:
    words, variables = (
        os.fsdecode((record / name).read_bytes()).split("\0")[:-1] for name in ("words", "env")
    )
    return words, dict(variable.partition("=")[::2] for variable in variables)
