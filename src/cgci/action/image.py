"""Get the container image that measures: from the runner, or else from a release, or else by building it."""

import hashlib
import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self
from urllib.request import urlopen

from cgci.action.container import ContainerEngine
from cgci.errors import CgciError
from cgci.process.commands import CommandError, capture

ACTION_CHECKOUT = Path(__file__).resolve().parents[3]  # The action always runs from its own checkout.
DEBIAN = "docker.io/library/debian:trixie-slim"
RUST = "docker.io/library/rust:1"
RELEASED_BASES = (DEBIAN, RUST)  # Each release publishes an image that is built from each of these.

_PACKAGES_DOCKERFILE = "scripts/packages.Dockerfile"
_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
_SECONDS_TO_ANSWER = 3
_SECONDS_TO_PULL = 180
_VERSION_DIGEST_LENGTH = 32
_FAILED_BUILD_LOG_LINES = 30


@dataclass(frozen=True)
class ContainerImage:
    """Describes an image: a base image, cgci's tools on top of it, and then any further apt packages."""

    checkout: Path  # This is the folder of the Dockerfile.
    base: str
    packages: Sequence[str] = ()

    @property
    def version(self) -> str:
        """Return a digest of all that goes into the image, so that whoever has it need not build it."""
        recipe = ["Dockerfile", "requirements/runtime.txt"]
        if self.packages:
            recipe.append(_PACKAGES_DOCKERFILE)
        contents = [(self.checkout / file).read_bytes() for file in recipe]
        facts = (platform.machine(), self.base, sorted(self.packages), contents)
        digest = hashlib.sha256(repr(facts).encode()).hexdigest()
        return f"tools-{digest[:_VERSION_DIGEST_LENGTH]}"

    @property
    def tag(self) -> str:
        """Return the image's name in the engine's local store."""
        return f"localhost/cgci:{self.version}"

    def without_packages(self) -> Self:
        """Return the image that the packages are added to."""
        return replace(self, packages=())


def release_registry(env: Mapping[str, str]) -> str | None:
    """Return the image repository that holds this action's releases, if that can be known."""
    if "CGCI_REGISTRY" in env:
        return env["CGCI_REGISTRY"] or None
    # On another server, the action's owner and name could be a stranger's on ghcr.io.
    if env.get("GITHUB_SERVER_URL") != "https://github.com":
        return None
    # In a composite, github.action_repository can be empty or another action's. The download's path is sure.
    downloads = Path(env["RUNNER_TEMP"]).with_name("_actions")
    action = Path(env["GITHUB_ACTION_PATH"])
    if not action.is_relative_to(downloads):  # The workflow says `uses: ./`.
        return None
    owner_and_name = action.relative_to(downloads).parts[:2]
    return "/".join(["ghcr.io", *owner_and_name]).lower()


def ensure_image(engine: ContainerEngine, image: ContainerImage, registry: str | None = None) -> str:
    """Pull or build the image unless the engine has it, and return its tag."""
    if engine.has_image(image.tag):
        return image.tag
    if image.packages:
        tools_tag = ensure_image(engine, image.without_packages(), registry)
        packages = " ".join(image.packages)
        print(f"Adding {packages} to the image.", flush=True)
        dockerfile = image.checkout / _PACKAGES_DOCKERFILE
        build_args = [f"TOOLS={tools_tag}", f"PACKAGES={packages}"]
        _build(engine, image, build_args, option=f"--file={dockerfile}", context=dockerfile.parent)
        return image.tag
    if registry and image.base in RELEASED_BASES and _try_pull(engine, image, registry):
        return image.tag
    print(f"Building the image from {image.base}.", flush=True)
    _build(engine, image, [f"BASE={image.base}"], option="--target=tools", context=image.checkout)
    return image.tag


def _try_pull(engine: ContainerEngine, image: ContainerImage, registry: str) -> bool:
    """Pull the released image and give it its local tag. Return whether that worked."""
    remote = f"{registry}:{image.version}"
    host = registry.partition("/")[0]
    if _times_out(host):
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


def _times_out(host: str) -> bool:
    """Return whether a registry gives no answer at all.

    Behind a firewall that drops packets, an engine would wait and retry for longer than a build takes.
    """
    try:
        urlopen(f"https://{host}/v2/", timeout=_SECONDS_TO_ANSWER).close()
    except Exception as error:  # Any other failure may not affect the engine, which has its own settings.
        return isinstance(getattr(error, "reason", error), TimeoutError)
    return False


def _build(
    engine: ContainerEngine, image: ContainerImage, build_args: Sequence[str], *, option: str, context: Path
) -> None:
    """Build the image with the runner's proxy settings. `option` chooses the Dockerfile or its stage."""
    proxies = [name for name in _PROXY_VARIABLES if name in os.environ]
    flags = [f"--build-arg={argument}" for argument in (*build_args, *proxies)]
    try:
        capture([engine.program, "build", f"--tag={image.tag}", *flags, option, context])
    except CommandError as error:
        raise CgciError(
            f"Could not build the image from {image.base}.",
            "`image` must be Debian or Ubuntu with Python 3.11+, and apt must know all `packages`.",
            "\n".join(error.log.splitlines()[-_FAILED_BUILD_LOG_LINES:]),
        ) from None
