"""Sends one HTTP request for the model's code, under the same guard, limits and checks as `read`."""

import re
from collections.abc import Iterable, Iterator
from http.client import HTTPMessage
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import requests
from requests.cookies import MockRequest, MockResponse, get_cookie_header

from common import MEGABYTE
from tools import ToolContext, ToolError
from tools.web import answer_keys, arxiv, download
from tools.web.deadline import Deadline, HostPacer
from tools.web.guard import endpoint
from tools.web.http_client import WebClient
from tools.web.site_state import SAFE_METHODS, cookie_jar

INTERVAL_SECONDS = 0.02  # between two requests to one host, across all questions
MAX_RECORDED_BYTES = 32 * MEGABYTE
# These describe one connection and how a body travels on it, so they are not passed on to another.
_CONNECTION_HEADER = re.compile(
    r"host|connection|keep-alive|proxy-.*|te|upgrade|expect"
    r"|(transfer|accept|content)-encoding|content-length",
    re.IGNORECASE,
)
_LIBRARY_USER_AGENT = re.compile(r"python-(requests|urllib3?|httpx2?)/.*", re.IGNORECASE)
_pacer = HostPacer()

Headers = list[list[str]]
"""Pairs of a name and a value, as they are written in JSON."""


class ForwardedReply(NamedTuple):
    reply: dict[str, Any]
    """The `status`, the `reason` and the `headers`."""
    file_name: str
    """The file in the workspace that holds the body."""
    body: bytes | None
    """The body again, or None if it is too large to record."""


def send(
    context: ToolContext, method: str, url: str, headers: Headers, body: bytes, timeout: float | None
) -> ForwardedReply:
    """Send a request, save the reply's body in the workspace, and return the reply.

    A redirect is returned, not followed. The code's library follows it with a new request, checked in turn.
    """
    is_safe = method in SAFE_METHODS
    if not is_safe and _is_submission(context, url):
        raise ToolError("Only the user may submit answers. Give yours to final_answer.")

    body_copy = _LimitedCopy()
    with WebClient(context) as client:
        _wait_for_turn(url, client.deadline)
        response = client.respond(
            url,
            method,
            retry=is_safe,
            headers=_request_headers(context, url, headers),
            data=body,
            timeout=timeout,
            allow_redirects=False,
        )
        chunks: Iterable[bytes] = []
        if not response.is_redirect and method != "HEAD":
            chunks = client.chunks(response, download.bytes_left(context), "Ask for less of it.")
        path = download.save(context, "reply.http", body_copy.passing(chunks))
    answer_keys.refuse_file(context, url, path)

    reply = {
        "status": response.status_code,
        "reason": response.reason,
        "headers": _reply_headers(response, method, path),
    }
    return ForwardedReply(reply, path.name, body_copy.content())


def remember_cookies(context: ToolContext, url: str, headers: Headers) -> None:
    """Store the cookies of a recorded reply, as sending its request would have."""
    message = HTTPMessage()
    for name, value in headers:
        message[name] = value
    request = requests.Request("GET", url).prepare()
    jar: Any = cookie_jar(context)  # its type hints do not allow for requests' own stand-ins
    jar.extract_cookies(MockResponse(message), MockRequest(request))


class _LimitedCopy:
    """Copies a body as it is saved, since the model's code could change the file before we read it back."""

    def __init__(self) -> None:
        self._bytes = bytearray()

    def passing(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Yield the chunks as they are, and copy them until there is too much to record."""
        for chunk in chunks:
            if len(self._bytes) <= MAX_RECORDED_BYTES:
                self._bytes.extend(chunk)
            yield chunk

    def content(self) -> bytes | None:
        if len(self._bytes) > MAX_RECORDED_BYTES:
            return None
        return bytes(self._bytes)


def _is_submission(context: ToolContext, url: str) -> bool:
    """Whether it goes to the scoring API's /submit, whose score would give the answers away."""
    host = endpoint(url).host.rstrip(".")
    scoring_host = endpoint(context.settings.scoring_api_url).host.rstrip(".")
    return host == scoring_host and "submit" in unquote(urlsplit(url).path)


def _wait_for_turn(url: str, deadline: Deadline) -> None:
    site = endpoint(url)
    if site.host == endpoint(arxiv.ARXIV).host:
        arxiv.pacer.wait(arxiv.ARXIV, arxiv.INTERVAL_SECONDS, deadline)
    _pacer.wait(site, INTERVAL_SECONDS, deadline)


def _request_headers(context: ToolContext, url: str, given: Headers) -> dict[str, str]:
    """Return the headers to send, from those that the code gave."""
    headers = {}
    for name, value in given:
        # The body goes on as the code encoded it, so that one header still holds.
        if name.lower() == "content-encoding" or not _CONNECTION_HEADER.fullmatch(name):
            headers[name.title()] = value
    if _LIBRARY_USER_AGENT.fullmatch(headers.get("User-Agent", "")):  # many sites refuse these
        del headers["User-Agent"]
    if "Cookie" in headers:
        headers["Cookie"] = _with_shared_cookies(context, url, headers["Cookie"])
    return headers


def _with_shared_cookies(context: ToolContext, url: str, code_cookies: str) -> str:
    """Return the code's Cookie header, with those of the question's cookies that it does not name."""
    request = requests.Request("GET", url).prepare()
    shared_cookies = get_cookie_header(cookie_jar(context), request) or ""
    cookies_by_name = {}
    for cookie in f"{shared_cookies};{code_cookies}".split(";"):
        cookie = cookie.strip()
        if cookie:
            name, _, _ = cookie.partition("=")
            cookies_by_name[name] = cookie
    return "; ".join(cookies_by_name.values())


def _reply_headers(response: requests.Response, method: str, body_path: Path) -> Headers:
    """Return the headers for the code. The body is saved uncompressed, so its length is the file's."""
    headers = []
    for name, value in response.raw.headers.items():
        if not _CONNECTION_HEADER.fullmatch(name):
            headers.append([name, value])
    length = response.headers.get("Content-Length")
    if method != "HEAD":
        length = str(body_path.lstat().st_size)
    if length:
        headers.append(["Content-Length", length])
    return headers
