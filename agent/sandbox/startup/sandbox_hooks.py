"""Lets the worker change a library just after the model's code imports it, so that none is loaded early."""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any


class _AfterImport:
    """An import finder for one module, which has `change` called when that module has loaded."""

    def __init__(self, name: str, change: Callable[[Any], None]) -> None:
        self._name = name
        self._change = change

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != self._name:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.loader:
            load = spec.loader.exec_module

            def load_and_change(module: Any) -> None:
                load(module)
                self._change(module)

            vars(spec.loader)["exec_module"] = load_and_change
        return spec


def after_import(name: str, change: Callable[[Any], None]) -> None:
    """Call `change(module)` once the module of that name has been imported."""
    if name in sys.modules:
        change(sys.modules[name])
    else:
        sys.meta_path.insert(0, _AfterImport(name, change))
