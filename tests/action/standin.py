"""GitHub's API and its artefact storage, as two real HTTP servers on loopback."""

import io
import json
import os
import re
import threading
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from action import openapi

# `make e2e` sets this.
DESCRIPTION = openapi.load(file) if (file := os.environ.get("GITHUB_OPENAPI")) else None
REPOSITORY = "/repos/{owner}/{repo}"
BOT = {"login": "github-actions[bot]", "type": "Bot"}
FORK = {"id": 22, "owner": {"login": "stranger"}}
STARTED, LATER = "2026-01-01T10:00:00Z", "2026-01-01T10:05:00Z"
FIRST_RUN = 40
_PAGE = 2  # entries, so that every list is paged


def zipped(files: dict[str, str | bytes], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def finished_run(head: str, **changes) -> dict:
    """The `workflow_run` of an event's payload."""
    source = {"head_sha": head, "head_branch": "topic", "head_repository": FORK, "pull_requests": []}
    run = {"id": FIRST_RUN, "event": "pull_request", "display_title": "Topic", "run_started_at": STARTED}
    if DESCRIPTION:
        DESCRIPTION.check_event("workflow-run-completed", {"workflow_run": run | source})
    return run | source | changes


@dataclass
class Call:
    method: str
    path: str
    query: dict[str, str]
    authorization: str | None
    body: dict


@dataclass
class StandIn:
    url: str = ""
    storage_url: str = ""
    pulls: list[dict] = field(default_factory=list)
    comments: list[dict] = field(default_factory=list)
    artefacts: list[dict] = field(default_factory=list)
    zips: dict[int, bytes] = field(default_factory=dict)
    forbidden: str | None = None  # the calls that get a 403, as a pattern
    calls: list[Call] = field(default_factory=list)
    downloads: list[Call] = field(default_factory=list)
    faults: list[Exception] = field(default_factory=list)

    def open_pull(self, number: int, head: str, repo: dict = FORK, **fields) -> None:
        sides = {
            "base": {"ref": "main", "sha": "a" * 40},
            "head": {"ref": "topic", "sha": head, "repo": repo},
        }
        pull = {"number": number, "title": "Topic", "merge_commit_sha": None, **sides, **fields}
        # In GitHub's example, these break its own schema.
        self.pulls.append(pull | {"labels": [], "requested_teams": []})

    def upload(self, name: str, data: bytes, **fields) -> None:
        number = len(self.artefacts) + 1
        self.zips[number] = data
        self.artefacts.append(
            {"id": number, "name": name, "size_in_bytes": len(data), "expired": False, **fields}
        )

    def add_comment(self, number: int, body: str, updated_at: str = LATER) -> dict:
        comment = {"id": len(self.comments) + 1, "body": body, "user": BOT, "updated_at": updated_at}
        self.comments.append({**comment, "issue_url": f"{self.url}/issues/{number}"})
        return self.comments[-1]

    def thread(self, number: int) -> list[dict]:
        return [comment for comment in self.comments if comment["issue_url"].endswith(f"/{number}")]

    def answer(self, call: Call) -> tuple[int, dict, bytes]:
        self.calls.append(call)
        routes = {
            ("GET", "/user"): lambda call: (403, {}, {"message": "Resource not accessible by integration"}),
            ("GET", REPOSITORY + "/pulls"): self._list_pulls,
            ("GET", REPOSITORY + "/pulls/{pull_number}"): self._get_pull,
            ("GET", REPOSITORY + "/issues/{issue_number}/comments"): self._list_comments,
            ("POST", REPOSITORY + "/issues/{issue_number}/comments"): self._post,
            ("PATCH", REPOSITORY + "/issues/comments/{comment_id}"): self._edit,
            ("GET", REPOSITORY + "/actions/runs/{run_id}/artifacts"): self._list_artefacts,
            ("GET", REPOSITORY + "/actions/artifacts/{artifact_id}/{archive_format}"): self._redirect,
        }
        if self.forbidden and re.search(self.forbidden, f"{call.method} {call.path}"):
            return 403, {}, b'{"message": "Resource not accessible by integration"}'
        for (method, route), handle in routes.items():
            found = re.fullmatch(re.sub(r"{\w+}", "([^/]+)", route), call.path)
            if found and method == call.method:
                status, headers, body = handle(call, *map(int, found.groups()[2:3]))
                if DESCRIPTION:
                    DESCRIPTION.check_request(method, route, call.query, call.body)
                    body = DESCRIPTION.reply(method, route, status, body)
                return status, headers, b"" if body is None else json.dumps(body).encode()
        raise LookupError(f"no route for {call}")

    def serve_zip(self, call: Call) -> tuple[int, dict, bytes]:
        self.downloads.append(call)
        data = self.zips.get(int(call.path[1:]))
        return (404, {}, b"BlobNotFound") if data is None else (200, {}, data)

    def _paged(self, call: Call, entries: list) -> tuple[int, dict, list]:
        page = int(call.query.get("page", 1))
        link = f'<{self.url}{call.path}?{urlencode(call.query | {"page": page + 1})}>; rel="next"'
        return 200, {"Link": link} if entries[page * _PAGE :] else {}, entries[(page - 1) * _PAGE :][:_PAGE]

    def _list_pulls(self, call):
        def label(head):
            return f"{head['repo']['owner']['login']}:{head['ref']}"

        return self._paged(call, [pull for pull in self.pulls if label(pull["head"]) == call.query["head"]])

    def _get_pull(self, call, number):
        return 200, {}, next(pull for pull in self.pulls if pull["number"] == number)

    def _list_comments(self, call, number):
        return self._paged(call, self.thread(number))

    def _post(self, call, number):
        return 201, {}, self.add_comment(number, call.body["body"])

    def _edit(self, call, comment):
        self.comments[comment - 1] |= {"body": call.body["body"], "updated_at": LATER}
        return 200, {}, self.comments[comment - 1]

    def _list_artefacts(self, call, run):
        listed = self.artefacts[::-1] if run == FIRST_RUN else []
        status, headers, page = self._paged(call, listed)
        return status, headers, {"total_count": len(listed), "artifacts": page}

    def _redirect(self, call, artefact):
        return 302, {"Location": f"{self.storage_url}/{artefact}?sig=signature"}, None


@contextmanager
def serving(github: StandIn) -> Iterator[StandIn]:
    with (
        _server(github.answer, github.faults) as github.url,
        _server(github.serve_zip, github.faults) as github.storage_url,
    ):
        yield github
    assert not github.faults, str(github.faults[0])[:1000]


@contextmanager
def _server(answer: Callable, faults: list[Exception]) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            url = urlsplit(self.path)
            sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
            call = Call(
                self.command, url.path, dict(parse_qsl(url.query)), self.headers["Authorization"], sent
            )
            try:
                status, headers, body = answer(call)
            except Exception as fault:  # it must fail the test, and not only this thread
                faults.append(fault)
                status, headers, body = 400, {}, b""
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = do_PATCH = respond

        def log_message(self, *_):
            """The calls are recorded instead."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
