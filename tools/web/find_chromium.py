"""Finds Chromium's program without importing Playwright, which is slow to load."""

import importlib.util
import os
import shutil
from pathlib import Path

from settings import Settings

HOW_TO_INSTALL = (
    "Install Chrome or Chromium (`apt install chromium`, or `playwright install chromium`), "
    "or set BROWSER_PATH."
)
_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "msedge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)
# Each of these two has an entry for Linux, for macOS and for Windows.
_CACHE_FOLDERS = (".cache", "Library/Caches", "AppData/Local")
_PLAYWRIGHT_PROGRAMS = ("chrome", "*.app/Contents/MacOS/*", "chrome.exe")


def find_chromium(settings: Settings) -> str | None:
    """Return the program that BROWSER_PATH names, or an installed one, or one that Playwright downloaded."""
    if settings.browser_path:
        return shutil.which(settings.browser_path.as_posix())
    for program in _PROGRAMS:
        installed = shutil.which(program)
        if installed:
            return installed
    return _newest_playwright_download()


def has_browser(settings: Settings) -> bool:
    """Return whether the browser is on. Unless BROWSER_ENABLED says, it takes Playwright and Chromium."""
    if settings.browser_enabled is not None:
        return settings.browser_enabled
    return bool(importlib.util.find_spec("playwright") and find_chromium(settings))


def _newest_playwright_download() -> str | None:
    downloads = []
    for folder in _playwright_folders():
        for program in _PLAYWRIGHT_PROGRAMS:
            downloads += [str(path) for path in folder.glob(f"chromium-*/chrome-*/{program}")]
    return max(downloads, default=None)  # a path holds its build's number


def _playwright_folders() -> list[Path]:
    chosen = os.environ.get("PLAYWRIGHT_BROWSERS_PATH")
    if chosen:
        return [Path(chosen)]
    return [Path.home() / cache / "ms-playwright" for cache in _CACHE_FOLDERS]
