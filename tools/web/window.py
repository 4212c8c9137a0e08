"""A private browser window for one question, with that question's address guard and cookies."""

import asyncio
import contextlib

from playwright.async_api import BrowserContext, Error, Page, Request

from tools import ToolContext
from tools.web.browser_cookies import SharedCookies
from tools.web.chromium import Chromium, shared_chromium
from tools.web.guard import Guard
from tools.web.headers import user_agent
from tools.web.local_proxy import LocalProxy
from tools.web.site_state import cookie_jar

WIDTH = 1280
HEIGHT = 900
QUIET_SECONDS = 0.5
_POLL_SECONDS = 0.05
_MAX_IDLE_WAIT_SECONDS = 6
_CLOSE_SECONDS = 5


class Window:
    """Some tabs with cookies of their own, which Playwright calls a browser context."""

    def __init__(self, context: ToolContext, browser_context: BrowserContext) -> None:
        self.browser_context = browser_context
        self.cookies = SharedCookies(cookie_jar(context), browser_context)
        self._unfinished_requests: set[Request] = set()
        browser_context.on("request", self._on_request_start)
        browser_context.on("requestfinished", self._on_request_end)
        browser_context.on("requestfailed", self._on_request_end)

    @property
    def is_open(self) -> bool:
        """False once Chromium has crashed."""
        browser = self.browser_context.browser
        return browser is not None and browser.is_connected()

    @property
    def tabs(self) -> list[Page]:
        """The open tabs, oldest first."""
        return self.browser_context.pages

    async def new_tab(self) -> Page:
        return await self.browser_context.new_page()

    def forget_unfinished_requests(self) -> None:
        """Keep `wait_until_idle` from waiting for the requests so far, some of which may never end."""
        self._unfinished_requests.clear()

    async def wait_until_idle(self) -> None:
        """Wait until nothing has been loading for a moment, or give up after a few seconds."""
        quiet_seconds = 0.0
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_MAX_IDLE_WAIT_SECONDS):
                while quiet_seconds < QUIET_SECONDS:
                    await asyncio.sleep(_POLL_SECONDS)
                    quiet_seconds += _POLL_SECONDS
                    if self._unfinished_requests:
                        quiet_seconds = 0

    async def close(self) -> None:
        with contextlib.suppress(Error, TimeoutError):
            await asyncio.wait_for(self.browser_context.close(), _CLOSE_SECONDS)

    def _on_request_start(self, request: Request) -> None:
        self._unfinished_requests.add(request)

    def _on_request_end(self, request: Request) -> None:
        self._unfinished_requests.discard(request)


class WindowOpener:
    """Opens a question's windows in the shared Chromium, and closes them when the question ends."""

    def __init__(self, context: ToolContext) -> None:
        self._context = context
        self._openings: list[asyncio.Task[Window]] = []
        self.chromium: Chromium = context.cleanup.enter_context(shared_chromium(context.settings))
        self.proxy = LocalProxy(Guard(context.settings.allowed_private_hosts))
        context.cleanup.callback(self.proxy.close)
        context.cleanup.callback(lambda: self.chromium.finish(self._close_all()))

    async def open(self) -> Window:
        """Return a new window, whose every request goes through the address guard."""
        opening = asyncio.create_task(self._open())
        self._openings.append(opening)
        return await asyncio.shield(opening)  # one that was cut short could not be closed

    async def _open(self) -> Window:
        browser = await self.chromium.browser()
        chrome = f"Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{browser.version} Safari/537.36"
        browser_context = await browser.new_context(
            proxy={"server": self.proxy.url, "bypass": "<-loopback>"},  # by default loopback goes direct
            user_agent=f"{chrome} {user_agent(self._context.settings)}",
            viewport={"width": WIDTH, "height": HEIGHT},
            locale="en-US",
            accept_downloads=False,
        )
        return Window(self._context, browser_context)

    async def _close_all(self) -> None:
        for window in await asyncio.gather(*self._openings, return_exceptions=True):
            if isinstance(window, Window):
                await window.close()


def window_opener(context: ToolContext) -> WindowOpener:
    """Return the question's one WindowOpener."""
    return context.once("window opener", lambda: WindowOpener(context))
