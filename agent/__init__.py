"""Answers one question. Start reading at gaia_agent.py."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agent.code_agent import GaiaCodeAgent
    from agent.gaia_agent import GaiaAgent
    from agent.runtime.router_model import RouterModel
    from agent.task import Result, Step

__all__ = ["GaiaAgent", "GaiaCodeAgent", "Result", "RouterModel", "Step"]
_MODULES = {
    "GaiaAgent": "gaia_agent",
    "GaiaCodeAgent": "code_agent",
    "Result": "task",
    "RouterModel": "runtime.router_model",
    "Step": "task",
}


def __getattr__(name: str) -> Any:
    """Load a public name on first use, because every sandbox process imports this package as it starts."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import machine
    from common import import_smolagents

    machine.prepare()
    import_smolagents()
    module = importlib.import_module(f"agent.{_MODULES[name]}")
    return getattr(module, name)
