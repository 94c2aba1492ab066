"""A `[[benchmark]]` table, and the variants and cases that it expands to."""

import re
import shlex
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field

from cgci.config.limits import LimitsTable
from cgci.config.values import ConfigTable, Seconds, Text, TreePath, VariableName, VariableValue

# cgci sets these itself, and could not find or read the profiles under other values.
_RESERVED_FLAGS = (
    *("--tool", "--log-", "--xml", "--quiet", "-q", "--trace-children=", "--child-silent-after-fork"),
    *("--callgrind-out-file", "--cachegrind-out-file", "--combine-dumps", "--cache-sim", "--branch-sim"),
    *("--compress-mangled", "--mangle-names", "--time-stamp"),
)


def _check_valgrind_flag(flag: str) -> str:
    if not flag.startswith("-"):
        raise ValueError(f"{flag!r} is not a flag; write each as --name=value")
    if flag.startswith(_RESERVED_FLAGS):
        raise ValueError(f"cgci sets {flag!r} itself; remove it")
    return flag


class WallTime(ConfigTable):
    """The `wall-time` table, which says how a benchmark is timed natively."""

    runs: int = Field(default=10, ge=3, le=1000)  # For each side.
    warm_up: int = Field(default=1, ge=0, le=1000)
    limit: float | None = Field(default=None, ge=0, allow_inf_nan=False)  # In percent.
    cpus: list[Annotated[int, Field(ge=0, lt=4096)]] = []


def _table_or_none(given: Any) -> Any:
    """Return an empty table for `true`, and None for `false`."""
    if isinstance(given, bool):
        return {} if given else None
    return given


def _name_suffix(variant: Mapping[str, str]) -> str:
    return "".join(f"/{name}={value}" for name, value in variant.items())


def _with_parameters(text: str, variant: Mapping[str, str]) -> str:
    """Return the text with each `{parameter}` replaced. `${name}` and other braces are left alone."""
    return re.sub(r"(?<!\$)\{(\w+)\}", lambda match: variant.get(match[1], match[0]), text)


class Benchmark(ConfigTable):
    """A command to measure, and how to run it."""

    name: Text
    run: Text
    timeout: Seconds = 600
    cwd: TreePath = "."
    env: dict[VariableName, VariableValue] = {}
    stdin: Text | None = None
    setup: Text | None = None
    exit_code: int = Field(default=0, ge=0, le=255)
    limits: LimitsTable = {}
    function: Text | None = None
    valgrind_args: Annotated[
        list[Annotated[Text, AfterValidator(_check_valgrind_flag)]],
        BeforeValidator(lambda flags: shlex.split(flags) if isinstance(flags, str) else flags),
    ] = []
    pin: bool = True
    framework: Literal["google-benchmark", "criterion", "none"] | None = None  # None: recognise it.
    iterations: int | None = Field(default=None, ge=1, le=1_000_000)
    wall_time: Annotated[WallTime | None, BeforeValidator(_table_or_none)] = None
    variants: dict[VariableName, Annotated[list[VariableValue], Field(min_length=1)]] = {}

    @property
    def checks_time(self) -> bool:
        """Return whether it gets the default check against real time.

        Any `wall-time`, even `false`, ends that.
        """
        return self.wall_time is None and "wall_time" not in self.model_fields_set

    @property
    def variant(self) -> dict[str, str]:
        """Return the value of each parameter, for a benchmark that has been expanded."""
        return {name: values[0] for name, values in self.variants.items()}

    @property
    def family(self) -> str:
        """Return the name that it shares with its other variants."""
        return self.name.replace(_name_suffix(self.variant), "", 1)

    def expanded(self) -> Iterator[Self]:
        """Yield one benchmark for each combination of its parameters."""
        for values in product(*self.variants.values()):
            variant = dict(zip(self.variants, values, strict=True))
            texts = self.model_dump(include={"run", "setup", "stdin", "cwd"}, exclude_none=True)
            yield self.model_copy(
                update={
                    **{key: _with_parameters(text, variant) for key, text in texts.items()},
                    "name": self.name + _name_suffix(variant),
                    "env": variant
                    | {name: _with_parameters(value, variant) for name, value in self.env.items()},
                    "variants": {name: [value] for name, value in variant.items()},
                }
            )

    def work(self) -> dict[str, Any]:
        """Return the settings that can change its counts."""
        return self.model_dump(exclude={"name", "limits", "timeout", "wall_time", "variants"})


class Case(Benchmark):
    """One of the benchmarks in a program that uses a framework."""

    case: str = ""

    @classmethod
    def of(cls, program: Benchmark, *, case: str, run: str, framework: str) -> Self:
        """Return a case that inherits the other settings of its program."""
        overrides = {
            "name": f"{program.name}/{case}",
            "case": case,
            "run": run,
            "framework": framework,
            "pin": True,
        }
        return cls.model_construct(program.model_fields_set | set(overrides), **dict(program) | overrides)


def is_under(name: str, group: str | None) -> bool:
    """Return whether `name` is the group itself, or a variant or case of it. None stands for all."""
    return group is None or f"{name}/".startswith(f"{group}/")
