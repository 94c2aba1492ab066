"""Pulling and building are tested in tests/e2e."""

import shutil

import pytest

from cgci.action.image import ACTION_CHECKOUT, ContainerImage, release_registry

HOSTED = {
    "GITHUB_SERVER_URL": "https://github.com",
    "RUNNER_TEMP": "/work/_temp",
    "GITHUB_ACTION_PATH": "/work/_actions/Owner/cgci/v1",
}


@pytest.fixture
def source(tmp_path):
    for folder in ("requirements", "scripts"):
        shutil.copytree(ACTION_CHECKOUT / folder, tmp_path / folder)
    shutil.copy(ACTION_CHECKOUT / "Dockerfile", tmp_path)
    return tmp_path


def test_the_version_follows_the_base_and_packages_but_not_the_source(source):
    version = ContainerImage(source, "debian").version

    assert version == ContainerImage(ACTION_CHECKOUT, "debian").version
    assert version not in (
        ContainerImage(source, "ubuntu").version,
        ContainerImage(source, "debian", ["jq"]).version,
    )


@pytest.mark.parametrize("file", ["Dockerfile", "requirements/runtime.txt", "scripts/packages.Dockerfile"])
def test_the_version_follows_the_recipe(source, file):
    (source / file).write_text("changed")

    assert (
        ContainerImage(source, "debian", ["jq"]).version
        != ContainerImage(ACTION_CHECKOUT, "debian", ["jq"]).version
    )


@pytest.mark.parametrize(
    ("changes", "registry"),
    [
        ({}, "ghcr.io/owner/cgci"),
        ({"GITHUB_ACTION_PATH": "/work/_actions/fork/cgci/release/v1"}, "ghcr.io/fork/cgci"),
        ({"GITHUB_ACTION_PATH": "/work/r/r/./"}, None),
        ({"GITHUB_ACTION_PATH": "/work/r/r/_actions/stranger/cgci/v1"}, None),
        ({"GITHUB_SERVER_URL": "https://github.example"}, None),
        ({"GITHUB_SERVER_URL": "https://github.example", "CGCI_REGISTRY": "a.example/b"}, "a.example/b"),
        ({"CGCI_REGISTRY": ""}, None),
    ],
)
def test_releases_are_looked_for_under_the_actions_own_name(changes, registry):
    assert release_registry(HOSTED | changes) == registry
