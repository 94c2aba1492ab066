"""Where the rig's parts are. Run as a program, it prepares those that need the network."""

import os
import shutil
import subprocess
from pathlib import Path

from cgci.action.container import ContainerEngine
from cgci.action.image import DEBIAN, ContainerImage, ensure_image

HERE = Path(__file__).parent
PROJECT = HERE.parents[1]
RIG = Path(os.environ["RIG"])
TOOLS = RIG / "tools/bin"
WHEELS = RIG / "wheels"
ACTION = RIG / "action"  # a copy without .git or .venv, as a runner downloads it

DEFAULT_IMAGE = ContainerImage(ACTION, DEBIAN)
BENCHMARK_IMAGE = ContainerImage(ACTION, DEBIAN, ["libbenchmark-dev"])
CUSTOM_IMAGE = ContainerImage(ACTION, "localhost/custom-base:1", ["jq"])


def copy_action() -> None:
    shutil.rmtree(ACTION, ignore_errors=True)
    for folder in ("src", "scripts", "requirements", "comment", "merge"):
        shutil.copytree(PROJECT / folder, ACTION / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("action.yml", "Dockerfile", ".dockerignore"):
        shutil.copy(PROJECT / file, ACTION)


def build_images() -> None:
    subprocess.run(
        ["podman", "build", "--quiet", "--pull-never", f"--tag={CUSTOM_IMAGE.base}", "--file=-", ACTION],
        input=f"FROM {DEFAULT_IMAGE.base}\nRUN touch /etc/custom-base\n".encode(),
        check=True,
    )
    engine = ContainerEngine.find()
    ensure_image(engine, BENCHMARK_IMAGE)
    # Without their tags the action has to build these itself, which the cached layers allow offline.
    for tag in (ensure_image(engine, CUSTOM_IMAGE), CUSTOM_IMAGE.without_packages().tag):
        subprocess.run(["podman", "untag", tag], check=True)


if __name__ == "__main__":
    copy_action()
    build_images()
