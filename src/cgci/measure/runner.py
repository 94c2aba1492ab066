"""Run one benchmark once, on one side."""

import asyncio
import os
import shlex
import tempfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from cgci.config import Benchmark, Case
from cgci.errors import CgciError
from cgci.measure import diagnosis, frameworks, harvest, isolation, launchers, valgrind
from cgci.measure.frameworks.framework import Invocation, IterationPlan
from cgci.measure.run import Conditions, Run
from cgci.measure.shelf import Shelf
from cgci.measure.workshop import Side, Workshop
from cgci.process.logs import tail
from cgci.process.scheduler import Task
from cgci.process.supervised import Exit, in_shell, supervise

_RERUN = "If it trips over its own leftovers, remove them in `setup`."
_MANY_THREADS = "--max-threads=10000"  # room for them slows every start, so it is given only where needed


class Runner:
    def __init__(self, workshop: Workshop, benchmark: Benchmark, file_stem: str, side: Side) -> None:
        self.workshop = workshop
        self.benchmark = benchmark
        self.side = side
        self.log = workshop.logs / f"{file_stem}.{side.name}.log"
        self.scope_flags: list[str] = []
        self.plan = IterationPlan()
        self.takes_uncounted_chances = False
        self.trusts_cache = True
        self._alone = False
        self._extra_flags: list[str] = []

    async def run(self, conditions: Conditions) -> Run:
        """A counted run that fails raises an error. A native one only serves as evidence, and does not."""
        while True:
            # The same length for every run, since these paths are in the program's environment.
            folder = Path(tempfile.mkdtemp(dir=self.workshop.scratch))
            job, shelf = self._job(conditions.purpose), self._shelf(conditions)
            job.if_slow = diagnosis.if_slow(self.benchmark) if conditions.is_first else None
            if is_cached := bool(shelf and self.trusts_cache and shelf.restore(folder)):
                done = Exit(self.benchmark.exit_code, timed_out=False, seconds=0, cpu_seconds=0)
            else:
                async with self.workshop.scheduler.turn(job):
                    done = await self._execute(conditions, folder)
                if (folder / "refused").exists():
                    env = self.workshop.build_environment
                    raise launchers.refusal(folder / "refused", self.side.tree, env)
                await asyncio.to_thread(harvest.condense, folder, self.side.tree)
            run = harvest.run_in(folder, self.benchmark, conditions, done)
            run.is_cached = is_cached
            self._log(run, harvest.output(folder))
            if conditions.tool is None or run.abandoned:
                return run
            if self._has_passed(run, job, harvest.output(folder)):
                await asyncio.to_thread(self._read_counts, run, folder, shelf)
                return run

    def _shelf(self, conditions: Conditions) -> Shelf | None:
        """Only a first run is kept. Whatever confirms a change is always run afresh."""
        if not (conditions.is_first and self.side.origin) or self.benchmark.setup:
            return None
        facts = self.side.origin, self.benchmark.work(), conditions, self._flags(conditions), self.plan
        return Shelf(self.workshop.cache, facts, self.side.tree, self.benchmark)

    def _has_passed(self, run: Run, job: Task, output: str) -> bool:
        """False if it is worth another try."""
        try:
            diagnosis.check_exit(self.benchmark, run.exit, run.images, output)
        except CgciError as error:
            if not self._extra_flags and any(diagnosis.TOO_MANY_THREADS in i.log for i in run.images):
                self._extra_flags.append(_MANY_THREADS)
            elif job.had_company and not run.exit.timed_out:
                self._alone = True  # it may have fought another run for a file or a port
            else:
                if run.conditions.pins.seed:
                    error.remedy = f"It passed once, then failed under another seed. {_RERUN}"
                raise
            return False
        return True

    def _read_counts(self, run: Run, folder: Path, shelf: Shelf | None) -> None:
        if isinstance(self.benchmark, Case):
            run.laps = harvest.timed_sections(run, self.benchmark, self.plan, folder)
        run.profile = harvest.profile(run, self.benchmark)
        isolation.check(self.workshop, self.side, run.images, run.profile, run.observed)
        if shelf and run.pinned and not run.is_cached:
            shelf.keep(folder, run.images)

    def _log(self, run: Run, output: str) -> None:
        ending = "from the cache" if run.is_cached else run.exit
        with self.log.open("a") as log:
            print(f"--- {run.conditions.purpose}, seed {run.conditions.pins.seed}: {ending}", file=log)
            print(output, *(tail(i.log_file) for i in run.images[:5] if run.exit.status), sep="\n", file=log)

    async def ask(self, arguments: Sequence[str]) -> str:
        """What the program prints when it runs natively, with these arguments added."""
        folder = Path(tempfile.mkdtemp(dir=self.workshop.scratch))
        async with self.workshop.scheduler.turn(self._job("list")):
            done = await self.launch(in_shell(self.command_with(arguments)), {}, folder)
        if done.timed_out or done.status != self.benchmark.exit_code:
            problem = f"`{self.command_with(arguments)}` {done}."
            raise CgciError(problem, "Run it by hand.", harvest.last_words(folder))
        return (folder / "stdout").read_text(errors="replace")

    def command_with(self, arguments: Sequence[str]) -> str:
        return f"{self.benchmark.run.rstrip()} {shlex.join(arguments)}" if arguments else self.benchmark.run

    def _job(self, purpose: str) -> Task:
        return Task(
            f"{purpose} {self.benchmark.name} ({self.side.name})",
            self.side.tree,
            owns_tree=self.benchmark.setup is not None,  # it may rewrite files that others read
            alone=self._alone,
        )

    async def launch(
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
        cwd = self.side.tree / benchmark.cwd
        await self._set_up(cwd)
        stdin = cwd / (benchmark.stdin or os.devnull)
        if not stdin.exists():
            raise CgciError(
                f"There is no file `{benchmark.stdin}` to use as stdin.", "`stdin` names a file, from `cwd`."
            )
        (folder / "home").mkdir()
        return await supervise(
            argv,
            cwd=cwd,
            env={
                **self.workshop.toolchain.benchmark_environment(folder / "home"),
                **benchmark.env,
                **variables,
            },
            stdin=stdin,
            stdout=folder / "stdout",
            stderr=folder / "stderr",
            timeout=timeout or benchmark.timeout,
            await_descendants=await_descendants,
            cpus=cpus,
        )

    async def _execute(self, conditions: Conditions, folder: Path) -> Exit:
        benchmark, workshop = self.benchmark, self.workshop
        conditions.pins.write(folder / "pins", workshop.checkout)
        pinning = {"CGCI_PIN": str(folder / "pins"), "CGCI_PADDING": conditions.pins.stack_padding}
        libraries = ["pin"] * benchmark.pin + ["plain_strings"] * conditions.plain_strings
        added = Invocation([])
        if isinstance(benchmark, Case):
            added = frameworks.of(benchmark).counting(benchmark.case, self.plan, folder)
            libraries.insert(0, "laps")
        command, env = self.command_with(added.arguments), added.env
        preload = ":".join(str(workshop.preload(name)) for name in libraries)
        if conditions.tool:
            argv = valgrind.prepare(
                workshop.toolchain.valgrind,
                conditions.tool,
                [*self._flags(conditions), *added.valgrind_flags],
                command,
                folder,
                preload,
                pinning,
                self.side.tree,
                () if benchmark.framework == "none" else launchers.LAUNCHERS,
            )
        else:
            argv = in_shell(command)
            env |= {**pinning, "LD_PRELOAD": f"{preload}:{benchmark.env.get('LD_PRELOAD', '')}"}
        return await self.launch(argv, env, folder, timeout=conditions.timeout, await_descendants=True)

    async def _set_up(self, cwd: Path) -> None:
        if not cwd.is_dir():
            raise CgciError(
                f"There is no folder `{self.benchmark.cwd}`.", "`cwd` starts at the repository's root."
            )
        if self.benchmark.setup:
            env = self.workshop.build_environment | self.benchmark.env
            argv = in_shell(self.benchmark.setup)
            done = await supervise(
                argv, cwd=cwd, env=env, stdout=self.log, stderr=self.log, timeout=self.benchmark.timeout
            )
            if done.status:
                raise CgciError(
                    f"`setup` {done}.", "It runs before every run, so it must work twice.", tail(self.log)
                )

    def _flags(self, conditions: Conditions) -> list[str]:
        simulate = "yes" if conditions.simulate else "no"
        return [
            f"--cache-sim={simulate}",
            f"--branch-sim={simulate}",
            *["--dump-instr=yes"] * conditions.detailed,
            *self._extra_flags,
            *([] if conditions.is_survey else [*self.scope_flags, *self.benchmark.valgrind_args]),
        ]
