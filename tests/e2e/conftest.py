import re
from pathlib import Path

import pytest
from e2e.forge import Project, serve

from cgci.example import create_repository


def pytest_addoption(parser):
    parser.addoption("--screenshot", type=Path, help="save a picture of the example's comment here")


@pytest.fixture(scope="session")
def forge():
    with serve() as forge:
        yield forge


@pytest.fixture
def example(forge, tmp_path, request):
    """The bundled example, whose last commit has a regression and an improvement."""
    clone = tmp_path / re.sub(r"\W", "-", request.node.name)[:60]
    create_repository(clone)
    return Project(forge, clone)
