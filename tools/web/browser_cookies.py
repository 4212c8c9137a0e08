"""Keeps a browser window's cookies and the question's cookie jar the same."""

import contextlib
from http.cookiejar import Cookie, CookieJar
from typing import Any

from playwright.async_api import BrowserContext, Error
from requests.cookies import create_cookie

Key = tuple[str, str, str]  # domain, path and name


class SharedCookies:
    def __init__(self, jar: CookieJar, window: BrowserContext) -> None:
        self._jar, self._window = jar, window
        self._agreed: dict[Key, str] = {}  # the values that both sides had after the last sync

    async def sync(self) -> None:
        """Copy to the jar what the browser has set or deleted since the last sync, and then the reverse."""
        in_browser = await self._in_browser()
        for domain, path, name in self._agreed.keys() - in_browser.keys():
            with contextlib.suppress(KeyError):
                self._jar.clear(_jar_domain(domain), path, name)
        for key, found in in_browser.items():
            if found["value"] != self._agreed.get(key):
                self._jar.set_cookie(_for_jar(found))

        in_jar = {_key(cookie): cookie for cookie in self._jar if not cookie.is_expired()}
        for domain, path, name in in_browser.keys() - in_jar.keys():
            await self._window.clear_cookies(domain=domain, path=path, name=name)
        for key, cookie in in_jar.items():
            if in_browser.get(key, {}).get("value") != cookie.value:
                with contextlib.suppress(Error):  # Chromium refuses some cookies that Python accepts
                    await self._window.add_cookies([_for_browser(cookie)])
        self._agreed = {key: in_jar[key].value or "" for key in await self._in_browser() if key in in_jar}

    async def _in_browser(self) -> dict[Key, Any]:
        return {(c["domain"], c["path"], c["name"]): c for c in await self._window.cookies()}


def _key(cookie: Cookie) -> Key:
    plain = cookie.domain.removesuffix(".local")
    return cookie.domain if "." in plain else plain, cookie.path, cookie.name


def _jar_domain(domain: str) -> str:
    return domain if "." in domain else f"{domain}.local"  # as http.cookiejar names a host with no dot


def _for_jar(found: Any) -> Cookie:
    cookie: Cookie = create_cookie(
        found["name"],
        found["value"],
        domain=_jar_domain(found["domain"]),
        path=found["path"],
        secure=found["secure"],
        expires=int(found["expires"]) if found["expires"] > 0 else None,
        rest={"HttpOnly": None} if found["httpOnly"] else {},
    )
    return cookie


def _for_browser(cookie: Cookie) -> Any:
    return dict(zip(("domain", "path", "name"), _key(cookie), strict=True)) | {
        "value": cookie.value or "",
        "secure": cookie.secure,
        "expires": cookie.expires or -1,
        "httpOnly": any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "Httponly"))),
    }
