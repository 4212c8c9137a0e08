"""Imports the agent that `module:callable` or `path/to/file.py:callable` names."""

from __future__ import annotations

import functools
import importlib
import inspect
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

from .no_gradio import GradioFinder

OUR_MODULES = {
    "agent",
    "agentbeats",
    "cli",
    "common",
    "gaia_client",
    "harness",
    "machine",
    "redaction",
    "scoring",
    "settings",
    "tools",
    "ui",
}


class _TheirsFirst:
    """Imports their module when it has the name of one of ours, even a package with no __init__.py."""

    def __init__(self, folders: list[str]) -> None:
        self._folders = folders

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        if name not in OUR_MODULES:
            return None
        spec = PathFinder.find_spec(name, self._folders)
        if spec and spec.submodule_search_locations:  # or it would be worked out again from all of sys.path
            spec.submodule_search_locations = list(spec.submodule_search_locations)
        return spec


@functools.lru_cache
def load(target: str) -> Any:
    """Return what to call with each question. Of a class, that is an instance."""
    module, _, name = target.rpartition(":")
    colon_is_a_drives = "\\" in name or "/" in name  # as in C:\agent.py
    if not module or not name or colon_is_a_drives:
        raise ValueError("write it as module:callable or path/to/file.py:callable")

    found = _import(module)
    for attribute in name.split("."):
        found = getattr(found, attribute)
    if inspect.isclass(found):
        found = found()
    if is_instance_of(found, "MultiStepAgent"):
        found = found.run  # calling a smolagents agent would ask it for a managed agent's long report
    if not callable(found):
        raise TypeError(f"{name} cannot be called")
    return found


def is_instance_of(value: object, class_name: str) -> bool:
    """Like `isinstance`, for a class of a library that may not be installed."""
    return any(kind.__name__ == class_name for kind in type(value).__mro__)


def _import(module: str) -> Any:
    """Import a module of the current folder, or a file. Its own imports look in its folder first."""
    folder = Path.cwd()
    if module.endswith(".py"):
        file = Path(module).resolve(strict=True)
        folder = file.parent
        module = file.stem
    # An empty entry stands for the current folder, which need not be theirs.
    sys.path[:] = [str(folder), *filter(None, sys.path)]
    python_path = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    their_folders = [str(folder), *filter(None, python_path)]
    sys.meta_path[:0] = [_TheirsFirst(their_folders), GradioFinder()]
    return importlib.import_module(module)
