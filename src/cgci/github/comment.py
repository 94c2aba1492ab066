"""One comment on a pull request, edited in place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from typing import Self
from urllib.parse import quote, unquote

from pydantic import BaseModel

from cgci.github.api import ATTEMPTS, Api, Denied, NotFound, Unavailable
from cgci.github.event import PullRequest, User


class Draft(BaseModel):
    body: str = ""


class Comment(Draft):
    id: int
    html_url: str = ""
    user: User | None = None
    updated_at: datetime | None = None


@dataclass(frozen=True)
class Marker:
    """The hidden first line of a comment: which job wrote it, in which run, about which commit."""

    name: str
    run: int
    head: str

    def __str__(self) -> str:
        return f"<!-- cgci name={quote(self.name, safe='')} run={self.run} head={self.head} -->"

    @classmethod
    def starting(cls, body: str) -> Self | None:
        found = re.match(r"<!-- cgci name=(\S*) run=([0-9]{1,20}) head=([0-9a-f]+) -->", body)
        return cls(unquote(found[1]), int(found[2]), found[3]) if found else None


@dataclass(frozen=True)
class StickyComment:
    api: Api
    number: int
    marker: Marker

    def write(self, markdown: str) -> Comment | None:
        """Create or edit the comment. None if the one that is there is newer."""
        draft = Draft(body=f"{self.marker}\n{markdown}")
        login = _login(self.api)
        attempts = count(1)
        while True:
            try:
                return self._write_once(draft, login)
            except (Unavailable, NotFound):
                # A failed POST may have landed, or the comment was just deleted. Either way, look again.
                if (attempt := next(attempts)) >= ATTEMPTS:
                    raise
                self.api.back_off(attempt)

    def _write_once(self, draft: Draft, login: str | None) -> Comment | None:
        for comment, marker in _marked(self.api, self.number, login):
            if marker.name == self.marker.name:
                if self._is_superseded_by(marker):
                    return None
                return self.api.call(
                    "PATCH", f"{self.api.repository}/issues/comments/{comment.id}", Comment, draft
                )
        return self.api.call("POST", _thread(self.api, self.number), Comment, draft)

    def _is_superseded_by(self, other: Marker) -> bool:
        if other.run > self.marker.run:
            return True
        if other.head == self.marker.head:
            return False
        pull = self.api.call("GET", f"{self.api.repository}/pulls/{self.number}", PullRequest)
        return pull.head.sha != self.marker.head


def written_by(api: Api, number: int, run: int, since: datetime) -> set[str]:
    """The jobs whose comment is from this run. `since` tells a re-run from the attempt before."""
    return {
        marker.name
        for comment, marker in _marked(api, number, _login(api))
        if marker.run == run and comment.updated_at and comment.updated_at >= since
    }


def _thread(api: Api, number: int) -> str:
    return f"{api.repository}/issues/{number}/comments"


def _marked(api: Api, number: int, login: str | None) -> Iterator[tuple[Comment, Marker]]:
    for comment in api.items(_thread(api, number), list[Comment]):
        if (marker := Marker.starting(comment.body)) and _is_ours(comment, login):
            yield comment, marker


def _login(api: Api) -> str | None:
    """None for an app's token, such as the workflow's own, which may not ask who it is."""
    try:
        return api.call("GET", f"{api.url}/user", User).login
    except Denied:
        return None


def _is_ours(comment: Comment, login: str | None) -> bool:
    """Anyone can paste the marker."""
    if comment.user is None:
        return False
    return comment.user.login == login if login else comment.user.type == "Bot"
