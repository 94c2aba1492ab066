import time

import pytest
import requests
import responses

from cgci.github.api import Api, ApiError, Denied, Unavailable

ROOT = "https://ghe.example/api/v3"
THINGS = f"{ROOT}/repos/o/r/things"


@pytest.fixture
def server():
    with responses.RequestsMock() as mock:
        yield mock


@pytest.fixture
def waits():
    return []


@pytest.fixture
def api(waits):
    return Api(ROOT, "o/r", "secret", sleep=waits.append)


def test_pages_follow_the_link_header(api, server):
    server.get(THINGS, json=[1, 2], headers={"Link": f'<{ROOT}/cursor/a>; rel="next"'})
    server.get(f"{ROOT}/cursor/a", json=[3])

    assert list(api.items(f"{api.repository_url}/things", list[int])) == [1, 2, 3]
    assert {call.request.headers["Authorization"] for call in server.calls} == {"Bearer secret"}


@pytest.mark.parametrize(
    "reply",
    [
        {"status": 302, "headers": {"Location": "https://other.example/"}},
        {"json": [], "headers": {"Link": '<https://other.example/>; rel="next"'}},
    ],
)
def test_the_token_does_not_follow_to_another_host(api, server, reply):
    server.get(THINGS, **reply)
    server.get("https://other.example/", json=[1])

    assert list(api.items(THINGS, list[int])) == [1]
    assert "Authorization" not in server.calls[1].request.headers


@pytest.mark.parametrize(
    ("reply", "wait"),
    [
        ({"status": 502}, 2),
        ({"body": requests.ConnectionError()}, 2),
        ({"status": 403, "headers": {"Retry-After": "7"}}, 7),
        ({"status": 403, "json": {"message": "You have exceeded a secondary rate limit"}}, 60),
        ({"status": 429}, 60),
    ],
)
def test_a_passing_failure_is_waited_out(api, server, waits, reply, wait):
    server.get(THINGS, **reply)
    server.get(THINGS, json=1)

    assert api.call("GET", THINGS, int) == 1
    assert waits == [wait]


def exhausted(seconds):
    return {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + seconds)}


def test_a_quota_that_is_about_to_reset_is_waited_for(api, server, waits):
    server.post(THINGS, status=403, headers=exhausted(30))
    server.post(THINGS, json=1)

    assert api.call("POST", THINGS, int) == 1
    assert waits == [pytest.approx(30, abs=5)]


def test_a_quota_that_resets_much_later_is_not_mistaken_for_a_permission(api, server, waits):
    server.get(THINGS, status=403, headers=exhausted(3000))

    with pytest.raises(ApiError, match="rate limit") as raised:
        api.call("GET", THINGS, int)
    assert not isinstance(raised.value, Denied)
    assert waits == []


@pytest.mark.parametrize(("method", "calls"), [("GET", 4), ("PATCH", 4), ("POST", 1)])
def test_only_what_is_safe_to_repeat_is_repeated(api, server, method, calls):
    server.add(method, THINGS, status=500)

    with pytest.raises(Unavailable, match="answered 500"):
        api.call(method, THINGS, int)
    assert len(server.calls) == calls


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        ({"status": 401}, "`token`"),
        ({"status": 403}, "`permissions`"),
        ({"body": "<html>"}, "GITHUB_API_URL"),
    ],
)
def test_a_refusal_names_its_remedy(api, server, reply, remedy):
    server.get(THINGS, **reply)

    with pytest.raises(ApiError, match=remedy):
        api.call("GET", THINGS, int)
