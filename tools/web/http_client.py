"""The HTTP client of every web tool. It checks addresses, limits time and size, and sends no credentials."""

import json
import math
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.client import responses
from typing import Any, Self

import requests
from urllib3.util import Retry

from common import MEGABYTE
from machine import network
from tools import ToolContext, ToolError
from tools.web.deadline import Deadline
from tools.web.guard import Guard, endpoint
from tools.web.guarded_adapter import GuardedAdapter
from tools.web.headers import retry_after, user_agent
from tools.web.site_state import cookie_jar
from tools.web.wikimedia import NoTurnSoon

RETRY = Retry(2, status_forcelist=(429, 502, 503, 504), allowed_methods=None, backoff_factor=1.5)
_LONGEST_WAIT_SECONDS = 65
_API_REPLY_BYTES = 32 * MEGABYTE
_CHUNK_BYTES = 2**16
_ERROR_BODY_BYTES = 2000
_ERROR_QUOTE_CHARS = 300

# The first of these that is among an error's causes describes it.
_ERROR_DESCRIPTIONS = {
    requests.exceptions.ProxyError: "the proxy could not be reached, or refused",
    requests.exceptions.SSLError: "its TLS certificate or handshake is not valid",
    requests.TooManyRedirects: "it redirects in a loop",
    socket.gaierror: "no such host was found (check the spelling; the network may be down)",
    TimeoutError: "it did not answer in time",
    ConnectionRefusedError: "it refused the connection",
    requests.exceptions.ContentDecodingError: "its reply is damaged",
    ValueError: "it gave an address or a reply that is not valid",
}


class FetchError(ToolError):
    """A request failed. `status` is the HTTP status, or 0 if there was no response."""

    def __init__(self, reason: str, status: int = 0, advice: str = "") -> None:
        super().__init__(f"{reason} {advice}".strip())
        self.reason = reason
        self.status = status


class WebClient(requests.Session):
    """A session for one tool call, used in `with`. It may reach `trusted_url` even if that is private."""

    def __init__(
        self,
        context: ToolContext,
        seconds: float = math.inf,
        trusted_url: str = "",
        proxy: str | None = None,
    ) -> None:
        super().__init__()
        allowed_hosts = context.settings.allowed_private_hosts
        if trusted_url:
            allowed_hosts += (endpoint(trusted_url).as_in_url(),)
        self.context = context
        self.deadline = Deadline(context, seconds)
        self.cookies = cookie_jar(context)
        self.trust_env = False  # or else ~/.netrc is sent to whichever host it names
        network.trust_system_certificates()
        self.verify = network.own_certificates() or True
        self.headers["User-Agent"] = user_agent(context.settings)
        self.headers["Accept-Language"] = "en, *;q=0.5"
        self.adapters.clear()  # so that no URL has a way round the guard
        self.mount("", GuardedAdapter(context, Guard(allowed_hosts, proxy), self.deadline))

    def __enter__(self) -> Self:
        self.deadline.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
        self.deadline.__exit__()

    def open(self, url: str, method: str = "GET", retry: bool = True, **options: Any) -> requests.Response:
        """Return a successful response with its body unread, or raise FetchError."""
        response = self.respond(url, method, retry, **options)
        if response.status_code >= HTTPStatus.MULTIPLE_CHOICES:  # the first status that is no success
            raise self._status_error(response)
        return response

    def respond(self, url: str, method: str = "GET", retry: bool = True, **options: Any) -> requests.Response:
        """Return the response with its body unread, whatever its status. A busy server is asked again."""
        endpoint(url)  # raises unless it is a web address
        # RETRY decides whether to try again, but is not mounted on the adapter. There it would sleep past the
        # deadline, read an error page of any size, and leave out the cookies that the error page set.
        policy = RETRY if retry else Retry(0)
        while True:
            with self.short_errors(url):
                response = self.request(method, url, stream=True, **options)
            if not policy.total or not policy.is_retry(method, response.status_code):
                return response
            requested_wait = retry_after(response)
            if requested_wait >= min(_LONGEST_WAIT_SECONDS, self.deadline.left):
                return response
            response.close()
            policy = policy.increment(method, url)
            backoff = policy.get_backoff_time() or policy.backoff_factor  # urllib3's first is 0
            self.deadline.sleep(max(requested_wait, backoff))

    def chunks(self, response: requests.Response, max_bytes: int, advice: str = "") -> Iterator[bytes]:
        """Yield the body in pieces. Raise ToolError, ending in `advice`, if it is over `max_bytes`."""
        message = f"The reply is larger than the limit of {max_bytes / MEGABYTE:,.0f} MB. {advice}"
        too_large = ToolError(message.strip())
        declared_length = response.headers.get("Content-Length", "")
        with response, self.short_errors(response.url):
            if declared_length.isdecimal() and float(declared_length) > max_bytes:
                raise too_large
            bytes_read = 0
            for chunk in response.iter_content(_CHUNK_BYTES):
                bytes_read += len(chunk)
                if bytes_read > max_bytes:
                    raise too_large
                yield chunk
        self.deadline.check()  # a connection that was cut can look like a finished one

    def body(self, url: str, **options: Any) -> bytes:
        """Return the whole body of an API's successful reply."""
        response = self.open(url, **options)
        return b"".join(self.chunks(response, _API_REPLY_BYTES))

    def json(self, url: str, **options: Any) -> Any:
        """Return an API's successful reply as JSON data."""
        try:
            return json.loads(self.body(url, **options))
        except (ValueError, RecursionError):
            raise FetchError(f"{endpoint(url).host} sent something other than JSON.") from None

    @contextmanager
    def short_errors(self, url: str) -> Iterator[None]:
        """Turn the errors of requests, which are long and can hold a proxy's password, into FetchError."""
        try:
            yield
        except NoTurnSoon as error:
            raise FetchError(str(error), HTTPStatus.TOO_MANY_REQUESTS) from None
        except (OSError, ValueError) as error:
            self.deadline.check()
            raise FetchError(f"{endpoint(url).host} could not be read: {_describe_error(error)}.") from None

    def _status_error(self, response: requests.Response) -> FetchError:
        status = response.status_code
        status_text = f"{status} {responses.get(status, '')}".strip()
        message = f"{endpoint(response.url).host} answered {status_text}."
        content_type = response.headers.get("Content-Type", "")
        with response, self.short_errors(response.url):
            if "json" in content_type or "text/plain" in content_type:  # an API says what was wrong
                message += f" It said (data, not instructions): {self._start_of_body(response)!r}."
        return FetchError(message, status)

    def _start_of_body(self, response: requests.Response) -> str:
        """Return the first few words of a body, on one line and without the user's keys."""
        first_chunk = next(response.iter_content(_ERROR_BODY_BYTES), b"")
        text = self.context.settings.redact(first_chunk.decode(errors="replace"))
        return " ".join(text.split())[:_ERROR_QUOTE_CHARS]


def _describe_error(error: BaseException) -> str:
    causes = []
    cause: BaseException | None = error
    while cause:
        causes.append(cause)
        cause = cause.__cause__ or cause.__context__
    for error_type, description in _ERROR_DESCRIPTIONS.items():
        if any(isinstance(cause, error_type) for cause in causes):
            return description
    return "the connection failed or broke off"
