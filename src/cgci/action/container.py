"""Run cgci in a container, which keeps the project's code away from the runner."""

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
class ContainerEngine:
    """Drives docker or podman."""

    program: str

    @classmethod
    def find(cls) -> Self:
        """Return the engine that CGCI_ENGINE names, or else the first of docker and podman on PATH."""
        chosen = os.environ.get("CGCI_ENGINE")
        names = [chosen] if chosen else ["docker", "podman"]
        for name in names:
            if program := shutil.which(name):
                return cls(program)
        raise CgciError(
            f"Found no container engine on the runner (looked for {' and '.join(names)}).",
            "Install one, or set `container: false`.",
        )

    def has_image(self, tag: str) -> bool:
        """Return whether the engine's local store holds an image with this tag."""
        try:
            capture([self.program, "image", "inspect", tag])
        except CommandError:
            return False
        return True

    def run(
        self,
        tag: str,
        args: Sequence[str],
        checkout: Path,
        *,
        mounts: Mapping[Path, Path],
        cwd: Path,
        variables: Sequence[str],
    ) -> int:
        """Run the cgci of `checkout` in a new container, remove the container, and return the exit status.

        Each of `variables` is NAME=VALUE or just NAME, which keeps the value out of the process list.
        """
        name = f"cgci-{secrets.token_hex(8)}"
        options = [
            f"--name={name}",
            "--pull=never",
            "--stop-timeout=0",
            f"--workdir={cwd}",
            "--cap-drop=ALL",
            "--security-opt=no-new-privileges",
            *self._user_options(),
            f"--volume={checkout}/src:/opt/cgci/src:ro,z",
            *(f"--volume={outside}:{inside}:z" for outside, inside in mounts.items()),
            *(f"--env={variable}" for variable in variables),
        ]
        try:
            return relay([self.program, "run", *options, tag, *args])
        finally:
            with suppress(CommandError):  # The container may never have started.
                capture([self.program, "rm", "--force", "--volumes", name])

    def _user_options(self) -> list[str]:
        """Return the options to run as the runner's user, so that it owns what the container writes."""
        user = f"--user={os.getuid()}:{os.getgid()}"
        if "podman" in capture([self.program, "--version"]):  # It is often installed as `docker`.
            is_root = os.getuid() == 0
            return [user] if is_root else [user, "--userns=keep-id"]
        if "rootless" in capture([self.program, "info", "--format={{.SecurityOptions}}"]):
            return ["--user=0:0"]  # In rootless docker, root stands for the runner's user.
        return [user]
