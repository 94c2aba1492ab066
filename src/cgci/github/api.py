"""A REST client for one repository, with paging, rate limits and retries."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, count
from typing import TypeVar
from urllib.parse import urlencode, urlsplit

import requests
from pydantic import BaseModel, TypeAdapter, ValidationError

from cgci import __version__
from cgci.errors import CgciError

ATTEMPTS = 4
_LONGEST_WAIT = 180  # seconds; an exhausted hourly quota is not worth a runner's time
_TRY_AGAIN = "Check that the runner can reach the server, and re-run the job."

Reply = TypeVar("Reply")


class ApiError(CgciError):
    """A call to the API did not succeed."""


class Denied(ApiError):
    """The token may not do this."""


class NotFound(Denied):
    """It is gone, or hidden from this token: GitHub answers both alike."""


class Unavailable(ApiError):
    """The server failed or did not answer, so a write may or may not have happened."""


class TooLarge(ApiError):
    """A download went past its cap."""


class Api:
    def __init__(
        self, url: str, repository: str, token: str, sleep: Callable[[float], None] = time.sleep
    ) -> None:
        self.url = url.rstrip("/")
        self.repository = f"{self.url}/repos/{repository}"
        self._token = token
        self._sleep = sleep
        self._session = requests.Session()
        self._session.auth = self._authorise  # as a plain header, ~/.netrc would replace it
        self._session.headers.update(
            {
                "Accept": "application/vnd.github+json",
                "User-Agent": f"cgci/{__version__}",
                "X-GitHub-Api-Version": "2022-11-28",
            }
        )

    def call(self, method: str, url: str, reply: type[Reply], body: BaseModel | None = None) -> Reply:
        """A POST is not repeated after `Unavailable`: only the caller can tell whether it took effect."""
        return _parse(self._send(method, url, body), reply)

    def items(self, url: str, page: type[list[Reply]], **query: str) -> Iterator[Reply]:
        return chain.from_iterable(self.pages(url, page, **query))

    def pages(self, url: str, page: type[Reply], **query: str) -> Iterator[Reply]:
        following: str | None = f"{url}?{urlencode({'per_page': 100, **query})}"
        while following:
            response = self._send("GET", following)
            yield _parse(response, page)
            following = response.links.get("next", {}).get("url")

    def download(self, url: str, most: int) -> bytes:
        """The API redirects to a storage host. requests drops the token on the way to any other origin."""
        data = bytearray()
        with self._send("GET", url, stream=True) as response, _reaching("GET", url):
            for chunk in response.iter_content(2**16):
                data += chunk
                if len(data) > most:
                    raise TooLarge(f"GET {url} sent over {most >> 20} MiB.", "Make the artefact smaller.")
        return bytes(data)

    def back_off(self, attempt: int) -> None:
        self._sleep(2**attempt)

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._token and urlsplit(request.url or "")[:2] == urlsplit(self.url)[:2]:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _send(
        self, method: str, url: str, body: BaseModel | None = None, *, stream: bool = False
    ) -> requests.Response:
        attempts = count(1)
        while True:
            attempt = next(attempts)
            try:
                response = self._send_once(method, url, body, stream)
            except Unavailable:
                if method == "POST" or attempt >= ATTEMPTS:
                    raise
                self.back_off(attempt)
                continue
            if response.ok:
                return response
            wait = _rate_limit_wait(response, attempt)
            if wait is None:
                raise _refusal(response)
            if wait > _LONGEST_WAIT or attempt >= ATTEMPTS:
                raise ApiError(_describe(response), f"The rate limit lasts {wait:.0f} s more. Re-run then.")
            self._sleep(wait)

    def _send_once(self, method: str, url: str, body: BaseModel | None, stream: bool) -> requests.Response:
        with _reaching(method, url):
            response = self._session.request(
                method, url, json=body and body.model_dump(), timeout=30, stream=stream
            )
        if response.status_code >= 500:
            raise Unavailable(_describe(response), _TRY_AGAIN)
        return response


@contextmanager
def _reaching(method: str, url: str) -> Iterator[None]:
    try:
        yield
    except requests.RequestException as error:
        raise Unavailable(f"{method} {url} got no answer ({type(error).__name__}).", _TRY_AGAIN) from None


def _rate_limit_wait(response: requests.Response, attempt: int) -> float | None:
    """Both kinds of limit can answer 403, as a missing permission does."""
    if response.status_code not in (403, 429):
        return None
    if (seconds := response.headers.get("retry-after", "")).isdecimal():
        return int(seconds)
    reset = response.headers.get("x-ratelimit-reset", "")
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    if response.status_code == 429 or "secondary rate limit" in response.text.lower():
        return 60 * attempt
    return None


def _refusal(response: requests.Response) -> ApiError:
    problem = _describe(response)
    match response.status_code:
        case 401:
            return ApiError(problem, "The `token` input is not valid. Renew it, or leave it out.")
        case 403:
            return Denied(problem, "Check the workflow's `permissions`.")
        case 404:
            return NotFound(problem, "Check the workflow's `permissions`.")
    return ApiError(problem, "Re-run the job, and report this if it happens again.")


def _describe(response: requests.Response) -> str:
    said = " ".join(response.text.split())[:200]
    url = response.url.partition("?")[0]  # a storage host's query is a credential
    return f"{response.request.method} {url} answered {response.status_code}: {said}"


def _parse(response: requests.Response, reply: type[Reply]) -> Reply:
    try:
        return TypeAdapter(reply).validate_json(response.content)
    except ValidationError:
        raise ApiError(_describe(response), "That is not GitHub's reply. Check GITHUB_API_URL.") from None
