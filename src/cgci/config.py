"""cgci.toml, and the flags that override it. docs/configuration.md describes each key."""

import difflib
import math
import re
import shlex
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from cgci.errors import UsageError
from cgci.model.events import COUNTED, CYCLES

FILE_NAME = "cgci.toml"
MAX_BYTES = 1 << 20
MOST_BENCHMARKS = 10_000

# What a build inherits. Everything else, and so every token, stays behind unless `pass-env` names it.
TOOLCHAIN_VARIABLES = (
    *("CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "RUSTFLAGS", "RUSTUP_TOOLCHAIN"),
    *("http_proxy", "https_proxy", "all_proxy", "no_proxy"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
)
# These name places on this machine, so they mean nothing inside a container.
HOST_VARIABLES = (
    *("PATH", "HOME", "USER", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "PKG_CONFIG_PATH"),
    *("CARGO_HOME", "RUSTUP_HOME", "CMAKE_PREFIX_PATH", "VCPKG_ROOT", "CONAN_HOME", "JAVA_HOME"),
    *("VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_VERSION", "CCACHE_DIR", "VALGRIND_LIB"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR"),
)
# cgci sets these itself, and could not find or read the profiles under other values.
_RESERVED_FLAGS = (
    *("--tool", "--log-", "--xml", "--quiet", "-q", "--trace-children=", "--child-silent-after-fork"),
    *("--callgrind-out-file", "--cachegrind-out-file", "--combine-dumps", "--cache-sim", "--branch-sim"),
    *("--compress-mangled", "--mangle-names", "--time-stamp"),
)


def _inside_the_tree(path: str) -> str:
    if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts:
        raise ValueError(f"{path!r} leaves the repository; give a path from its root")
    return path


def _usable_flag(flag: str) -> str:
    if not flag.startswith("-"):
        raise ValueError(f"{flag!r} is not a flag; write each as --name=value")
    if flag.startswith(_RESERVED_FLAGS):
        raise ValueError(f"cgci sets {flag!r} itself; remove it")
    return flag


def _refuse_unknown(kind: str, given: Any, known: Sequence[str]) -> Any:
    for name in given if isinstance(given, dict) else ():
        if name not in known:
            spellings = {option.lower(): option for option in known}
            nearest = difflib.get_close_matches(name.lower(), spellings, n=1)
            hint = f"did you mean {spellings[nearest[0]]!r}?" if nearest else f"use one of {', '.join(known)}"
            raise ValueError(f"unknown {kind} {name!r}; {hint}")
    return given


Text = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
TreePath = Annotated[Text, AfterValidator(_inside_the_tree)]
Seconds = Annotated[float, Field(gt=0, le=1e6)]
VariableName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
VariableValue = Annotated[
    str, Field(pattern=r"^[^\x00]*$"), BeforeValidator(lambda v: str(v) if type(v) is int else v)
]


class Table(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, alias_generator=lambda name: name.replace("_", "-"))

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        return _refuse_unknown("key", given, [field.alias or "" for field in cls.model_fields.values()])


class Limit(Table):
    """A change counts once it passes both the percentage and the absolute floor."""

    percent: float = Field(default=0, ge=0)
    floor: int = Field(default=0, ge=0)

    def allowance(self, base: float) -> float:
        return math.inf if self.percent == math.inf else max(base * self.percent / 100, self.floor)

    def __str__(self) -> str:
        return (
            "none"
            if self.percent == math.inf
            else f"{self.percent:g}%" + (f" (floor {self.floor:,})" if self.floor else "")
        )


def _spell_out(limit: Any) -> Any:
    return limit if isinstance(limit, dict) else {"percent": math.inf if limit is False else limit}


Limits = Annotated[
    dict[str, Annotated[Limit, BeforeValidator(_spell_out)]],
    BeforeValidator(lambda given: _refuse_unknown("event", given, [*COUNTED, CYCLES])),
]
# A few cold cache misses are worth 5% of a very short benchmark, and any edit can move them.
DEFAULT_LIMITS = {"Ir": Limit(percent=1), CYCLES: Limit(percent=5, floor=10_000)}


class WallTime(Table):
    runs: int = Field(default=10, ge=3, le=1000)  # a side
    warm_up: int = Field(default=1, ge=0, le=1000)
    limit: float | None = Field(default=None, ge=0, allow_inf_nan=False)  # percent
    cpus: list[Annotated[int, Field(ge=0, lt=4096)]] = []


def _switch(given: Any) -> Any:
    return {} if given is True else None if given is False else given


def _suffix(variant: Mapping[str, str]) -> str:
    return "".join(f"/{name}={value}" for name, value in variant.items())


def _filled(text: str, variant: Mapping[str, str]) -> str:
    """`${name}` is the shell's, and other braces may be the program's."""
    return re.sub(r"(?<!\$)\{(\w+)\}", lambda found: variant.get(found[1], found[0]), text)


class Benchmark(Table):
    name: Text
    run: Text
    timeout: Seconds = 600
    cwd: TreePath = "."
    env: dict[VariableName, VariableValue] = {}
    stdin: Text | None = None
    setup: Text | None = None
    exit_code: int = Field(default=0, ge=0, le=255)
    limits: Limits = {}
    function: Text | None = None
    valgrind_args: Annotated[
        list[Annotated[Text, AfterValidator(_usable_flag)]],
        BeforeValidator(lambda flags: shlex.split(flags) if isinstance(flags, str) else flags),
    ] = []
    pin: bool = True
    framework: Literal["google-benchmark", "criterion", "none"] | None = None  # None recognises it
    iterations: int | None = Field(default=None, ge=1, le=1_000_000)
    wall_time: Annotated[WallTime | None, BeforeValidator(_switch)] = None
    variants: dict[VariableName, Annotated[list[VariableValue], Field(min_length=1)]] = {}

    @property
    def variant(self) -> dict[str, str]:
        """Its parameters, once it is expanded."""
        return {name: values[0] for name, values in self.variants.items()}

    @property
    def family(self) -> str:
        """The name that it shares with its other variants."""
        return self.name.replace(_suffix(self.variant), "", 1)

    def expanded(self) -> Iterator[Self]:
        """One benchmark for each combination of its parameters."""
        for values in product(*self.variants.values()):
            variant = dict(zip(self.variants, values, strict=True))
            texts = self.model_dump(include={"run", "setup", "stdin", "cwd"}, exclude_none=True)
            yield self.model_copy(
                update={
                    **{key: _filled(text, variant) for key, text in texts.items()},
                    "name": self.name + _suffix(variant),
                    "env": variant | {name: _filled(value, variant) for name, value in self.env.items()},
                    "variants": {name: [value] for name, value in variant.items()},
                }
            )

    def work(self) -> dict[str, Any]:
        """All that bears on its counts."""
        return self.model_dump(exclude={"name", "limits", "timeout", "wall_time", "variants"})


class Case(Benchmark):
    """One of the benchmarks in a program that uses a framework."""

    case: str = ""

    @classmethod
    def of(cls, program: Benchmark, *, case: str, run: str, framework: str) -> Self:
        own = {
            "name": f"{program.name}/{case}",
            "case": case,
            "run": run,
            "framework": framework,
            "pin": True,
        }
        return cls.model_construct(None, **dict(program) | own)


class Config(Table):
    build: Text | None = None
    build_timeout: Seconds = 3600
    ccache: bool = True
    harness: list[TreePath] = []
    pass_env: list[VariableName] = []
    limits: Limits = {}
    benchmarks: list[Benchmark] = Field(default=[], alias="benchmark")

    @field_validator("benchmarks")
    @classmethod
    def _check_names(cls, benchmarks: list[Benchmark]) -> list[Benchmark]:
        if sum(math.prod(map(len, b.variants.values())) for b in benchmarks) > MOST_BENCHMARKS:
            raise ValueError(f"with their variants there are over {MOST_BENCHMARKS:,}; keep fewer")
        expanded = [variant for benchmark in benchmarks for variant in benchmark.expanded()]
        for variant in expanded:
            _inside_the_tree(variant.cwd)
        for name, count in Counter(variant.name for variant in expanded).items():
            if count > 1:
                raise ValueError(f"{count} benchmarks are named {name!r}; give each its own name")
        return benchmarks

    @classmethod
    def parse(cls, data: bytes, origin: str) -> Self:
        if len(data) > MAX_BYTES:
            raise UsageError(f"{origin} is larger than 1 MiB.", "Check that it is the configuration file.")
        try:
            table = tomllib.loads(data.decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            raise UsageError(f"{origin} is not UTF-8 (byte {error.start}).", "Save it as UTF-8.") from None
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise UsageError(f"{origin} is not valid TOML: {error}.", "Correct it there.") from None
        return cls._checked(table, origin)

    @classmethod
    def _checked(cls, table: dict[str, Any], origin: str) -> Self:
        try:
            return cls.model_validate(table)
        except ValidationError as error:
            faults = [f"{origin}: {_describe(fault['loc'], fault['msg'])}" for fault in error.errors()[:10]]
            raise UsageError("\n".join(faults), "docs/configuration.md lists every key.") from None

    def overridden(
        self, build: str | None, runs: Sequence[str], threshold: float | None, pass_env: Sequence[str]
    ) -> Self:
        table = self.model_dump(by_alias=True, exclude_unset=True)
        table["pass-env"] = [*self.pass_env, *pass_env]
        if build:
            table["build"] = build
        if commands := dict.fromkeys(line.strip() for run in runs for line in run.split("\n")):
            table["benchmark"] = [{"name": c, "run": c} for c in commands if c and not c.startswith("#")]
        if threshold is not None:
            table.setdefault("limits", {}).setdefault("Ir", {})["percent"] = threshold
        return self._checked(table, "the options")

    def having(self, benchmarks: Iterable[Benchmark]) -> Self:
        return self.model_copy(update={"benchmarks": list(benchmarks)})

    def expanded(self) -> Self:
        return self.having(variant for benchmark in self.benchmarks for variant in benchmark.expanded())

    def only(self, name: str | None) -> Self:
        """Those called so, with their variants, and those that may turn out to have it as a case."""
        if name is None:
            return self
        if not (named := [b for b in self.benchmarks if is_under(b.name, name) or is_under(name, b.name)]):
            known = ", ".join(repr(benchmark.name) for benchmark in self.benchmarks)
            raise UsageError(f"There is no benchmark named {name!r}.", f"Use one of {known}.")
        return self.having(named)

    def declaring(self, name: str) -> Benchmark:
        """The benchmark of that name, or the one that it is a case of."""
        return max((b for b in self.benchmarks if is_under(name, b.name)), key=lambda b: len(b.name))

    def limits_for(self, benchmark: Benchmark) -> dict[str, Limit]:
        """The benchmark's limits over the file's over the defaults, key by key."""
        limits = dict(DEFAULT_LIMITS)
        for event, limit in [*self.limits.items(), *benchmark.limits.items()]:
            limits[event] = limits.get(event, limit).model_copy(update=limit.model_dump(exclude_unset=True))
        return limits

    def file_stem(self, benchmark: Benchmark) -> str:
        """Artefact paths allow few characters, and two names may differ only in the others."""
        safe = re.sub(r"[^A-Za-z0-9_]+", "-", benchmark.name)[:40].strip("-")
        return f"{[other.name for other in self.benchmarks].index(benchmark.name) + 1}-{safe}"

    def counterpart(self, other: Benchmark) -> Benchmark | None:
        """This file's version of a benchmark from another revision, even if it was renamed."""
        named = (mine for mine in self.benchmarks if mine.name == other.name)
        renamed = (mine for mine in self.benchmarks if mine.work() == other.work())
        return next(named, None) or next(renamed, None)


def is_under(name: str, group: str | None) -> bool:
    return group is None or f"{name}/".startswith(f"{group}/")


def _describe(location: tuple[int | str, ...], message: str) -> str:
    message = message.removeprefix("Value error, ")
    if location == ("benchmark",) and "valid list" in message:
        message = "write [[benchmark]], with double brackets"
    place = "".join(f" {step + 1}" if isinstance(step, int) else f", {step}" for step in location)
    return f"{place.removeprefix(', ')}: {message}" if place else message
