import json

import pytest
import responses

from cgci.github.api import Api
from cgci.github.comment import CommentMarker, StickyComment

ROOT = "https://api.github.example"
THREAD = f"{ROOT}/repos/o/r/issues/7/comments"
EDIT = f"{ROOT}/repos/o/r/issues/comments/1"
OURS, OTHER = "a" * 40, "b" * 40
BOT = {"login": "github-actions[bot]", "type": "Bot"}
PERSON = {"login": "person", "type": "User"}
MARKER = CommentMarker("g++ -->", 10, OURS)


@pytest.fixture
def server():
    with responses.RequestsMock(assert_all_requests_are_fired=False) as mock:
        mock.get(f"{ROOT}/user", status=403)
        mock.post(THREAD, status=201, json={"id": 2})
        mock.patch(EDIT, json={"id": 1})
        yield mock


def comment(marker=MARKER, user=BOT):
    return {"id": 1, "body": f"{marker}\nold", "user": user}


def write():
    return StickyComment(Api(ROOT, "o/r", "secret", sleep=lambda _: None), 7, MARKER).write("new")


def writes(server):
    return [call.request.method for call in server.calls if call.request.method != "GET"]


def test_the_first_comment_starts_with_a_marker_that_reads_back(server):
    server.get(THREAD, json=[])

    assert write().id == 2
    body = json.loads(server.calls[-1].request.body)["body"]
    assert CommentMarker.parse(body) == MARKER
    assert body.partition("-->")[2] == "\nnew"


def test_a_comment_on_a_later_page_is_edited(server):
    server.get(THREAD, json=[{"id": 9, "user": None}], headers={"Link": f'<{ROOT}/more>; rel="next"'})
    server.get(f"{ROOT}/more", json=[comment()])

    write()
    assert writes(server) == ["PATCH"]


@pytest.mark.parametrize(
    "lookalike",
    [
        comment(user=PERSON),
        comment(user=None),
        comment(f"> {MARKER}"),
        comment(CommentMarker("clang", 10, OURS)),
    ],
)
def test_a_comment_that_is_not_this_jobs_is_left_alone(server, lookalike):
    server.get(THREAD, json=[lookalike])

    write()
    assert writes(server) == ["POST"]


@pytest.mark.parametrize(("author", "method"), [(PERSON, "PATCH"), (BOT, "POST")])
def test_a_personal_token_edits_only_its_owners_comment(server, author, method):
    server.replace("GET", f"{ROOT}/user", json=PERSON)
    server.get(THREAD, json=[comment(user=author)])

    write()
    assert writes(server) == [method]


@pytest.mark.parametrize(
    ("run", "about", "current", "written"),
    [(11, OURS, OURS, False), (9, OTHER, OTHER, False), (9, OTHER, OURS, True), (9, OURS, OTHER, True)],
)
def test_an_older_run_never_overwrites_a_newer_comment(server, run, about, current, written):
    server.get(THREAD, json=[comment(CommentMarker(MARKER.name, run, about))])
    branch = {"ref": "topic", "sha": current}
    server.get(f"{ROOT}/repos/o/r/pulls/7", json={"number": 7, "base": branch, "head": branch})

    assert (write() is not None) == written
    assert writes(server) == ["PATCH"] * written


def test_a_post_that_landed_despite_an_error_is_not_duplicated(server):
    server.get(THREAD, json=[])
    server.replace("POST", THREAD, status=502)
    server.get(THREAD, json=[comment()])

    assert write().id == 1
    assert writes(server) == ["POST", "PATCH"]


def test_a_comment_deleted_meanwhile_is_created_again(server):
    server.get(THREAD, json=[comment()])
    server.replace("PATCH", EDIT, status=404)
    server.get(THREAD, json=[])

    assert write().id == 2
