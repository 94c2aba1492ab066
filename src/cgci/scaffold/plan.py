"""What a build system proposes. Paths are from the repository's root, and commands start in `folder`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath


@dataclass(frozen=True)
class Program:
    name: str
    run: str
    cwd: PurePosixPath
    sources: Sequence[PurePosixPath]  # all that is compiled straight into it, which may include library code
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Plan:
    build: str | None
    programs: Sequence[Program]
    product: frozenset[PurePosixPath]  # the sources of every other target
    inputs: Mapping[str, str | bool] = field(default_factory=dict)  # the action's
    packages: frozenset[str] = frozenset()
    harness: Sequence[str] = ()
    notes: Sequence[str] = ()
