"""A `[[benchmark]]` table, and the variants and cases that it comes to."""

import re
import shlex
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
)

from cgci.config.limits import Limits
from cgci.config.values import (
    Seconds,
    Table,
    Text,
    TreePath,
    VariableName,
    VariableValue,
)

# cgci sets these itself, and could not find or read the profiles under other values.
_RESERVED_FLAGS = (
    *("--tool", "--log-", "--xml", "--quiet", "-q", "--trace-children=", "--child-silent-after-fork"),
    *("--callgrind-out-file", "--cachegrind-out-file", "--combine-dumps", "--cache-sim", "--branch-sim"),
    *("--compress-mangled", "--mangle-names", "--time-stamp"),
)


def _usable_flag(flag: str) -> str:
    if not flag.startswith("-"):
        raise ValueError(f"{flag!r} is not a flag; write each as --name=value")
    if flag.startswith(_RESERVED_FLAGS):
        raise ValueError(f"cgci sets {flag!r} itself; remove it")
    return flag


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


def is_under(name: str, group: str | None) -> bool:
    return group is None or f"{name}/".startswith(f"{group}/")
