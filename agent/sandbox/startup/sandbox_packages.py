"""Asks the app for a package, at `import` or `pip install`, and makes what it has installed importable."""

import contextlib
import os
import site
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

INSTALL = "pip.install"
"""The name under which the app is called. No tool can have it."""
VARIABLE = "SANDBOX_PACKAGES_FOLDER"
FOLDERS_FILE = "folders.txt"

Call = Callable[..., dict[str, Any]]
"""`call(name, *args)` returns the app's reply, which has a `value` or an `error`."""


def install_on_import(call: Call) -> None:
    if VARIABLE in os.environ:
        add_installed_folders()
        sys.meta_path.append(_Finder(call))


def pip_install(call: Call, words: list[str]) -> int:
    """Print the outcome as pip would, and return its exit code."""
    reply = call(INSTALL, words)
    if "error" in reply:
        print(f"ERROR: {reply['error']}", file=sys.stderr, flush=True)
    else:
        print(reply["value"], flush=True)
    return int("error" in reply)


def add_installed_folders() -> None:
    """Put the question's packages on sys.path, after the app's own."""
    folders = []
    with (
        contextlib.suppress(OSError, KeyError),
        open(f"{os.environ[VARIABLE]}/{FOLDERS_FILE}", encoding="utf-8") as file,  # noqa: PTH123
    ):
        folders = file.read().splitlines()
    for folder in folders:
        if folder not in sys.path:
            site.addsitedir(folder)


class _Finder:
    """Comes last among Python's finders, so it sees only the imports that would fail."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._asked: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if path is not None:
            return None
        add_installed_folders()
        if name not in self._asked and not PathFinder.find_spec(name) and not _imported_by_library():
            if error := self._call(INSTALL, [], name).get("error"):
                raise ModuleNotFoundError(f"No module named {name!r}. {error}", name=name)
            self._asked.add(name)
            add_installed_folders()
        return PathFinder.find_spec(name)


def _imported_by_library() -> bool:
    """Libraries try many optional imports, which must not each start a download."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("importlib", "_frozen_importlib")):
        frame = frame.f_back
    file = frame.f_code.co_filename
    return os.path.isabs(file) and not file.startswith(os.environ.get("SANDBOX_WORKSPACE", ""))  # noqa: PTH117
