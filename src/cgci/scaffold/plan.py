"""How a project's benchmarks are built and run, as its build system's module proposes it.

Paths are from the repository's root, and the build starts in the project's folder.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath


@dataclass(frozen=True, kw_only=True)
class BenchmarkProgram:
    """Describes one `[[benchmark]]` of the proposed cgci.toml."""

    name: str
    run: str
    cwd: PurePosixPath
    sources: Sequence[PurePosixPath]  # These are compiled straight into it, and may include library code.
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class ProjectPlan:
    """Holds all that goes into cgci.toml and the workflow, and the notes to show beside them."""

    build: str | None
    programs: Sequence[BenchmarkProgram]
    product_sources: frozenset[PurePosixPath]  # These are the sources of every other target.
    action_inputs: Mapping[str, str | bool] = field(default_factory=dict)
    packages: frozenset[str] = frozenset()
    harness: Sequence[str] = ()
    notes: Sequence[str] = ()
