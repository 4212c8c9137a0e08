"""Asks the app for a package, at `import` or `pip install`, and makes what it has installed importable."""

import os
import site
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

INSTALL = "pip.install"
"""The name under which the app is called. No tool can have it."""
FOLDER_VARIABLE = "SANDBOX_PACKAGES_FOLDER"
"""The environment variable with the installer's folder, in which FOLDERS_FILE lists the packages' folders."""
FOLDERS_FILE = "folders.txt"
WORKSPACE_VARIABLE = "SANDBOX_WORKSPACE"
_IMPORT_MACHINERY = ("importlib", "_frozen_importlib")

Ask = Callable[..., dict[str, Any]]
"""`ask(name, *args)` returns the app's reply, which has a `value` or an `error`."""


def install_on_import(ask: Ask) -> None:
    """Have an `import` that would fail first ask the app to install the package."""
    if FOLDER_VARIABLE in os.environ:
        add_installed_folders()
        sys.meta_path.append(_Finder(ask))


def pip_install(ask: Ask, words: list[str]) -> int:
    """Have the app do `pip install`. Print the outcome as pip would, and return its exit code."""
    reply = ask(INSTALL, words)
    if "error" in reply:
        print(f"ERROR: {reply['error']}", file=sys.stderr, flush=True)
        return 1
    print(reply["value"], flush=True)
    return 0


def add_installed_folders() -> None:
    """Put the question's packages on sys.path, after the app's own."""
    for folder in _installed_folders():
        if folder not in sys.path:
            site.addsitedir(folder)


def _installed_folders() -> list[str]:
    if FOLDER_VARIABLE not in os.environ:
        return []
    try:
        # Without pathlib, which would slow the start of every script.
        with open(f"{os.environ[FOLDER_VARIABLE]}/{FOLDERS_FILE}", encoding="utf-8") as file:  # noqa: PTH123
            return file.read().splitlines()
    except OSError:
        return []


class _Finder:
    """Comes last among Python's finders, so it sees only the imports that would fail."""

    def __init__(self, ask: Ask) -> None:
        self._ask = ask
        self._asked: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if path is not None:  # a module inside a package
            return None
        add_installed_folders()
        if name not in self._asked and not PathFinder.find_spec(name) and not _imported_by_library():
            self._install(name)
        return PathFinder.find_spec(name)

    def _install(self, name: str) -> None:
        error = self._ask(INSTALL, [], name).get("error")
        if error:
            raise ModuleNotFoundError(f"No module named {name!r}. {error}", name=name)
        self._asked.add(name)
        add_installed_folders()


def _imported_by_library() -> bool:
    """Whether a library is importing, and not the code. Their optional imports must start no download."""
    frame = sys._getframe(2)  # what called `find_spec`
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_IMPORT_MACHINERY):
        frame = frame.f_back
    file = frame.f_code.co_filename
    is_in_workspace = file.startswith(os.environ.get(WORKSPACE_VARIABLE, ""))
    return os.path.isabs(file) and not is_in_workspace  # noqa: PTH117
