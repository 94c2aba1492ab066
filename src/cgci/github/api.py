"""A REST client for one repository, with paging, rate limits and retries."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from itertools import chain
from typing import TypeVar
from urllib.parse import urlencode, urlsplit

import requests
from pydantic import BaseModel, TypeAdapter, ValidationError

from cgci import __version__
from cgci.errors import CgciError

MAX_ATTEMPTS = 4
_MAX_WAIT_SECONDS = 180  # An exhausted hourly quota is not worth a runner's time.
_DEFAULT_WAIT_SECONDS = 60  # GitHub asks for at least a minute when it does not say how long a limit lasts.
_TIMEOUT_SECONDS = 30
_PAGE_SIZE = 100  # GitHub allows no more.
_CHUNK_BYTES = 2**16
_MAX_QUOTED_CHARACTERS = 200  # A failure's body can be a whole web page.
_TRY_AGAIN = "Check that the runner can reach the server, and re-run the job."

Reply = TypeVar("Reply")


class ApiError(CgciError):
    """A call to the API did not succeed."""


class Denied(ApiError):
    """The token may not do this."""


class NotFound(Denied):
    """The resource is gone, or is hidden from this token: GitHub answers both alike."""


class Unavailable(ApiError):
    """The server failed or did not answer, so a write may or may not have happened."""


class TooLarge(ApiError):
    """A download went past its size limit."""


class Api:
    """Sends requests to GitHub. The token goes only to the origin of `url`."""

    def __init__(
        self, url: str, repository: str, token: str, sleep: Callable[[float], None] = time.sleep
    ) -> None:
        self.url = url.rstrip("/")
        self.repository_url = f"{self.url}/repos/{repository}"
        self._token = token
        self._sleep = sleep
        self._session = requests.Session()
        self._session.auth = self._authorise  # If this were a plain header, ~/.netrc would replace it.
        self._session.headers.update(
            {
                "Accept": "application/vnd.github+json",
                "User-Agent": f"cgci/{__version__}",
                "X-GitHub-Api-Version": "2022-11-28",
            }
        )

    def call(self, method: str, url: str, reply_type: type[Reply], body: BaseModel | None = None) -> Reply:
        """Send a request, and return its reply parsed as `reply_type`.

        A POST is not repeated after `Unavailable`: only the caller can tell whether it took effect.
        """
        return _parse(self._send(method, url, body), reply_type)

    def items(self, url: str, page_type: type[list[Reply]], **query: str) -> Iterator[Reply]:
        """Yield every item of a listing whose pages are plain lists."""
        return chain.from_iterable(self.pages(url, page_type, **query))

    def pages(self, url: str, page_type: type[Reply], **query: str) -> Iterator[Reply]:
        """Yield each page of a listing, fetching it only when it is needed."""
        next_url: str | None = f"{url}?{urlencode({'per_page': _PAGE_SIZE, **query})}"
        while next_url:
            response = self._send("GET", next_url)
            yield _parse(response, page_type)
            next_url = response.links.get("next", {}).get("url")

    def download(self, url: str, max_bytes: int) -> bytes:
        """Return a file's content, or raise `TooLarge` as soon as it exceeds `max_bytes`.

        The API redirects to a storage host. requests drops the token on the way to any other origin.
        """
        data = bytearray()
        with self._send("GET", url, stream=True) as response, _network_errors_as_unavailable("GET", url):
            for chunk in response.iter_content(_CHUNK_BYTES):
                data += chunk
                if len(data) > max_bytes:
                    problem = f"GET {url} sent over {max_bytes >> 20} MiB."
                    raise TooLarge(problem, "Make the artefact smaller.")
        return bytes(data)

    def back_off(self, attempt: int) -> None:
        """Wait after a failed attempt, twice as long as after the one before."""
        self._sleep(2**attempt)

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Add the token to a request, if it goes to the API's own origin."""
        if self._token and _origin(request.url or "") == _origin(self.url):
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _send(
        self, method: str, url: str, body: BaseModel | None = None, *, stream: bool = False
    ) -> requests.Response:
        """Return a successful response, trying again after a server failure or a short rate limit."""
        attempt = 0
        while True:
            attempt += 1
            try:
                response = self._send_once(method, url, body, stream=stream)
            except Unavailable:
                if method == "POST" or attempt >= MAX_ATTEMPTS:
                    raise
                self.back_off(attempt)
                continue
            if response.ok:
                return response
            wait = _rate_limit_wait(response, attempt)
            if wait is None:
                raise _error_for(response)
            if wait > _MAX_WAIT_SECONDS or attempt >= MAX_ATTEMPTS:
                raise ApiError(_describe(response), f"The rate limit lasts {wait:.0f} s more. Re-run then.")
            self._sleep(wait)

    def _send_once(self, method: str, url: str, body: BaseModel | None, *, stream: bool) -> requests.Response:
        fields = body.model_dump() if body else None
        with _network_errors_as_unavailable(method, url):
            response = self._session.request(
                method, url, json=fields, timeout=_TIMEOUT_SECONDS, stream=stream
            )
        if response.status_code >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise Unavailable(_describe(response), _TRY_AGAIN)
        return response


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc


@contextmanager
def _network_errors_as_unavailable(method: str, url: str) -> Iterator[None]:
    try:
        yield
    except requests.RequestException as error:
        raise Unavailable(f"{method} {url} got no answer ({type(error).__name__}).", _TRY_AGAIN) from None


def _rate_limit_wait(response: requests.Response, attempt: int) -> float | None:
    """Return the seconds to wait for a rate limit to end, or None if the failure is not a rate limit.

    Both the primary and the secondary limit can answer 403, as a missing permission does.
    """
    if response.status_code not in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
        return None
    retry_after = response.headers.get("retry-after", "")
    if retry_after.isdecimal():
        return int(retry_after)
    reset_time = response.headers.get("x-ratelimit-reset", "")
    if response.headers.get("x-ratelimit-remaining") == "0" and reset_time.isdecimal():
        return max(int(reset_time) - time.time(), 0) + 1  # The header is in whole seconds.
    is_too_many = response.status_code == HTTPStatus.TOO_MANY_REQUESTS
    if is_too_many or "secondary rate limit" in response.text.lower():
        return _DEFAULT_WAIT_SECONDS * attempt
    return None


def _error_for(response: requests.Response) -> ApiError:
    problem = _describe(response)
    match response.status_code:
        case HTTPStatus.UNAUTHORIZED:
            return ApiError(problem, "The `token` input is not valid. Renew it, or leave it out.")
        case HTTPStatus.FORBIDDEN:
            return Denied(problem, "Check the workflow's `permissions`.")
        case HTTPStatus.NOT_FOUND:
            return NotFound(problem, "Check the workflow's `permissions`.")
    return ApiError(problem, "Re-run the job, and report this if it happens again.")


def _describe(response: requests.Response) -> str:
    """Return one line that says what was asked and what was answered."""
    excerpt = " ".join(response.text.split())[:_MAX_QUOTED_CHARACTERS]
    url = response.url.partition("?")[0]  # A storage host's query is a credential.
    return f"{response.request.method} {url} answered {response.status_code}: {excerpt}"


def _parse(response: requests.Response, reply_type: type[Reply]) -> Reply:
    try:
        return TypeAdapter(reply_type).validate_json(response.content)
    except ValidationError:
        raise ApiError(_describe(response), "That is not GitHub's reply. Check GITHUB_API_URL.") from None
