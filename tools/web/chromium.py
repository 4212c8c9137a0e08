"""Starts and stops Chromium. Playwright is tied to one thread, so it gets an event loop of its own."""

import asyncio
import contextlib
import os
import shutil
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

from playwright.async_api import Browser, BrowserContext, Error, Playwright, async_playwright

from settings import Settings
from tools import ToolError
from tools.web.deadline import Deadline
from tools.web.guard import Guard
from tools.web.http_client import user_agent
from tools.web.relay import Relay

T = TypeVar("T")
WIDTH, HEIGHT = 1280, 900
_CLOSE_SECONDS = 40
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "msedge")
_FLAGS = (
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Nothing may go around the relay: no UDP, and no name look-ups of its own.
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
)
_INHERITED = ("PATH", "HOME", "LANG", "TMP", "TEMP", "SYSTEM", "LOCALAPPDATA", "LD_LIBRARY", "FONTCONFIG")


class Chromium:
    def __init__(self, settings: Settings) -> None:
        self.relay = Relay(Guard(settings.allowed_private_hosts))
        self._settings = settings
        self._resources = contextlib.AsyncExitStack()
        self._starting: asyncio.Task[Browser] | None = None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def run(self, work: Coroutine[Any, Any, T], deadline: Deadline) -> T:
        """Run a coroutine on the browser's event loop, and cancel it if the time is up."""
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return deadline.result(future)
        finally:
            future.cancel()

    async def new_window(self) -> BrowserContext:
        """Return an empty browser profile. Chromium is started first if it is not running."""
        if not self._starting or (self._starting.done() and not _running(self._starting)):
            self._starting = asyncio.create_task(self._start())
        browser = await asyncio.shield(self._starting)  # a start that was cut short could not be closed
        agent = f"Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{browser.version} Safari/537.36"
        return await browser.new_context(
            user_agent=f"{agent} {user_agent(self._settings)}",
            viewport={"width": WIDTH, "height": HEIGHT},
            locale="en-US",
            accept_downloads=False,
        )

    def close(self) -> None:
        with contextlib.suppress(Exception):  # a browser that has crashed cannot be asked to close
            asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result(_CLOSE_SECONDS)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self.relay.close()

    async def _start(self) -> Browser:
        playwright = await self._resources.enter_async_context(async_playwright())
        # Chromium's own sandbox does not start as root or in most containers.
        if not (hasattr(os, "geteuid") and os.geteuid() == 0):
            with contextlib.suppress(Error):
                return await self._launch(playwright, sandbox=True)
        try:
            return await self._launch(playwright, sandbox=False)
        except Error as error:
            raise ToolError(
                f"Chromium did not start ({error.message.splitlines()[0]}). Use read() instead. "
                "The user can install it with `playwright install chromium`, or set BROWSER_PATH."
            ) from None

    async def _launch(self, playwright: Playwright, sandbox: bool) -> Browser:
        program = self._settings.browser_path or next(filter(None, map(shutil.which, _PROGRAMS)), None)
        browser = await playwright.chromium.launch(
            executable_path=program,
            args=_FLAGS,
            chromium_sandbox=sandbox,
            proxy={"server": self.relay.url, "bypass": "<-loopback>"},  # by default loopback goes direct
            env={name: value for name, value in os.environ.items() if name.upper().startswith(_INHERITED)},
        )
        self._resources.push_async_callback(browser.close)
        return browser

    async def _stop(self) -> None:
        if self._starting:
            await asyncio.wait([self._starting])
        await self._resources.aclose()


def _running(start: asyncio.Task[Browser]) -> bool:
    return not start.exception() and start.result().is_connected()
