"""From two trees to a result for each benchmark."""

import asyncio
import shlex
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cgci.config import Benchmark, Config, is_under
from cgci.errors import CgciError, IncomparableError, UsageError
from cgci.measure.frameworks.framework import SkippedError
from cgci.measure.runner import Runner
from cgci.measure.suite.discovery import Suite, discover
from cgci.measure.workshop import Side, Workshop
from cgci.model.result import BenchmarkResult, Verdict
from cgci.pipeline.draws import SideError, first_runs
from cgci.pipeline.trial import Trial
from cgci.pipeline.write_up import WriteUp, without_counts
from cgci.walltime.timing import add_wall_time

_EXPECTED_ONCE = "If the change adds what `build` names, this clears once it is merged."


@dataclass(frozen=True)
class Match:
    """One of head's benchmarks, and base's version of it."""

    head: Benchmark
    base: Benchmark | CgciError | None  # or why base cannot run it, or None if it has no such thing
    may_be_new: bool = False  # so that base's failing is no fault
    failure: CgciError | None = None  # why head cannot run it


@dataclass(frozen=True)
class Comparison:
    workshop: Workshop
    config: Config
    base: Side
    head: Side
    base_config: Config | None  # what base itself declares, if anything
    write_up: WriteUp
    dropped_cases: list[str] = field(default_factory=list)  # which base has and head has not

    async def matches(self, wanted: str | None) -> list[Match]:
        """Build both sides, and see what each has to run."""
        # If head fails, asyncio.run cancels the others, and their processes go with them.
        base, head, _ = await asyncio.gather(self._base_suite(), self._head_suite(), self.workshop.equip())
        matches = [m for b in self.config.benchmarks for m in self._paired(b, base[b.name], head[b.name])]
        if chosen := [match for match in matches if match.failure or is_under(match.head.name, wanted)]:
            return chosen
        raise UsageError(
            f"There is no benchmark named {wanted!r}.",
            f"Use one of {', '.join(repr(match.head.name) for match in matches)}.",
        )

    async def results(self, matches: list[Match]) -> list[BenchmarkResult]:
        named = self.config.having(match.head for match in matches)
        stems = [named.file_stem(match.head) for match in matches]
        pairs = [self._runners(match, stem) for match, stem in zip(matches, stems, strict=True)]
        results = await asyncio.gather(*map(self._result, matches, stems, pairs))
        await add_wall_time([(*pair, result) for pair, result in zip(pairs, results, strict=True)])
        return results

    async def _head_suite(self) -> Suite:
        await self.workshop.build(self.head, self.config)
        return await discover(self.workshop, self.head, self.config)

    async def _base_suite(self) -> Suite:
        try:
            await self._build_base()
            suite = await discover(self.workshop, self.base, self.config)
        except CgciError as error:
            return {benchmark.name: error for benchmark in self.config.benchmarks}
        return {name: _on_base(one) if isinstance(one, CgciError) else one for name, one in suite.items()}

    async def _build_base(self) -> None:
        """A change that adds a benchmark may name a target that base lacks."""
        try:
            await self.workshop.build(self.base, self.config)
        except CgciError as error:
            if not (self.base_config and self.config.only_adds_to_the_build_of(self.base_config)):
                error.remedy = f"{_EXPECTED_ONCE} {error.remedy}"
                raise
            await self.workshop.build(
                self.base, self.config.model_copy(update={"build": self.base_config.build})
            )

    def _paired(
        self, declared: Benchmark, base: list[Benchmark] | CgciError, head: list[Benchmark] | CgciError
    ) -> list[Match]:
        if isinstance(head, CgciError):
            return [Match(declared, None, failure=head)]
        is_undeclared = self.base_config is not None and self.base_config.counterpart(declared) is None
        if isinstance(base, CgciError):
            return [Match(benchmark, None if is_undeclared else base) for benchmark in head]
        # Without a shared harness, base's program may take the new benchmark's arguments for anything.
        if is_undeclared and not self.config.harness:
            return [Match(benchmark, None) for benchmark in head]
        earlier = {benchmark.name: benchmark for benchmark in base}
        may_be_new = is_undeclared or self._names_a_new_file(declared)
        if may_be_new and list(earlier) == [declared.name] and declared.name != head[0].name:
            earlier.clear()  # base lacks the program, and so could not say what cases it has
        matches = [Match(benchmark, earlier.pop(benchmark.name, None), may_be_new) for benchmark in head]
        if declared.name in earlier:
            unlike = CgciError(
                f"On base, `{declared.run}` is missing, or uses no benchmark framework.",
                "Check that `build` makes it there, and list the benchmark's source in `harness`.",
            )
            return [Match(benchmark, unlike) for benchmark in head]
        self.dropped_cases.extend(earlier)
        return matches

    def _names_a_new_file(self, benchmark: Benchmark) -> bool:
        """The only sign of a new benchmark, where base has no configuration to ask.
        It is looked for before any run, which may write a file that the command names."""
        if self.base_config:
            return False
        words = [benchmark.stdin or "."]
        with suppress(ValueError):
            words += shlex.split(benchmark.run)
        paths = [Path(benchmark.cwd, word) for word in words if len(word) < 255]
        return any(
            (self.head.tree / path).exists() and not (self.base.tree / path).exists() for path in paths
        )

    def _runners(self, match: Match, stem: str) -> tuple[Runner, Runner]:
        earlier = match.base if isinstance(match.base, Benchmark) else match.head
        return Runner(self.workshop, earlier, stem, self.base), Runner(
            self.workshop, match.head, stem, self.head
        )

    async def _result(self, match: Match, stem: str, runners: tuple[Runner, Runner]) -> BenchmarkResult:
        benchmark = match.head
        if match.failure:
            return without_counts(benchmark, Verdict.FAILED, match.failure)
        try:
            return await self._measured(match, stem, *runners)
        except SideError as error:
            if isinstance(error.cause, SkippedError):
                note = f"The case skipped itself: {error.cause.problem}"
                return BenchmarkResult(name=benchmark.name, verdict=Verdict.SKIPPED, notes=[note])
            verdict = Verdict.NOT_COMPARED if isinstance(error.cause, IncomparableError) else Verdict.FAILED
            return without_counts(benchmark, verdict, error.cause)
        except IncomparableError as error:
            return without_counts(benchmark, Verdict.NOT_COMPARED, error)

    async def _measured(self, match: Match, stem: str, base: Runner, head: Runner) -> BenchmarkResult:
        benchmark = match.head
        failure = match.base if isinstance(match.base, CgciError) else None
        if isinstance(match.base, Benchmark):
            try:
                evidence = await Trial(base, head, self.config.limits_for(benchmark)).run()
                result = await asyncio.to_thread(self.write_up.compared, benchmark, stem, evidence)
                result.iterations = evidence.reported.head.iterations
                return result
            except SideError as error:
                if error.side == self.head.name:
                    raise
                if not (match.may_be_new or isinstance(error.cause, SkippedError)):
                    failure = _on_base(error.cause)
        (run,) = await first_runs([head])
        result = self.write_up.head_only(benchmark, stem, run, failure)
        result.iterations = run.iterations
        return result


def _on_base(error: CgciError) -> CgciError:
    return CgciError(f"On base, {error.problem}", error.remedy, error.log)
