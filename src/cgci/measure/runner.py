"""Run one benchmark once, on one side."""

import asyncio
import hashlib
import os
import shlex
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from cgci.config import Benchmark, Case
from cgci.errors import CgciError, IncomparableError
from cgci.formats import callgrind
from cgci.measure import diagnosis, frameworks, isolation, launchers, valgrind
from cgci.measure.frameworks.framework import Invocation, Laps, Plan
from cgci.measure.logs import tail
from cgci.measure.pinning import Observed, Pins, observed
from cgci.measure.scheduler import Job
from cgci.measure.valgrind import Dump, Image, Tool
from cgci.measure.workshop import Side, Workshop
from cgci.model.profile import Profile
from cgci.process.supervised import Exit, in_shell, supervise

_RERUN = "If it trips over its own leftovers, remove them in `setup`."
_MANY_THREADS = "--max-threads=10000"  # room for them slows every start, so it is given only where needed


@dataclass(frozen=True)
class Conditions:
    purpose: str
    tool: Tool | None  # None runs the program natively
    simulate: bool = False  # caches and branches
    detailed: bool = False  # costs per instruction and per call
    pins: Pins = field(default_factory=Pins)
    plain_strings: bool = False
    is_survey: bool = False  # of the whole program, whatever the benchmark counts
    timeout: float | None = None


@dataclass
class Run:
    conditions: Conditions
    exit: Exit
    observed: Observed
    stdout_digest: str
    images: list[Image]
    needs_callgrind: bool
    laps: Laps | None = None  # of a framework's case
    profile: Profile = field(default_factory=lambda: Profile([]))

    @cached_property
    def totals(self) -> dict[str, int]:
        return self.profile.totals()

    @property
    def dumps(self) -> list[Dump]:
        """Those that count."""
        return self.laps.dumps if self.laps else [dump for image in self.images for dump in image.dumps]

    @property
    def iterations(self) -> int | None:
        return self.laps.iterations if self.laps else None

    @property
    def abandoned(self) -> bool:
        """It must be run again another way, and has no counts."""
        return self.needs_callgrind or self.observed.over_budget

    @property
    def pinned(self) -> bool:
        """Static programs load no preload."""
        launched = [image for image in self.images if not image.forked]
        return all(any(path.endswith("/cgci-pin.so") for path in image.objects) for image in launched)

    @property
    def casualties(self) -> int:
        """Processes that failed or were stopped, although the benchmark as a whole passed."""
        return self.observed.failed_exits + sum(map(diagnosis.was_stopped, self.images))

    def save_profile(self, file: Path) -> None:
        """The format allows many parts in a file, and readers add them up."""
        with file.open("wb") as joined:
            for dump in self.dumps:
                with dump.file.open("rb") as part:
                    shutil.copyfileobj(part, joined)


class Surroundings(NamedTuple):
    cwd: Path
    env: dict[str, str]
    stdin: Path


