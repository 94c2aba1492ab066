"""A runner that does not have the image. The layers are still in its store, so a build works offline."""

import socket
import subprocess

import pytest
from e2e.registry import serve_images
from e2e.rig import ACTION, BENCHMARK_IMAGE, DEFAULT_IMAGE
from e2e.workflow import QUICK, run_workflow

from cgci.action.container import ContainerEngine
from cgci.action.image import ensure_image


def podman(*args: str) -> str:
    return subprocess.check_output(["podman", *args], text=True).strip()


def forget_images() -> None:
    podman("untag", DEFAULT_IMAGE.tag)
    podman("untag", BENCHMARK_IMAGE.tag)


@pytest.fixture(autouse=True)
def images_put_back():
    ids = {image.tag: podman("images", "--quiet", image.tag) for image in (DEFAULT_IMAGE, BENCHMARK_IMAGE)}
    yield
    for tag, image in ids.items():
        podman("tag", image, tag)


def test_the_released_image_is_pulled_and_packages_go_on_top(example):
    example.open_pull_request()
    inputs = {**QUICK, "packages": "libbenchmark-dev", "build": "test -e /usr/include/benchmark"}

    with serve_images() as registry:
        subprocess.run([ACTION / "scripts/publish-images", registry, DEFAULT_IMAGE.base], check=True)
        forget_images()
        outcome = run_workflow(example, inputs, env={"CGCI_REGISTRY": registry})

    assert outcome.passed
    assert f"Pulled {registry}:{DEFAULT_IMAGE.version}." in outcome.log
    assert "Adding libbenchmark-dev" in outcome.log
    assert "Building the image" not in outcome.log


def test_an_image_that_was_never_released_is_built(capsys):
    forget_images()
    with serve_images() as registry:
        tag = ensure_image(ContainerEngine.find(), DEFAULT_IMAGE, registry)

    assert ContainerEngine.find().has_image(tag)
    assert "manifest unknown" in capsys.readouterr().out


def test_a_silent_registry_is_not_waited_for(capsys):
    forget_images()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        tag = ensure_image(
            ContainerEngine.find(), DEFAULT_IMAGE, f"127.0.0.1:{silent.getsockname()[1]}/owner/cgci"
        )

    assert ContainerEngine.find().has_image(tag)
    assert "does not answer" in capsys.readouterr().out
