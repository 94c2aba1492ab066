"""From two built trees to one benchmark's result."""

import asyncio
import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cgci.config import Benchmark, Config
from cgci.errors import CgciError, IncomparableError
from cgci.measure.runner import Runner
from cgci.measure.workshop import Side, Workshop
from cgci.model.result import BenchmarkResult, Verdict
from cgci.pipeline.draws import SideError, first_runs
from cgci.pipeline.timing import add_wall_time
from cgci.pipeline.trial import Trial
from cgci.pipeline.write_up import WriteUp, without_counts


@dataclass(frozen=True)
class Comparison:
    workshop: Workshop
    config: Config
    base: Side
    head: Side
    base_config: Config | None  # what base itself declares, if anything
    write_up: WriteUp

    async def results(self) -> list[BenchmarkResult]:
        # If head fails, asyncio.run cancels the others, and their processes go with them.
        base_failure, *_ = await asyncio.gather(
            self._build_base(), self.workshop.build(self.head, self.config), self.workshop.compile_preloads()
        )
        # Asked now, since a run may write a file that the command names.
        work = [self._result(b, base_failure, self._names_a_new_file(b)) for b in self.config.benchmarks]
        results = await asyncio.gather(*work)
        await add_wall_time(
            [(*self._runners(b), result) for b, result in zip(self.config.benchmarks, results, strict=True)]
        )
        return results

    def _runners(self, benchmark: Benchmark) -> tuple[Runner, Runner]:
        stem = self.config.file_stem(benchmark)
        base, head = (Runner(self.workshop, benchmark, stem, side) for side in (self.base, self.head))
        return base, head

    async def _build_base(self) -> CgciError | None:
        try:
            await self.workshop.build(self.base, self.config)
        except CgciError as error:
            return error
        return None

    async def _result(
        self, benchmark: Benchmark, failure: CgciError | None, has_new_file: bool
    ) -> BenchmarkResult:
        """`failure` is why base cannot run it, if that is known already."""
        stem = self.config.file_stem(benchmark)
        base, head = self._runners(benchmark)
        try:
            # Without a shared harness, base's program may take the new benchmark's arguments for anything.
            is_new = self._is_undeclared(benchmark)
            if not failure and (self.config.harness or not is_new):
                try:
                    evidence = await Trial(base, head, self.config.limits_for(benchmark)).run()
                    return await asyncio.to_thread(self.write_up.compared, benchmark, stem, evidence)
                except SideError as error:
                    if error.side == self.head.name:
                        raise
                    is_new = is_new or has_new_file
                    failure = CgciError(
                        f"On base, {error.cause.problem}", error.cause.remedy, error.cause.log
                    )
            (run,) = await first_runs([head])
            return self.write_up.head_only(benchmark, stem, run, None if is_new else failure)
        except SideError as error:
            return without_counts(benchmark, Verdict.FAILED, error.cause)
        except IncomparableError as error:
            return without_counts(benchmark, Verdict.NOT_COMPARED, error)

    def _is_undeclared(self, benchmark: Benchmark) -> bool:
        return self.base_config is not None and self.base_config.counterpart(benchmark) is None

    def _names_a_new_file(self, benchmark: Benchmark) -> bool:
        """The only sign of a new benchmark, where base has no configuration to ask."""
        if self.base_config:
            return False
        words = [benchmark.stdin or "."]
        with suppress(ValueError):
            words += shlex.split(benchmark.run)
        paths = [Path(benchmark.cwd, word) for word in words if len(word) < 255]
        return any(
            (self.head.tree / path).exists() and not (self.base.tree / path).exists() for path in paths
        )
