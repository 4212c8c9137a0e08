"""Keeps a browser window's cookies and the question's cookie jar the same."""

import contextlib
from http.cookiejar import Cookie, CookieJar
from typing import Any, NamedTuple

from playwright.async_api import BrowserContext, Error
from requests.cookies import create_cookie

_UNTIL_THE_SESSION_ENDS = -1  # as Playwright's `expires`
_HTTP_ONLY_SPELLINGS = ("HttpOnly", "httponly", "Httponly")


class _CookieKey(NamedTuple):
    """What tells one cookie from another. The domain is written as the browser writes it."""

    domain: str
    path: str
    name: str


class SharedCookies:
    """Copies cookies both ways between the jar, which our HTTP client uses, and a browser window."""

    def __init__(self, jar: CookieJar, browser_context: BrowserContext) -> None:
        self._jar = jar
        self._browser_context = browser_context
        self._synced_values: dict[_CookieKey, str] = {}  # what both sides had after the last sync

    async def sync(self) -> None:
        """Copy to the jar what the browser has set or deleted since the last sync, and then the reverse."""
        in_browser = await self._browser_cookies()
        self._update_jar(in_browser)

        in_jar = {_key_of(cookie): cookie for cookie in self._jar if not cookie.is_expired()}
        await self._update_browser(in_browser, in_jar)

        accepted = await self._browser_cookies()
        self._synced_values = {key: cookie.value or "" for key, cookie in in_jar.items() if key in accepted}

    async def _browser_cookies(self) -> dict[_CookieKey, Any]:
        cookies = {}
        for cookie in await self._browser_context.cookies():
            key = _CookieKey(cookie["domain"], cookie["path"], cookie["name"])
            cookies[key] = cookie
        return cookies

    def _update_jar(self, in_browser: dict[_CookieKey, Any]) -> None:
        for deleted in self._synced_values.keys() - in_browser.keys():
            with contextlib.suppress(KeyError):
                self._jar.clear(_jar_domain(deleted.domain), deleted.path, deleted.name)
        for key, cookie in in_browser.items():
            if cookie["value"] != self._synced_values.get(key):
                self._jar.set_cookie(_for_jar(cookie))

    async def _update_browser(
        self, in_browser: dict[_CookieKey, Any], in_jar: dict[_CookieKey, Cookie]
    ) -> None:
        for deleted in in_browser.keys() - in_jar.keys():
            await self._browser_context.clear_cookies(**deleted._asdict())
        for key, cookie in in_jar.items():
            value_in_browser = in_browser.get(key, {}).get("value")
            if cookie.value != value_in_browser:
                with contextlib.suppress(Error):  # Chromium refuses some cookies that Python accepts
                    await self._browser_context.add_cookies([_for_browser(cookie)])


def _key_of(cookie: Cookie) -> _CookieKey:
    return _CookieKey(_browser_domain(cookie.domain), cookie.path, cookie.name)


def _jar_domain(browser_domain: str) -> str:
    """Return a domain as http.cookiejar writes it, which adds ".local" to a host with no dot."""
    if "." in browser_domain:
        return browser_domain
    return f"{browser_domain}.local"


def _browser_domain(jar_domain: str) -> str:
    """Undo `_jar_domain`."""
    host = jar_domain.removesuffix(".local")
    if "." in host:
        return jar_domain
    return host


def _for_jar(browser_cookie: Any) -> Cookie:
    expires = None
    if browser_cookie["expires"] > 0:
        expires = int(browser_cookie["expires"])
    other_attributes: dict[str, None] = {}
    if browser_cookie["httpOnly"]:
        other_attributes["HttpOnly"] = None
    cookie: Cookie = create_cookie(
        browser_cookie["name"],
        browser_cookie["value"],
        domain=_jar_domain(browser_cookie["domain"]),
        path=browser_cookie["path"],
        secure=browser_cookie["secure"],
        expires=expires,
        rest=other_attributes,
    )
    return cookie


def _for_browser(cookie: Cookie) -> Any:
    return {
        "domain": _browser_domain(cookie.domain),
        "path": cookie.path,
        "name": cookie.name,
        "value": cookie.value or "",
        "secure": cookie.secure,
        "expires": cookie.expires or _UNTIL_THE_SESSION_ENDS,
        "httpOnly": any(cookie.has_nonstandard_attr(spelling) for spelling in _HTTP_ONLY_SPELLINGS),
    }
