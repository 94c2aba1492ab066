"""A project within a private copy of the repository, where its build system may write what it likes."""

import asyncio
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from cgci.errors import CgciError
from cgci.process.logs import tail
from cgci.process.supervised import in_shell, supervise
from cgci.scaffold import naming

_TIMEOUT = 900  # configuring may fetch dependencies
_INCLUDE = re.compile(r"(?m)^\s*#\s*include.*")
_PATH_LITERAL = re.compile(r'"((?:\.\.?/)*\w[\w./ -]{0,200})"')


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

    def within(self, folder: Path) -> "Site":
        return replace(self, folder=self.locate(folder))

    def read(self, file: PurePosixPath) -> str:
        return (self.tree / file).read_text(encoding="utf-8-sig", errors="replace")

    def declares_project(self, file: str) -> bool:
        """A CMake or Meson file with no `project()` is a part of some other project."""
        return bool(re.search(r"(?im)^\s*project\s*\(", self.read(self.folder / file)))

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

    def portable(self, word: str, cwd: str | os.PathLike[str]) -> str:
        """Without the copy's path, which may follow an option or be one of a list."""
        paths = re.escape(str(self.tree)) + r"(/[^:,]*)?"
        return re.sub(paths, lambda path: self._relative(path[0], cwd), word)

    def _relative(self, path: str, cwd: str | os.PathLike[str]) -> str:
        return os.path.relpath(path, self.root / cwd) + ("/" if path.endswith("/") else "")

    def starting_folder(self, program: Path, sources: Sequence[PurePosixPath]) -> Path:
        """Where the most of the paths that its sources spell out lead somewhere."""
        texts = (_INCLUDE.sub("", self.read(source)) for source in sources)
        words = {word for text in texts for word in _PATH_LITERAL.findall(text)}
        paths = [word for word in words if re.search("[./]", word)]  # any word may be a folder's name
        folders = [self.root, *((self.tree / source).parent for source in sources), program.parent]
        # The program's folder may not be there yet, so `..` is resolved by name.
        return max(folders, key=lambda f: sum(Path(os.path.normpath(f / path)).exists() for path in paths))

    def clues(self, name: str, sources: Sequence[PurePosixPath]) -> list[str]:
        """The names that may mark a program as a benchmark. A tool can have a `bench.c` among its files."""
        folders = [part for source in sources for part in source.parts[:-1]]
        marked = [part for part in folders if naming.is_benchmark_folder(part) or part == "perf"]
        return [name, *marked, *(source.stem for source in sources if len(sources) == 1)]
