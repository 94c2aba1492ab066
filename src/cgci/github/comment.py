"""Keep one comment on a pull request for each job, and edit it in place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Self
from urllib.parse import quote, unquote

from pydantic import BaseModel

from cgci.github.api import MAX_ATTEMPTS, Api, Denied, NotFound, Unavailable
from cgci.github.event import User
from cgci.github.pulls import get_pull_request

_MARKER = re.compile(r"<!-- cgci name=(?P<name>\S*) run=(?P<run>[0-9]{1,20}) head=(?P<head>[0-9a-f]+) -->")


class CommentBody(BaseModel):
    """Holds what is sent to create or edit a comment."""

    body: str = ""


class Comment(CommentBody):
    """Describes a comment, as the API returns it."""

    id: int
    html_url: str = ""
    user: User | None = None
    updated_at: datetime | None = None


@dataclass(frozen=True)
class CommentMarker:
    """Says which job wrote a comment, in which run, about which commit. It is the hidden first line."""

    name: str
    run_id: int
    head: str

    def __str__(self) -> str:
        return f"<!-- cgci name={quote(self.name, safe='')} run={self.run_id} head={self.head} -->"

    @classmethod
    def parse(cls, body: str) -> Self | None:
        """Return the marker at the very start of a comment's text, if there is one."""
        match = _MARKER.match(body)
        if not match:
            return None
        return cls(name=unquote(match["name"]), run_id=int(match["run"]), head=match["head"])


@dataclass(frozen=True)
class StickyComment:
    """Stands for a job's comment on a pull request, whether or not it exists yet."""

    api: Api
    pull_number: int
    marker: CommentMarker

    def write(self, markdown: str) -> Comment | None:
        """Create or edit the comment, and return it. Return None if the one that is there is newer."""
        body = CommentBody(body=f"{self.marker}\n{markdown}")
        login = _token_login(self.api)
        attempt = 0
        while True:
            attempt += 1
            try:
                return self._write_once(body, login)
            except (Unavailable, NotFound):
                # A failed POST may have landed, or the comment was just deleted. Either way, look again.
                if attempt >= MAX_ATTEMPTS:
                    raise
                self.api.back_off(attempt)

    def _write_once(self, body: CommentBody, login: str | None) -> Comment | None:
        for comment, marker in _our_comments(self.api, self.pull_number, login):
            if marker.name == self.marker.name:
                if self._is_superseded_by(marker):
                    return None
                url = f"{self.api.repository_url}/issues/comments/{comment.id}"
                return self.api.call("PATCH", url, Comment, body)
        return self.api.call("POST", _comments_url(self.api, self.pull_number), Comment, body)

    def _is_superseded_by(self, existing: CommentMarker) -> bool:
        """Return whether `existing` is from a later run, or is about another commit while ours is stale."""
        if existing.run_id > self.marker.run_id:
            return True
        if existing.head == self.marker.head:
            return False
        return get_pull_request(self.api, self.pull_number).head.sha != self.marker.head


def jobs_that_commented(api: Api, pull_number: int, *, run_id: int, since: datetime) -> set[str]:
    """Return the names of the jobs whose comment is from the given run.

    A re-run keeps its id, so `since` tells it from the attempt before.
    """
    return {
        marker.name
        for comment, marker in _our_comments(api, pull_number, _token_login(api))
        if marker.run_id == run_id and comment.updated_at and comment.updated_at >= since
    }


def _comments_url(api: Api, pull_number: int) -> str:
    return f"{api.repository_url}/issues/{pull_number}/comments"


def _our_comments(api: Api, pull_number: int, login: str | None) -> Iterator[tuple[Comment, CommentMarker]]:
    """Yield each comment that has a marker and the right author. Anyone can paste the marker."""
    for comment in api.items(_comments_url(api, pull_number), list[Comment]):
        marker = CommentMarker.parse(comment.body)
        if marker and _is_written_by(comment, login):
            yield comment, marker


def _token_login(api: Api) -> str | None:
    """Return the login of the token's user.

    Return None for an app's token, such as the workflow's own, which may not ask who it is.
    """
    try:
        return api.call("GET", f"{api.url}/user", User).login
    except Denied:
        return None


def _is_written_by(comment: Comment, login: str | None) -> bool:
    """Return whether the comment's author is `login`, or is a bot if the login is not known."""
    if comment.user is None:
        return False
    return comment.user.login == login if login else comment.user.type == "Bot"
