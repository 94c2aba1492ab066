"""The image that measures, and the container that keeps the project's code away from the runner."""

import hashlib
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

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")


@dataclass(frozen=True)
class Image:
    source: Path  # the folder of the Dockerfile
    base: str
    packages: Sequence[str] = ()

    @property
    def tag(self) -> str:
        """Named for all that goes into it, so a runner that has it need not build it."""
        files = [self.source / "Dockerfile", self.source / "requirements/runtime.txt"]
        files += (file for file in sorted(self.source.glob("src/**/*")) if "__pycache__" not in file.parts)
        digest = hashlib.sha256(repr((self.base, sorted(self.packages))).encode())
        for file in filter(Path.is_file, files):
            digest.update(repr((str(file.relative_to(self.source)), file.read_bytes())).encode())
        return f"localhost/cgci:{digest.hexdigest()[:20]}"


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

    def provide(self, image: Image) -> str:
        """The image's tag, after building it if need be."""
        tag = image.tag
        with suppress(CommandError):
            capture([self.program, "image", "inspect", tag])
            return tag
        print(f"Building the image from {image.base}.", flush=True)
        arguments = [f"BASE={image.base}", f"PACKAGES={' '.join(image.packages)}"]
        arguments += (name for name in _PROXIES if name in os.environ)
        options = [f"--build-arg={argument}" for argument in arguments]
        try:
            capture([self.program, "build", f"--tag={tag}", *options, image.source])
        except CommandError as error:
            raise CgciError(
                f"Could not build the image from {image.base}.",
                "`image` must be Debian or Ubuntu with Python 3.11+, and apt must know all `packages`.",
                "\n".join(error.log.splitlines()[-30:]),
            ) from None
        return tag

    def run(
        self, tag: str, args: Sequence[str], mounts: Mapping[Path, Path], cwd: Path, variables: Sequence[str]
    ) -> int:
        """`variables` are passed by name, which keeps their values out of the process list."""
        name = f"cgci-{secrets.token_hex(8)}"
        options = [
            *(f"--name={name}", "--pull=never", "--stop-timeout=0", f"--workdir={cwd}"),
            *("--cap-drop=ALL", "--security-opt=no-new-privileges", *self._identity()),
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
