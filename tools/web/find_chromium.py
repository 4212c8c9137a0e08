"""Finds Chromium's program without importing Playwright, which is slow to load."""

import os
import shutil
from pathlib import Path

from settings import Settings

HOW_TO_INSTALL = (
    "Install Chrome or Chromium (`apt install chromium`, or `playwright install chromium`), "
    "or set BROWSER_PATH."
)
_PROGRAMS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "msedge"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)
_CACHES = (".cache", "Library/Caches", "AppData/Local")
_PLAYWRIGHT_PROGRAMS = ("chrome", "chrome.exe", "*.app/Contents/MacOS/*")


def find_chromium(settings: Settings) -> str | None:
    """Return the program that BROWSER_PATH names, or an installed one, or one that Playwright downloaded."""
    if settings.browser_path:
        return shutil.which(settings.browser_path.as_posix())
    if installed := next(filter(None, map(shutil.which, _PROGRAMS)), None):
        return installed
    chosen = os.environ.get("PLAYWRIGHT_BROWSERS_PATH")
    folders = [Path(chosen)] if chosen else [Path.home() / cache / "ms-playwright" for cache in _CACHES]
    found = (
        str(path)
        for folder in folders
        for program in _PLAYWRIGHT_PROGRAMS
        for path in folder.glob(f"chromium-*/chrome-*/{program}")
    )
    return max(found, default=None)


def has_browser(settings: Settings) -> bool:
    """Return whether the browser is on. Unless BROWSER_ENABLED says, it is on wherever Chromium is found."""
    return bool(find_chromium(settings)) if settings.browser_enabled is None else settings.browser_enabled
