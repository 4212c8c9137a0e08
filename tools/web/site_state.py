"""What a question has changed on a site: its cookies, and how many requests such as POST it has sent."""

from collections import Counter
from dataclasses import dataclass
from urllib.parse import urlsplit

from requests.cookies import RequestsCookieJar

from tools import ToolContext

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
"""The HTTP methods that change nothing on a site."""


@dataclass(frozen=True)
class SiteState:
    """If two of these differ, the site's pages may differ too, and should be fetched again."""

    cookie_values: dict[tuple[str, str, str], str | None]
    """By the cookie's domain, path and name."""
    changing_requests: int


def cookie_jar(context: ToolContext) -> RequestsCookieJar:
    """Return the question's cookies, which read, download, the browser and the model's code all share."""
    return context.once("cookies", RequestsCookieJar)


def count_request(context: ToolContext, method: str, url: str) -> None:
    """Count a request if it may change what the site shows."""
    if method.upper() not in SAFE_METHODS:
        site = _site(urlsplit(url).hostname)
        _changing_requests(context)[site] += 1


def site_state(context: ToolContext, url: str) -> SiteState:
    """Return the present state of the site that a URL is on."""
    site = _site(urlsplit(url).hostname)
    cookie_values = {}
    for cookie in cookie_jar(context):
        if _site(cookie.domain) == site:
            cookie_values[cookie.domain, cookie.path, cookie.name] = cookie.value
    return SiteState(cookie_values, _changing_requests(context)[site])


def _changing_requests(context: ToolContext) -> Counter[str]:
    return context.once("changing requests", Counter)


def _site(host: str | None) -> str:
    """Return a host's last two labels, so that www.example.org and api.example.org are one site."""
    name = (host or "").removesuffix(".local")  # which http.cookiejar adds to a host with no dot
    labels = name.split(".")
    return ".".join(labels[-2:])
