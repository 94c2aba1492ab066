"""The container that keeps the project's code away from the runner."""

import os
import secrets
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from cgci.errors import CgciError
from cgci.process.commands import CommandError, capture
from cgci.process.relay import relay


@dataclass(frozen=True)
class Engine:
    program: str

    @classmethod
    def find(cls) -> Self:
        names = [chosen] if (chosen := os.environ.get("CGCI_ENGINE")) else ["docker", "podman"]
        if program := next(filter(None, map(shutil.which, names)), None):
            return cls(program)
        raise CgciError(
            f"Found no container engine on the runner (looked for {' and '.join(names)}).",
            "Install one, or set `container: false`.",
        )

    def has(self, tag: str) -> bool:
        with suppress(CommandError):
            capture([self.program, "image", "inspect", tag])
            return True
        return False

    def run(
        self,
        tag: str,
        args: Sequence[str],
        source: Path,
        *,
        mounts: Mapping[Path, Path],
        cwd: Path,
        variables: Sequence[str],
    ) -> int:
        """Run the cgci in `source`. Passing a variable by name keeps its value out of the process list."""
        name = f"cgci-{secrets.token_hex(8)}"
        options = [
            *(f"--name={name}", "--pull=never", "--stop-timeout=0", f"--workdir={cwd}"),
            *("--cap-drop=ALL", "--security-opt=no-new-privileges", *self._identity()),
            f"--volume={source}/src:/opt/cgci/src:ro,z",
            *(f"--volume={outside}:{inside}:z" for outside, inside in mounts.items()),
            *(f"--env={variable}" for variable in variables),
        ]
        try:
            return relay([self.program, "run", *options, tag, *args])
        finally:
            with suppress(CommandError):  # it may never have started
                capture([self.program, "rm", "--force", "--volumes", name])

    def _identity(self) -> list[str]:
        """Run as the runner's user, so that it owns what the container writes."""
        user = f"--user={os.getuid()}:{os.getgid()}"
        if "podman" in capture([self.program, "--version"]):  # it is often installed as `docker`
            return [user, "--userns=keep-id"] if os.getuid() else [user]
        rootless = "rootless" in capture([self.program, "info", "--format={{.SecurityOptions}}"])
        return ["--user=0:0" if rootless else user]  # there, root stands for the runner's user
