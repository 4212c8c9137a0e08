"""A private browser window for one question, with that question's address guard and cookies."""

import asyncio
import contextlib

from playwright.async_api import BrowserContext, Error, Request

from tools import ToolContext
from tools.web.browser_cookies import SharedCookies
from tools.web.chromium import Chromium, shared_chromium
from tools.web.guard import Guard
from tools.web.http_client import user_agent
from tools.web.local_proxy import LocalProxy
from tools.web.site_state import cookie_jar

WIDTH, HEIGHT = 1280, 900
QUIET_SECONDS = 0.5
_MAX_IDLE_WAIT_SECONDS = 6
_CLOSE_SECONDS = 5


class Window:
    """A Playwright browser context. `loading` holds its unfinished requests."""

    def __init__(self, context: ToolContext, tabs: BrowserContext) -> None:
        self.tabs = tabs
        self.cookies = SharedCookies(cookie_jar(context), tabs)
        self.loading: set[Request] = set()
        tabs.on("request", lambda request: self.loading.add(request))
        tabs.on("requestfinished", lambda request: self.loading.discard(request))
        tabs.on("requestfailed", lambda request: self.loading.discard(request))

    @property
    def is_open(self) -> bool:
        return bool(self.tabs.browser and self.tabs.browser.is_connected())

    async def wait_until_idle(self) -> None:
        """Wait until nothing has been loading for a moment, or give up after a few seconds."""
        quiet = 0.0
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_MAX_IDLE_WAIT_SECONDS):
                while quiet < QUIET_SECONDS:
                    await asyncio.sleep(0.05)
                    quiet = 0 if self.loading else quiet + 0.05

    async def close(self) -> None:
        with contextlib.suppress(Error, TimeoutError):
            await asyncio.wait_for(self.tabs.close(), _CLOSE_SECONDS)


class Windows:
    """Opens a question's windows in the shared Chromium, and closes them when the question ends."""

    def __init__(self, context: ToolContext) -> None:
        self._context = context
        self._opening: list[asyncio.Task[Window]] = []
        self.chromium: Chromium = context.cleanup.enter_context(shared_chromium(context.settings))
        self.relay = LocalProxy(Guard(context.settings.allowed_private_hosts))
        context.cleanup.callback(self.relay.close)
        context.cleanup.callback(lambda: self.chromium.finish(self._close_all()))

    async def open(self) -> Window:
        self._opening.append(asyncio.create_task(self._open()))
        return await asyncio.shield(self._opening[-1])  # one that was cut short could not be closed

    async def _open(self) -> Window:
        browser = await self.chromium.browser()
        agent = f"Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{browser.version} Safari/537.36"
        tabs = await browser.new_context(
            proxy={"server": self.relay.url, "bypass": "<-loopback>"},  # by default loopback goes direct
            user_agent=f"{agent} {user_agent(self._context.settings)}",
            viewport={"width": WIDTH, "height": HEIGHT},
            locale="en-US",
            accept_downloads=False,
        )
        return Window(self._context, tabs)

    async def _close_all(self) -> None:
        for window in await asyncio.gather(*self._opening, return_exceptions=True):
            if isinstance(window, Window):
                await window.close()


def windows(context: ToolContext) -> Windows:
    return context.once("windows", lambda: Windows(context))
