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
from typing import Self

from cgci.errors import CgciError
from cgci.process.logs import tail
from cgci.process.supervised import in_shell, supervise

AnyPath = str | os.PathLike[str]

_TIMEOUT_SECONDS = 900  # Configuring may fetch dependencies.
_INCLUDE_LINE = re.compile(r"(?m)^\s*#\s*include.*")
_PATH_LITERAL = re.compile(r'"((?:\.\.?/)*\w[\w./ -]{0,200})"')


class BuildSystemError(CgciError):
    """The build system ran, and failed."""


@dataclass(frozen=True, kw_only=True)
class ProjectCopy:
    """Runs commands in the copy, and turns the paths that they print into ones that hold in any clone.

    A `PurePosixPath` is from the tree's root. An `AnyPath` is absolute, or from the project's folder.
    """

    tree: Path
    folder: PurePosixPath  # The project lies in this folder of the tree.
    files: frozenset[PurePosixPath]  # These leave out what is generated, vendored or in a submodule.
    scratch: Path
    env: Mapping[str, str]  # These are the variables that a build would see.

    @property
    def root(self) -> Path:
        """Return the absolute path of the project's folder."""
        return self.tree / self.folder

    def in_folder(self, folder: AnyPath) -> Self:
        """Return the same copy, with commands starting in `folder`."""
        return replace(self, folder=self.path_in_tree(folder))

    def read(self, file: PurePosixPath) -> str:
        """Return a file's text, whatever bytes it holds."""
        return (self.tree / file).read_text(encoding="utf-8-sig", errors="replace")

    def declares_project(self, build_file: str) -> bool:
        """Return whether a CMake or Meson file calls `project()`. If not, it is a part of another project."""
        return bool(re.search(r"(?im)^\s*project\s*\(", self.read(self.folder / build_file)))

    def require_tool(self, tool: str, remedy: str) -> None:
        """Raise an error unless a build would find `tool` on its PATH."""
        if not shutil.which(tool, path=self.env.get("PATH")):
            raise CgciError(f"`{tool}` is not on PATH.", remedy)

    def run(self, command: str | list[str], *, may_fail: bool = False) -> str:
        """Run a command in the project's folder, stop any server that it starts, and return its stdout."""
        script = command if isinstance(command, str) else shlex.join(command)
        temporary = Path(tempfile.mkdtemp(dir=self.scratch))
        stdout, stderr = temporary / "stdout", temporary / "stderr"
        env = {**self.env, "TMPDIR": str(temporary)}
        process = supervise(
            in_shell(script), cwd=self.root, env=env, stdout=stdout, stderr=stderr, timeout=_TIMEOUT_SECONDS
        )
        outcome = asyncio.run(process)
        if outcome.timed_out or (outcome.status and not may_fail):
            raise BuildSystemError(
                f"`{script}` {outcome}.",
                "Install what it lacks, and check that it works in a fresh clone.",
                (tail(stderr) or tail(stdout)).replace(f"{self.tree}/", ""),
            )
        return stdout.read_text(errors="replace")

    def build_folder_name(self) -> str:
        """Return a name for the build folder that the project does not use for its source."""
        name = "build"
        while any(file.is_relative_to(self.folder / name) for file in self.files):
            name += "-cgci"
        return name

    def path_in_tree(self, path: AnyPath) -> PurePosixPath:
        """Return `path` as seen from the tree's root."""
        return PurePosixPath(os.path.relpath(self.root / path, self.tree))

    def is_repository_file(self, path: AnyPath) -> bool:
        """Return whether `path` is one of the repository's own files."""
        return self.path_in_tree(path) in self.files

    def repository_files(self, paths: Iterable[AnyPath]) -> list[PurePosixPath]:
        """Return those of `paths` that are the repository's own files, as seen from the tree's root."""
        return [path for path in map(self.path_in_tree, paths) if path in self.files]

    def command_line(self, program: AnyPath, args: Iterable[str], cwd: AnyPath) -> str:
        """Return a shell command that starts `program` from `cwd`, and does not mention the copy."""
        path = os.path.relpath(self.root / program, self.root / cwd)
        if "/" not in path or path.startswith("-"):  # A shell would search PATH for it, or see an option.
            path = f"./{path}"
        return shlex.join([path, *(self.with_relative_paths(arg, cwd) for arg in args)])

    def with_relative_paths(self, text: str, cwd: AnyPath) -> str:
        """Return `text` with each path into the copy made relative to `cwd`.

        A path may follow an option, as in `--data=/copy/a`, or be one of a list, as in `/copy/a:/copy/b`.
        """

        def relative(match: re.Match[str]) -> str:
            path = os.path.relpath(match[0], self.root / cwd)
            return f"{path}/" if match[0].endswith("/") else path

        return re.sub(re.escape(str(self.tree)) + r"(/[^:,]*)?", relative, text)

    def guess_cwd(self, program: Path, sources: Sequence[PurePosixPath]) -> Path:
        """Return the folder from which the most of the paths that the program's sources spell out exist.

        The candidates are the project's folder, each source's and the program's. The first wins a tie.
        """
        literals = set()
        for source in sources:
            literals.update(_PATH_LITERAL.findall(_INCLUDE_LINE.sub("", self.read(source))))
        # A bare word is left out, since any word may happen to be a folder's name.
        paths = [literal for literal in literals if "." in literal or "/" in literal]

        def count_existing(folder: Path) -> int:
            # The program's folder may not be there yet, so `..` is resolved by name.
            return sum(Path(os.path.normpath(folder / path)).exists() for path in paths)

        source_folders = [(self.tree / source).parent for source in sources]
        return max([self.root, *source_folders, program.parent], key=count_existing)