class Runner:
    def __init__(self, workshop: Workshop, benchmark: Benchmark, file_stem: str, side: Side) -> None:
        self.workshop = workshop
        self.benchmark = benchmark
        self.side = side
        self.log = workshop.logs / f"{file_stem}.{side.name}.log"
        self.scope_flags: list[str] = []
        self.plan = Plan()
        self.takes_uncounted_chances = False
        self._alone = False
        self._extra_flags: list[str] = []

    async def run(self, conditions: Conditions) -> Run:
        """A counted run that fails raises an error. A native one only serves as evidence, and does not."""
        while True:
            # The same length for every run, since these paths are in the program's environment.
            folder = Path(tempfile.mkdtemp(dir=self.workshop.scratch))
            job = self._job(conditions.purpose)
            async with self.workshop.scheduler.turn(job):
                done = await self._execute(conditions, folder)
            if (folder / "refused").exists():
                raise launchers.refusal(folder / "refused", self.side.tree, self.workshop.build_environment)
            run, output = await asyncio.to_thread(self._collect, conditions, folder, done)
            if conditions.tool is None or run.abandoned:
                return run
            try:
                diagnosis.check_exit(self.benchmark, done, run.images, output)
            except CgciError as error:
                if not self._extra_flags and any(diagnosis.TOO_MANY_THREADS in i.log for i in run.images):
                    self._extra_flags.append(_MANY_THREADS)
                elif job.had_company and not done.timed_out:
                    self._alone = True  # it may have fought another run for a file or a port
                else:
                    if conditions.pins.seed:
                        error.remedy = f"It passed once, then failed under another seed. {_RERUN}"
                    raise
                continue
            run.laps = self._laps(run, folder)
            run.profile = await asyncio.to_thread(self._read_profile, run)
            return run

    async def ask(self, arguments: Sequence[str]) -> str:
        """What the program prints when it runs natively, with these arguments added."""
        folder = Path(tempfile.mkdtemp(dir=self.workshop.scratch))
        async with self.workshop.scheduler.turn(self._job("list")):
            cwd, env, stdin = await self.prepare(folder)
            done = await supervise(
                in_shell(self.command_with(arguments)),
                cwd=cwd,
                env=env,
                stdin=stdin,
                stdout=folder / "stdout",
                stderr=folder / "stderr",
                timeout=self.benchmark.timeout,
            )
        if done.timed_out or done.status != self.benchmark.exit_code:
            problem = f"`{self.command_with(arguments)}` {done}."
            raise CgciError(problem, "Run it by hand.", tail(folder / "stderr") or tail(folder / "stdout"))
        return (folder / "stdout").read_text(errors="replace")

    def command_with(self, arguments: Sequence[str]) -> str:
        return f"{self.benchmark.run.rstrip()} {shlex.join(arguments)}" if arguments else self.benchmark.run

    def _job(self, purpose: str) -> Job:
        return Job(
            f"{purpose} {self.benchmark.name} ({self.side.name})",
            self.side.tree,
            owns_tree=self.benchmark.setup is not None,  # it may rewrite files that others read
            alone=self._alone,
        )

    async def prepare(self, folder: Path) -> Surroundings:
        """Run `setup`, and make the program a home in `folder`."""
        benchmark = self.benchmark
        cwd = self.side.tree / benchmark.cwd
        await self._set_up(cwd)
        stdin = cwd / (benchmark.stdin or os.devnull)
        if not stdin.exists():
            raise CgciError(
                f"There is no file `{benchmark.stdin}` to use as stdin.", "`stdin` names a file, from `cwd`."
            )
        (folder / "home").mkdir()
        env = self.workshop.toolchain.benchmark_environment(folder / "home") | benchmark.env
        return Surroundings(cwd, env, stdin)

    async def _execute(self, conditions: Conditions, folder: Path) -> Exit:
        benchmark, workshop = self.benchmark, self.workshop
        cwd, env, stdin = await self.prepare(folder)
        conditions.pins.write(folder / "pins", workshop.checkout)
        pinning = {"CGCI_PIN": str(folder / "pins"), "CGCI_PADDING": conditions.pins.stack_padding}
        libraries = ["pin"] * benchmark.pin + ["plain_strings"] * conditions.plain_strings
        added = Invocation([])
        if isinstance(benchmark, Case):
            added = frameworks.of(benchmark).counting(benchmark.case, self.plan, folder)
            libraries.insert(0, "laps")
        command, env = self.command_with(added.arguments), env | added.env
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
            env |= {**pinning, "LD_PRELOAD": f"{preload}:{env.get('LD_PRELOAD', '')}"}
        return await supervise(
            argv,
            cwd=cwd,
            env=env,
            stdin=stdin,
            stdout=folder / "stdout",
            stderr=folder / "stderr",
            timeout=conditions.timeout or benchmark.timeout,
            await_descendants=True,
        )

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

    def _collect(self, conditions: Conditions, folder: Path, done: Exit) -> tuple[Run, str]:
        """The run without its counts, and the end of what it printed."""
        images = valgrind.images_in(folder)
        output = tail(folder / "stderr") or tail(folder / "stdout")
        with self.log.open("a") as log:
            print(
                f"--- {conditions.purpose}, seed {conditions.pins.seed}: {done}", output, sep="\n", file=log
            )
            if done.status:
                print(*(tail(image.log_file) for image in images[:5]), sep="\n", file=log)
        needs_callgrind = conditions.tool is Tool.CACHEGRIND and valgrind.needs_callgrind(folder, images)
        run = Run(conditions, done, observed(folder / "pins"), self._digest(folder), images, needs_callgrind)
        (folder / "stdout").unlink()
        shutil.rmtree(folder / "home", ignore_errors=True)
        return run, output

    def _laps(self, run: Run, folder: Path) -> Laps | None:
        if not isinstance(self.benchmark, Case):
            return None
        framework = frameworks.of(self.benchmark)
        image = max(run.images, key=lambda i: sum(bool(framework.mark.fullmatch(d.trigger)) for d in i.dumps))
        laps = framework.laps(image.dumps, self.plan, folder)
        if any(dump.precedes_a_process for dump in laps.dumps):
            raise IncomparableError(
                "It starts a process in its loop, and only its own work would be counted.",
                "Make that program a benchmark of its own, and filter this case out.",
            )
        return laps

    def _digest(self, folder: Path) -> str:
        """Of stdout, less the paths that cgci itself varies."""
        if isinstance(self.benchmark, Case):
            return ""  # it is the framework's table of times
        digest = hashlib.sha256()
        with (folder / "stdout").open("rb") as stdout:
            while lines := stdout.read(1 << 20) + stdout.readline(1 << 20):
                digest.update(lines.replace(bytes(self.side.tree), b"").replace(bytes(folder), b""))
        return digest.hexdigest()

    def _read_profile(self, run: Run) -> Profile:
        # While its instrumentation is off, callgrind neither counts nor sees a fork.
        if "--instr-atstart=no" not in self._flags(run.conditions):
            valgrind.check_counted_once(run.images)
        profile = Profile([])
        for dump in run.dumps:
            with dump.file.open("rb") as lines:
                part = callgrind.parse(
                    lines, f"valgrind's {dump.file.name}", detailed=run.conditions.detailed
                )
            if profile.events:
                profile.absorb(part)
            else:
                profile = part
        if not profile.totals().get("Ir"):
            raise CgciError(
                f"`{self.benchmark.run}` left an empty profile.",
                "Run a program, not just shell built-ins. Check that `valgrind-args` leaves collection on.",
            )
        isolation.check(self.workshop, self.side, run.images, profile, run.observed)
        profile.estimate_cycles()
        return profile
