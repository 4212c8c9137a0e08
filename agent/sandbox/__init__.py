"""Confined child processes, for the model's code and for file parsers. Start reading at sandbox.py.

The rest of the app uses the names below and two modules: `level` says how far this machine can confine a
process, and `workspace` makes the folder that one works in.

Inside, `interpreter` and `parsers` each start a `process`. That child runs `worker`, which calls `confine`
first. The two talk through `wire`. While the model's code runs, `running_step` answers its tool calls.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agent.sandbox.interpreter import StepOutput
    from agent.sandbox.loaded_skills import SKILLS_FOLDER
    from agent.sandbox.packages.installer import Installer
    from agent.sandbox.packages.listed import package_cache
    from agent.sandbox.resources import shared_memory
    from agent.sandbox.sandbox import Sandbox
    from agent.sandbox.startup.sandbox_packages import INSTALL
    from agent.sandbox.web import REQUEST
    from agent.sandbox.wire import as_json, as_plain, from_json

__all__ = [
    "INSTALL",
    "REQUEST",
    "SKILLS_FOLDER",
    "Installer",
    "Sandbox",
    "StepOutput",
    "as_json",
    "as_plain",
    "from_json",
    "package_cache",
    "shared_memory",
]
_MODULES = {
    "INSTALL": "startup.sandbox_packages",
    "REQUEST": "web",
    "SKILLS_FOLDER": "loaded_skills",
    "Installer": "packages.installer",
    "Sandbox": "sandbox",
    "StepOutput": "interpreter",
    "as_json": "wire",
    "as_plain": "wire",
    "from_json": "wire",
    "package_cache": "packages.listed",
    "shared_memory": "resources",
}


def __getattr__(name: str) -> Any:
    """Load a public name on first use, because every sandbox process imports this package as it starts."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = importlib.import_module(f"{__name__}.{_MODULES[name]}")
    return getattr(module, name)
