"""The one Chromium that all questions share. Playwright is tied to one thread, so it has an event loop."""

import asyncio
import base64
import contextlib
import json
import os
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Coroutine, Iterator
from pathlib import Path
from typing import Any, TypeVar

from playwright.async_api import Browser, Error, Playwright, async_playwright

from machine import network
from settings import Settings
from tools import ToolError
from tools.web.deadline import Deadline
from tools.web.find_chromium import HOW_TO_INSTALL, find_chromium

T = TypeVar("T")
MAX_RENDERS = 4  # pages that read and tables render at one time, across all questions
_CLOSE_SECONDS = 40
_FLAGS = (
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Nothing may go around the local proxy: no UDP, and no name look-ups of its own.
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
)
# Chromium gets only the environment variables that start with one of these, and so none of the user's keys.
_INHERITED = ("PATH", "HOME", "LANG", "TMP", "TEMP", "SYSTEM", "LOCALAPPDATA", "LD_LIBRARY", "FONTCONFIG")


class Chromium:
    """A browser that starts on first use, and the event loop on which all work with it has to run."""

    def __init__(self, program: str | None) -> None:
        self.render_slots = asyncio.Semaphore(MAX_RENDERS)
        self._program = program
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

    def finish(self, work: Coroutine[Any, Any, None]) -> None:
        """Run a coroutine that closes something. It may fail, since a crashed browser cannot be asked to."""
        with contextlib.suppress(Exception):
            asyncio.run_coroutine_threadsafe(work, self._loop).result(_CLOSE_SECONDS)

    async def browser(self) -> Browser:
        """Return the browser, which is started first if it is not running."""
        if self._starting is None or _failed_or_crashed(self._starting):
            self._starting = asyncio.create_task(self._start())
        return await asyncio.shield(self._starting)  # a start that was cut short could not be closed

    def close(self) -> None:
        """End the browser, and then its event loop."""
        self.finish(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self) -> Browser:
        try:
            playwright = await self._resources.enter_async_context(async_playwright())
        except Exception as error:  # Playwright has no error of its own for a driver that crashes
            raise ToolError(f"Chromium did not start ({error}). Use read() instead.") from None
        # Chromium's own sandbox does not start as root or in most containers.
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        if not is_root:
            with contextlib.suppress(Error):
                return await self._launch(playwright, sandbox=True)
        try:
            return await self._launch(playwright, sandbox=False)
        except Error as error:
            first_line = error.message.splitlines()[0]
            raise ToolError(
                f"Chromium did not start ({first_line}). Use read() instead. For the user: {HOW_TO_INSTALL}"
            ) from None

    async def _launch(self, playwright: Playwright, sandbox: bool) -> Browser:
        options: dict[str, Any] = {
            "executable_path": self._program,
            "args": _FLAGS,
            "chromium_sandbox": sandbox,
            # Each window has its question's proxy. Anything else goes to this name, which does not resolve.
            "proxy": {"server": "http://nowhere.invalid", "bypass": "<-loopback>"},
            "env": _inherited_environment(),
        }
        authorities: list[bytes] = []
        if sys.platform == "linux":  # on Windows and macOS, Chromium reads the system's certificates itself
            authorities = network.unusual_certificates()
        if authorities:
            profile = self._resources.enter_context(_profile_that_trusts(authorities))
            browser_context = await playwright.chromium.launch_persistent_context(profile, **options)
            browser = browser_context.browser
            assert browser
        else:
            browser = await playwright.chromium.launch(**options)
        self._resources.push_async_callback(browser.close)
        return browser

    async def _stop(self) -> None:
        if self._starting:
            await asyncio.wait([self._starting])
        await self._resources.aclose()


_lock = threading.Lock()
# Both are by the path of Chromium's program. None leaves it to Playwright to find one.
_shared: dict[str | None, Chromium] = {}
_user_counts: Counter[str | None] = Counter()


@contextlib.contextmanager
def shared_chromium(settings: Settings) -> Iterator[Chromium]:
    """Yield the process's Chromium. It is closed when its last user leaves."""
    program = _program(settings)
    with _lock:
        if program not in _shared:
            _shared[program] = Chromium(program)
        chromium = _shared[program]
        _user_counts[program] += 1
    try:
        yield chromium
    finally:
        with _lock:
            _user_counts[program] -= 1
            was_last_user = _user_counts[program] == 0
            if was_last_user:
                del _shared[program]
        if was_last_user:
            chromium.close()


def _program(settings: Settings) -> str | None:
    if settings.browser_path:
        return str(settings.browser_path)  # even if it is missing, so that the error names it
    return find_chromium(settings)


def _inherited_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.upper().startswith(_INHERITED)}


@contextlib.contextmanager
def _profile_that_trusts(authorities: list[bytes]) -> Iterator[str]:
    """Yield a temporary profile with the preference that Chromium's CACertificates policy would set."""
    encoded = [base64.b64encode(authority).decode() for authority in authorities]
    preferences = {"certificates": {"ca_certificates": encoded}}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "Default", "Preferences")
        path.parent.mkdir()
        path.write_text(json.dumps(preferences), encoding="utf-8")
        yield folder


def _failed_or_crashed(start: asyncio.Task[Browser]) -> bool:
    if not start.done():
        return False
    if start.exception():
        return True
    return not start.result().is_connected()
