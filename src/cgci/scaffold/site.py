"""A project within a private copy of the repository, where its build system may write what it likes."""

import asyncio
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from cgci.errors import CgciError
from cgci.measure.logs import tail
from cgci.process.supervised import in_shell, supervise
from cgci.scaffold import naming

_TIMEOUT = 900  # configuring may fetch dependencies


class RefusalError(CgciError):
    """The build system ran, and failed."""


@dataclass(frozen=True)
class Site:
    tree: Path
    folder: PurePosixPath  # the project's, from the tree's root
    files: frozenset[PurePosixPath]  # the repository's own: not generated, vendored or in a submodule
    scratch: Path
    env: Mapping[str, str]  # what a build would see

    @property
    def root(self) -> Path:
        return self.tree / self.folder

    def declares_project(self, file: str) -> bool:
        """A CMake or Meson file with no `project()` is a part of some other project."""
        text = (self.root / file).read_text(encoding="utf-8-sig", errors="replace")
        return bool(re.search(r"(?im)^\s*project\s*\(", text))

    def require(self, tool: str, remedy: str) -> None:
        if not shutil.which(tool, path=self.env.get("PATH")):
            raise CgciError(f"`{tool}` is not on PATH.", remedy)

    def ask(self, command: str | list[str], *, may_fail: bool = False) -> str:
        """The command's stdout. Any server that it starts is stopped."""
        script = command if isinstance(command, str) else shlex.join(command)
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        stdout, stderr = folder / "stdout", folder / "stderr"
        env = {**self.env, "TMPDIR": str(folder)}
        done = asyncio.run(
            supervise(
                in_shell(script), cwd=self.root, env=env, stdout=stdout, stderr=stderr, timeout=_TIMEOUT
            )
        )
        if done.timed_out or (done.status and not may_fail):
            raise RefusalError(
                f"`{script}` {done}.",
                "Install what it lacks, and check that it works in a fresh clone.",
                (tail(stderr) or tail(stdout)).replace(f"{self.tree}/", ""),
            )
        return stdout.read_text(errors="replace")

    def unused(self, name: str) -> str:
        """A name for the build folder that the project does not use for its source."""
        taken = any(file.is_relative_to(self.folder / name) for file in self.files)
        return self.unused(f"{name}-cgci") if taken else name

    def locate(self, path: str | os.PathLike[str]) -> PurePosixPath:
        """From the tree's root, given a path that is absolute or from the project's folder."""
        return PurePosixPath(os.path.relpath(self.root / path, self.tree))

    def own(self, paths: Iterable[str | os.PathLike[str]]) -> list[PurePosixPath]:
        return [path for path in map(self.locate, paths) if path in self.files]

    def command(self, program: str | os.PathLike[str], cwd: str | os.PathLike[str] = ".") -> str:
        """A path that a shell in `cwd` will not look up on PATH."""
        path = os.path.relpath(self.root / program, self.root / cwd)
        return path if "/" in path and not path.startswith("-") else f"./{path}"

    def clues(self, name: str, sources: Iterable[PurePosixPath]) -> list[str]:
        """The names that may mark a program as a benchmark. A tool can have a `bench.c` among its files."""
        paths = [PurePosixPath(os.path.relpath(source, self.folder)) for source in sources]
        folders = [part for path in paths for part in path.parts[:-1]]
        marked = [part for part in folders if naming.is_benchmark_folder(part) or part == "perf"]
        return [name, *marked, *(path.stem for path in paths if len(paths) == 1)]
