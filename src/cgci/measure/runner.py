"""Run one benchmark once, in one tree, under given conditions."""

import asyncio
import shutil
from dataclasses import replace
from pathlib import Path

from cgci.config import Case
from cgci.measure import build_tools, frameworks, isolation, run_output
from cgci.measure.benchmark_command import BenchmarkCommand
from cgci.measure.cache.measurements import StoredMeasurement
from cgci.measure.frameworks.framework import Invocation
from cgci.measure.helpers import Preload
from cgci.measure.run import Conditions, Run
from cgci.measure.shell import words_of
from cgci.measure.valgrind import diagnosis, moving
from cgci.measure.valgrind.command import Launcher, Tool
from cgci.measure.valgrind.images import BUILD_TOOL_STARTED
from cgci.model.metrics import RunKind
from cgci.process.logs import tail
from cgci.process.scheduler import Task
from cgci.process.supervised import Exit, in_shell

_MANY_THREADS = "--max-threads=10000"  # Room for them slows every start, so it is given only where needed.
_MOST_VALGRIND_LOGS_SHOWN = 5


class Runner:
    """Makes the runs of one benchmark in one tree. Their folders stay until `remove_folders` is called."""

    def __init__(self, command: BenchmarkCommand) -> None:
        self.command = command
        self.session, self.tree, self.benchmark = command.session, command.tree, command.benchmark
        self._folders: list[Path] = []
        self._has_counted = False
        self._movable_programs: dict[str, str] = {}  # The first counted run shows which they are.
        # These are learned from a failure.
        self._breaks_callgrind = False
        self._runs_alone = False
        self._has_many_threads = False

    async def run(self, conditions: Conditions) -> Run:
        """Return a run that passed or was abandoned. A failure is raised, unless another try cures it.

        If callgrind breaks down and cachegrind can count the run, its conditions ask for no call graph.
        """
        while True:
            if self._breaks_callgrind and _can_do_without_callgrind(conditions):
                conditions = replace(conditions, call_graph=False, system_events=False)
            task = self._task(conditions)
            run = await self._execute(conditions, task)
            if run.is_abandoned:
                return run
            failure = diagnosis.failure_of(self.benchmark, run)
            if failure is None:
                self._note_success(run)
                return await asyncio.to_thread(self._with_counts, run)
            if not self._adapt_to_failure(run, task):
                raise failure

    async def probe(self, conditions: Conditions) -> Run:
        """Return a run without its counts, however it ended."""
        return await self._execute(conditions, self._task(conditions))

    async def restore(self, stored: StoredMeasurement, conditions: Conditions) -> Run:
        """Return a run from the cache, read as if it had just been made."""
        folder = self._new_folder()
        stored.restore(folder, self.tree.root)
        exit = Exit(self.benchmark.exit_code, timed_out=False, seconds=0, cpu_seconds=0)
        run = replace(run_output.read_run(folder, self.benchmark, conditions, exit), is_cached=True)
        self._note_success(run)
        self._log(run)
        return await asyncio.to_thread(self._with_counts, run)

    def remove_folders(self) -> None:
        """Delete the files of every run so far. A suite's runs would otherwise fill the disk."""
        while self._folders:
            shutil.rmtree(self._folders.pop(), ignore_errors=True)

    def _note_success(self, run: Run) -> None:
        if not self._has_counted and self.benchmark.pin:
            self._movable_programs = moving.movable_programs(run.images, self.tree.root)
        self._has_counted = True

    def _new_folder(self) -> Path:
        self._folders.append(self.session.new_folder())
        return self._folders[-1]

    def _task(self, conditions: Conditions) -> Task:
        task = self.command.task(conditions.label, alone=self._runs_alone)
        if conditions.tool and not self._has_counted:
            task.slow_notice = diagnosis.slow_run_warning(self.benchmark)
        return task

    def _adapt_to_failure(self, run: Run, task: Task) -> bool:
        """Change how later runs start, if that may cure a failure, and return whether anything changed."""
        if not self._has_many_threads and diagnosis.has_too_many_threads(run):
            self._has_many_threads = True
            return True
        if diagnosis.has_aborted(run) and _can_do_without_callgrind(run.conditions):
            self._breaks_callgrind = True
            return True
        if self._movable_programs and any(image.moved_program for image in run.images):
            self._movable_programs = {}  # It may have found the loader where it looked for itself.
            return True
        if task.ran_concurrently and not run.exit.timed_out:
            self._runs_alone = True  # It may have competed with another run for a file or a port.
            return True
        return False

    def _with_counts(self, run: Run) -> Run:
        run = run_output.with_counts(run, self.benchmark)
        isolation.check_ran_own_code(self.session, self.tree, run)
        return run

    async def _execute(self, conditions: Conditions, task: Task) -> Run:
        async with self.session.scheduler.slot(task):
            folder = self._new_folder()
            argv, variables = await self._command_line(conditions, folder)
            exit = await self.command.start(
                argv, variables, folder, timeout=conditions.timeout, await_descendants=True
            )
        if (folder / BUILD_TOOL_STARTED).exists():
            raise build_tools.error_for(
                folder / BUILD_TOOL_STARTED, self.tree.root, self.session.build_environment
            )
        await asyncio.to_thread(run_output.reduce_output, folder, self.tree.root)
        run = run_output.read_run(folder, self.benchmark, conditions, exit)
        self._log(run)
        return run

    async def _command_line(self, conditions: Conditions, folder: Path) -> tuple[list[str], dict[str, str]]:
        """Prepare a run's folder, and return the words to start and the variables to add."""
        benchmark, helpers = self.benchmark, self.session.helpers
        pinning = conditions.pins.write(folder / run_output.PINS_FILE, self.session.checkout)
        added = Invocation([])
        if isinstance(benchmark, Case):
            added = frameworks.for_case(benchmark).counted_invocation(
                benchmark.case, conditions.plan.iterations, folder
            )
        command = self.command.with_arguments(added.arguments)
        preload = ":".join([str(await helpers.library(library)) for library in self._preloads(conditions)])
        own_preload = benchmark.env.get("LD_PRELOAD", "")
        words = words_of(command)
        if conditions.tool is None:
            # A shell would add its own reads of the clock to the program's.
            argv = ["/usr/bin/env", "--", *words] if words and "=" not in words[0] else in_shell(command)
            return argv, {**added.env, **pinning, "LD_PRELOAD": f"{preload}:{own_preload}"}

        launcher = Launcher(
            valgrind=self.session.toolchain.valgrind,
            tool=conditions.tool,
            flags=[*self._valgrind_flags(conditions), *added.valgrind_flags],
            folder=folder,
            tree=self.tree.root,
            preload=preload,
            shell_preload=helpers.path_of(Preload.OBSERVE),
            variables=pinning,
            refused_programs=() if benchmark.framework == "none" else build_tools.BUILD_TOOLS,
            moved_programs=self._movable_programs if conditions.pins.layout_seed else {},
        )
        if words:
            return launcher.for_program(words), added.env
        await helpers.library(Preload.OBSERVE)
        return launcher.for_shell(command, own_preload), added.env

    def _preloads(self, conditions: Conditions) -> list[Preload]:
        """Return the libraries to load. An earlier one's functions hide a later one's."""
        preloads = [Preload.TIMED_SECTIONS] if isinstance(self.benchmark, Case) else []
        preloads.append(Preload.PIN if self.benchmark.pin else Preload.OBSERVE)
        if conditions.plain_strings:
            preloads.append(Preload.PLAIN_STRINGS)
        return preloads

    def _valgrind_flags(self, conditions: Conditions) -> list[str]:
        simulate = "yes" if conditions.kind is RunKind.SIMULATION else "no"
        flags = [f"--cache-sim={simulate}", f"--branch-sim={simulate}"]
        if conditions.pins.layout_seed:
            flags.append(f"--aspace-minaddr={conditions.pins.lowest_mapping:#x}")
        if conditions.call_graph:
            flags.append("--dump-instr=yes")
        if conditions.system_events:
            flags += ["--collect-systime=nsec", "--collect-bus=yes"]
        if self._has_many_threads:
            flags.append(_MANY_THREADS)
        if not conditions.whole_program:
            flags += [*conditions.plan.function_flags, *self.benchmark.valgrind_args]
        return flags

    def _log(self, run: Run) -> None:
        ending = "from the cache" if run.is_cached else run.exit
        texts = [run.output_tail]
        if run.exit.status:
            texts += [tail(image.log_file) for image in run.images[:_MOST_VALGRIND_LOGS_SHOWN]]
        self.command.write_log(f"{run.conditions.label}, seed {run.conditions.seed}: {ending}", *texts)


def _can_do_without_callgrind(conditions: Conditions) -> bool:
    """Return whether callgrind is asked for only to explain a count that cachegrind could give."""
    return conditions.call_graph and conditions.plan.method.tool is Tool.CACHEGRIND
