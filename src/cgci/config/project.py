"""The whole of cgci.toml, and the command-line flags that override it."""

import math
import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, field_validator

from cgci.config.benchmark import Benchmark, is_under
from cgci.config.limits import Limit, Limits, LimitsTable, default_limit
from cgci.config.values import ConfigTable, Seconds, Text, TreePath, VariableName, inside_the_tree
from cgci.errors import UsageError
from cgci.model.metrics import INSTRUCTIONS, METRICS

FILE_NAME = "cgci.toml"
MAX_BYTES = 1 << 20
MOST_BENCHMARKS = 10_000
_MOST_FAULTS_SHOWN = 10
_LONGEST_FILE_STEM = 40
_TARGET = re.compile(r"[\w./:][\w./:+-]*")


class Config(ConfigTable):
    """How a project is built, and its benchmarks."""

    build: Text | None = None
    build_timeout: Seconds = 3600
    ccache: bool = True
    wall_time: Literal[False] | None = None  # `false` ends every benchmark's default check against real time.
    harness: list[TreePath] = []
    pass_env: list[VariableName] = []
    limits: LimitsTable = {}
    benchmarks: list[Benchmark] = Field(default=[], alias="benchmark")

    @field_validator("benchmarks")
    @classmethod
    def _check_names(cls, benchmarks: list[Benchmark]) -> list[Benchmark]:
        if sum(math.prod(map(len, b.variants.values())) for b in benchmarks) > MOST_BENCHMARKS:
            raise ValueError(f"with their variants there are over {MOST_BENCHMARKS:,}; keep fewer")
        expanded = [variant for benchmark in benchmarks for variant in benchmark.expanded()]
        for variant in expanded:
            inside_the_tree(variant.cwd)
        for name, count in Counter(variant.name for variant in expanded).items():
            if count > 1:
                raise ValueError(f"{count} benchmarks are named {name!r}; give each its own name")
        return benchmarks

    @classmethod
    def parse(cls, data: bytes, origin: str) -> Self:
        """Return the configuration in a file's bytes. `origin` names the file in messages."""
        if len(data) > MAX_BYTES:
            raise UsageError(f"{origin} is larger than 1 MiB.", "Check that it is the configuration file.")
        try:
            table = tomllib.loads(data.decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            raise UsageError(f"{origin} is not UTF-8 (byte {error.start}).", "Save it as UTF-8.") from None
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise UsageError(f"{origin} is not valid TOML: {error}.", _toml_remedy(data, error)) from None
        return cls._checked(table, origin)

    @classmethod
    def _checked(cls, table: dict[str, Any], origin: str) -> Self:
        try:
            return cls.model_validate(table)
        except ValidationError as error:
            shown = error.errors()[:_MOST_FAULTS_SHOWN]
            faults = [f"{origin}: {_describe(fault['loc'], fault['msg'])}" for fault in shown]
            raise UsageError("\n".join(faults), "docs/configuration.md lists every key.") from None

    def overridden(
        self, build: str | None, runs: Sequence[str], threshold: float | None, pass_env: Sequence[str]
    ) -> Self:
        """Return a copy with the flags of the command line applied."""
        table = self.model_dump(by_alias=True, exclude_unset=True)
        table["pass-env"] = [*self.pass_env, *pass_env]
        if build:
            table["build"] = build
        if commands := dict.fromkeys(line.strip() for run in runs for line in run.split("\n")):
            table["benchmark"] = [{"name": c, "run": c} for c in commands if c and not c.startswith("#")]
        if threshold is not None:
            table.setdefault("limits", {}).setdefault(INSTRUCTIONS.key, {})["percent"] = threshold
        return self._checked(table, "the options")

    def having(self, benchmarks: Iterable[Benchmark]) -> Self:
        """Return a copy that has these benchmarks in place of its own."""
        return self.model_copy(update={"benchmarks": list(benchmarks)})

    def expanded(self) -> Self:
        """Return a copy in which each variant is a benchmark of its own."""
        return self.having(variant for benchmark in self.benchmarks for variant in benchmark.expanded())

    def only(self, name: str | None) -> Self:
        """Return a copy with only the named benchmark and its variants, or the program that may have it."""
        if name is None:
            return self
        if not (named := [b for b in self.benchmarks if is_under(b.name, name) or is_under(name, b.name)]):
            known = ", ".join(repr(benchmark.name) for benchmark in self.benchmarks)
            raise UsageError(f"There is no benchmark named {name!r}.", f"Use one of {known}.")
        return self.having(named)

    def declaring(self, name: str) -> Benchmark:
        """Return the benchmark of that name, or the one that it is a case of."""
        return max((b for b in self.benchmarks if is_under(name, b.name)), key=lambda b: len(b.name))

    def only_adds_to_the_build_of(self, earlier: "Config") -> bool:
        """Return whether `build` names more targets or sources, and no flag that could change older code."""
        before, after = ((config.build or "").split() for config in (earlier, self))
        edits = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        added = {word for *_, start, end in edits for word in after[start:end]} - set(before)
        return {kind for kind, *_ in edits} == {"equal", "insert"} and all(map(_TARGET.fullmatch, added))

    def checks_time(self, benchmark: Benchmark) -> bool:
        """Return whether a benchmark gets the default check against real time."""
        return benchmark.checks_time and self.wall_time is not False

    def limits_for(self, benchmark: Benchmark) -> Limits:
        """Return the metrics that a benchmark is judged by, with their limits.

        The benchmark's own limits override the file's, and those override the defaults, key by key.
        """
        defaults = {key: default_limit(metric) for key, metric in METRICS.items()}
        limits = {key: limit for key, limit in defaults.items() if not limit.is_off}
        for key, limit in [*self.limits.items(), *benchmark.limits.items()]:
            limits[key] = limits.get(key, Limit()).model_copy(update=limit.model_dump(exclude_unset=True))
        return {METRICS[key]: limit for key, limit in limits.items() if not limit.is_off}

    def file_stem(self, benchmark: Benchmark) -> str:
        """Return the start of the names of a benchmark's logs and profiles.

        Artefact paths allow few characters. Two names may differ only in the others, hence the number.
        """
        safe = re.sub(r"[^A-Za-z0-9_]+", "-", benchmark.name)[:_LONGEST_FILE_STEM].strip("-")
        return f"{[other.name for other in self.benchmarks].index(benchmark.name) + 1}-{safe}"

    def counterpart(self, other: Benchmark) -> Benchmark | None:
        """Return this file's version of a benchmark from another revision, even if it was renamed."""
        named = (mine for mine in self.benchmarks if mine.name == other.name)
        renamed = (mine for mine in self.benchmarks if mine.work() == other.work())
        return next(named, None) or next(renamed, None)


def _describe(location: tuple[int | str, ...], message: str) -> str:
    """Return one of pydantic's complaints in the terms of the file."""
    message = message.removeprefix("Value error, ")
    if location == ("benchmark",) and "valid list" in message:
        message = "write [[benchmark]], with double brackets"
    place = "".join(f" {step + 1}" if isinstance(step, int) else f", {step}" for step in location)
    return f"{place.removeprefix(', ')}: {message}" if place else message


def _toml_remedy(data: bytes, error: Exception) -> str:
    """Return the remedy for a syntax error. Pasted text may have blanks and quotes that only look plain."""
    if place := re.search(r"line (\d+), column (\d+)", str(error)):
        line = data.decode("utf-8-sig").split("\n")[int(place[1]) - 1]
        character = line[int(place[2]) - 1 :][:1]
        if not character.isascii():
            return f"Replace the {unicodedata.name(character, 'character').lower()} there with a plain one."
    return "Correct it there."
