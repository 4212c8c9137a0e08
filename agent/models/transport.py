"""Makes one HTTP request to a provider, through the `openai` client. The router does any retrying."""

import contextlib
import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

from pydantic import SecretStr

from agent.models.faults import Fault, classify
from common import in_thread

_USUAL_HEADERS = ("Accept", "Content-Type", "User-Agent")
_CONNECT_SECONDS = 10
_MOST_TEXT_CHARS = 400


@dataclass(frozen=True)
class ProviderResponse:
    """A provider's HTTP response, whatever its status."""

    status: int
    headers: Mapping[str, str]
    body: Any
    """The parsed JSON, or the start of the text if it is not JSON."""

    @property
    def has_result(self) -> bool:
        """Whether the status says success, and the body is a JSON object."""
        return 200 <= self.status < 300 and isinstance(self.body, dict)

    @property
    def is_error(self) -> bool:
        """Whether the request failed. Some providers send an error with the status 200."""
        return not self.has_result or bool(self.body.get("error"))

    def as_fault(self) -> Fault:
        """Return the Fault that a failed request stands for."""
        return classify(self.status, self.headers, self.body)


def send(
    url: str,
    key: SecretStr | None,
    timeout: float,
    key_header: str = "",
    more_headers: Mapping[str, str] | None = None,
    **content: Any,
) -> ProviderResponse:
    """POST the content, or GET if there is none. Raise a Fault only if no response comes.

    Args:
        url: The whole address.
        key: The API key, if there is one.
        timeout: The seconds in which the whole response must have come.
        key_header: The header that takes the key. Without it, the key is sent as a bearer token.
        more_headers: The provider's own headers.
        content: `body`, and for an upload also `files`.
    """
    import httpx2
    import openai

    options = _options(key, key_header, more_headers or {}, is_upload="files" in content)
    options["timeout"] = httpx2.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS))
    method = _openai().post if content else _openai().get
    too_slow = Fault("timeout", f"no reply within {timeout:g} s (MODEL_TIMEOUT_SECONDS)", wait=0)
    try:
        # The client's own timeout is for silence, and would never end a reply that trickles in.
        future = in_thread(lambda: method(url, cast_to=httpx2.Response, options=options, **content))
        response = future.result(timeout)
    except TimeoutError:
        raise too_slow from None
    except openai.APIStatusError as error:
        response = error.response
    except (openai.APIConnectionError, httpx2.InvalidURL) as error:
        cause = error.__cause__ or error
        if isinstance(cause, httpx2.ReadTimeout):
            raise too_slow from None
        raise Fault("outage", f"{url} cannot be reached ({type(cause).__name__})") from None
    try:
        body = response.json()
    except ValueError:
        body = response.text[:_MOST_TEXT_CHARS]
    return ProviderResponse(response.status_code, response.headers, body)


@contextlib.contextmanager
def expecting(format_name: str) -> Iterator[None]:
    """Raise a Fault if the block cannot read a response, because it does not have the expected shape."""
    try:
        yield
    except (AttributeError, TypeError, ValueError, LookupError):
        raise Fault("outage", f"the reply is not in {format_name}") from None


def _options(
    key: SecretStr | None, key_header: str, more_headers: Mapping[str, str], is_upload: bool
) -> dict[str, Any]:
    """Return the client's options for one request: its headers, and whether it may be redirected."""
    import openai

    # The client takes headers from OPENAI_* variables, and those must not reach other providers.
    headers: dict[str, Any] = {}
    for name in _openai().default_headers:
        if name not in _USUAL_HEADERS:
            headers[name] = openai.omit
    headers["Authorization"] = openai.omit
    if is_upload:
        headers["Content-Type"] = "multipart/form-data"

    provider_headers = dict(more_headers)
    if key and key_header:
        provider_headers[key_header] = key.get_secret_value()
    elif key:
        headers["Authorization"] = f"Bearer {key.get_secret_value()}"

    options: dict[str, Any] = {"headers": headers | provider_headers}
    if provider_headers:
        # They can hold the key, and a redirect to another host drops only Authorization.
        options["follow_redirects"] = False
    return options


@functools.cache
def _openai() -> Any:
    """Return the client that all providers share. It holds no key and no cookie, and never retries."""
    import openai  # late, because it is slow to load

    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=()))
    return openai.OpenAI(
        api_key="unused",
        base_url="http://unused.invalid",
        max_retries=0,
        http_client=openai.DefaultHttpxClient(cookies=no_cookies),
    )
