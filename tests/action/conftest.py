import os

import pytest
import responses
from action.hosting import API, Hosted, Runner


@pytest.fixture(autouse=True)
def without_user_settings(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)


@pytest.fixture
def origin(tmp_path):
    return Hosted(tmp_path / "server/o/r")


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path)


@pytest.fixture(autouse=True)
def api():
    """As it answers a workflow's token that has only `contents: read`."""
    with responses.RequestsMock(assert_all_requests_are_fired=False) as mock:
        mock.get(f"{API}/user", status=403)
        mock.get(f"{API}/repos/o/r/pulls/7", status=403)
        yield mock
