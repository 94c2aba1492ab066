"""Start a benchmark's command in its tree, with its `setup`, folder, environment and stdin."""

import os
import shlex
import shutil
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from cgci.config import Benchmark
from cgci.errors import CgciError
from cgci.measure import run_output
from cgci.measure.session import Session, Tree
from cgci.measure.shell import names_a_path
from cgci.process.logs import tail
from cgci.process.scheduler import Task
from cgci.process.supervised import Exit, in_shell, supervise


class BenchmarkCommand:
    """One benchmark's command in one built tree. Counted, timed and listing runs all start through it."""

    def __init__(self, session: Session, tree: Tree, benchmark: Benchmark, log_stem: str) -> None:
        self.session, self.tree, self.benchmark = session, tree, benchmark
        self.log = session.logs / f"{log_stem}.{tree.name}.log"

    def with_arguments(self, arguments: Sequence[str]) -> str:
        """Return the shell command with these arguments at its end."""
        return f"{self.benchmark.run.rstrip()} {shlex.join(arguments)}" if arguments else self.benchmark.run

    def task(self, label: str, *, alone: bool = False) -> Task:
        """Return what to ask the scheduler for, before starting it."""
        return Task(
            f"{label} {self.benchmark.name} ({self.tree.name})",
            self.tree.root,
            exclusive_in_tree=self.benchmark.setup is not None,  # `setup` may rewrite files that others read.
            alone=alone,
        )

    async def stdout_with(self, arguments: Sequence[str]) -> str:
        """Return what the program prints when it runs natively, with these arguments added."""
        command, folder = self.with_arguments(arguments), self.session.new_folder()
        try:
            async with self.session.scheduler.slot(self.task("list")):
                done = await self.start(in_shell(command), {}, folder)
            if done.timed_out or done.status != self.benchmark.exit_code:
                raise CgciError(f"`{command}` {done}.", "Run it by hand.", run_output.output_tail(folder))
            return (folder / "stdout").read_text(errors="replace")
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    async def start(
        self,
        argv: Sequence[str],
        variables: Mapping[str, str],
        folder: Path,
        *,
        timeout: float | None = None,
        await_descendants: bool = False,
        cpus: Collection[int] = (),
    ) -> Exit:
        """Run `setup`, then `argv` in the benchmark's surroundings. Its home and output are in `folder`."""
        benchmark = self.benchmark
        cwd = self.tree.root / benchmark.cwd
        if not (names_a_path(self.tree.root, benchmark.cwd) and cwd.is_dir()):
            raise CgciError(
                f"There is no folder `{benchmark.cwd}`.", "`cwd` starts at the repository's root."
            )
        await self._run_setup(cwd)
        stdin = cwd / (benchmark.stdin or os.devnull)
        if not names_a_path(cwd, str(stdin)):
            raise CgciError(
                f"There is no file `{benchmark.stdin}` to use as stdin.", "`stdin` names a file, from `cwd`."
            )
        home = folder / "home"
        home.mkdir()
        return await supervise(
            argv,
            cwd=cwd,
            env={**self.session.toolchain.benchmark_environment(home), **benchmark.env, **variables},
            stdin=stdin,
            stdout=folder / "stdout",
            stderr=folder / "stderr",
            timeout=timeout or benchmark.timeout,
            await_descendants=await_descendants,
            cpus=cpus,
        )

    def write_log(self, heading: str, *texts: str) -> None:
        """Add a section to the benchmark's log."""
        with self.log.open("a") as log:
            print(f"--- {heading}", *texts, sep="\n", file=log)

    async def _run_setup(self, cwd: Path) -> None:
        benchmark = self.benchmark
        if not benchmark.setup:
            return
        env = self.session.build_environment | benchmark.env
        done = await supervise(
            in_shell(benchmark.setup),
            cwd=cwd,
            env=env,
            stdout=self.log,
            stderr=self.log,
            timeout=benchmark.timeout,
        )
        if done.status:
            remedy = "It runs before every run, so it must work twice."
            raise CgciError(f"`setup` {done}.", remedy, tail(self.log))
