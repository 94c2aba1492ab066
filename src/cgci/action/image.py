"""The image that measures: found on the runner, or else pulled from a release, or else built."""

import hashlib
import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self
from urllib.request import urlopen

from cgci.action.container import Engine
from cgci.errors import CgciError
from cgci.process.commands import CommandError, capture

SOURCE = Path(__file__).resolve().parents[3]  # the action always runs from its own checkout
DEBIAN, RUST = "docker.io/library/debian:trixie-slim", "docker.io/library/rust:1"
RELEASED = (DEBIAN, RUST)

_PACKAGES = "scripts/packages.Dockerfile"
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
_SECONDS_TO_ANSWER, _SECONDS_TO_PULL = 3, 180


@dataclass(frozen=True)
class Image:
    source: Path  # the folder of the Dockerfile
    base: str
    packages: Sequence[str] = ()

    @property
    def version(self) -> str:
        """A digest of all that goes into it, so whoever has an image of this version need not build it."""
        recipe = ["Dockerfile", "requirements/runtime.txt", *([_PACKAGES] if self.packages else [])]
        contents = [(self.source / file).read_bytes() for file in recipe]
        facts = (platform.machine(), self.base, sorted(self.packages), contents)
        return f"tools-{hashlib.sha256(repr(facts).encode()).hexdigest()[:32]}"

    @property
    def tag(self) -> str:
        return f"localhost/cgci:{self.version}"

    def without_packages(self) -> Self:
        return replace(self, packages=())


def released_at(env: Mapping[str, str]) -> str | None:
    """The image repository that holds this action's releases, if that can be known."""
    if "CGCI_REGISTRY" in env:
        return env["CGCI_REGISTRY"] or None
    # On another server, the action's owner and name could be a stranger's on ghcr.io.
    if env.get("GITHUB_SERVER_URL") != "https://github.com":
        return None
    # In a composite, github.action_repository can be empty or another action's. The download's path is sure.
    downloads, action = Path(env["RUNNER_TEMP"]).with_name("_actions"), Path(env["GITHUB_ACTION_PATH"])
    if not action.is_relative_to(downloads):  # `uses: ./`
        return None
    return "/".join(["ghcr.io", *action.relative_to(downloads).parts[:2]]).lower()


def provide(engine: Engine, image: Image, registry: str | None = None) -> str:
    """The image's tag, once the engine has it."""
    if engine.has(image.tag):
        return image.tag
    if image.packages:
        tools = provide(engine, image.without_packages(), registry)
        print(f"Adding {' '.join(image.packages)} to the image.", flush=True)
        recipe = image.source / _PACKAGES
        arguments = [f"TOOLS={tools}", f"PACKAGES={' '.join(image.packages)}"]
        _build(engine, image, arguments, f"--file={recipe}", recipe.parent)
    elif not (registry and image.base in RELEASED and _pull(engine, image, registry)):
        print(f"Building the image from {image.base}.", flush=True)
        _build(engine, image, [f"BASE={image.base}"], "--target=tools", image.source)
    return image.tag


def _pull(engine: Engine, image: Image, registry: str) -> bool:
    remote = f"{registry}:{image.version}"
    if _is_silent(registry.partition("/")[0]):
        print(f"Could not pull {remote}: the registry does not answer.", flush=True)
        return False
    try:
        capture(["timeout", "--verbose", str(_SECONDS_TO_PULL), engine.program, "pull", "--quiet", remote])
        capture([engine.program, "tag", remote, image.tag])
    except CgciError as error:
        print(f"Could not pull {remote}: {error.log or error.problem}", flush=True)
        return False
    print(f"Pulled {remote}.", flush=True)
    return True


def _is_silent(host: str) -> bool:
    """Behind a firewall that drops packets, an engine would wait and retry for longer than a build takes."""
    try:
        urlopen(f"https://{host}/v2/", timeout=_SECONDS_TO_ANSWER).close()
    except Exception as error:  # any other failure may not be the engine's, which has its own settings
        return isinstance(getattr(error, "reason", error), TimeoutError)
    return False


def _build(engine: Engine, image: Image, arguments: Sequence[str], *options: str | Path) -> None:
    proxies = (name for name in _PROXIES if name in os.environ)
    given = (f"--build-arg={argument}" for argument in (*arguments, *proxies))
    try:
        capture([engine.program, "build", f"--tag={image.tag}", *given, *options])
    except CommandError as error:
        raise CgciError(
            f"Could not build the image from {image.base}.",
            "`image` must be Debian or Ubuntu with Python 3.11+, and apt must know all `packages`.",
            "\n".join(error.log.splitlines()[-30:]),
        ) from None
