"""`after_import`, for the worker's modules. It is defined in `startup`, where scripts can use it too."""

from agent.sandbox.startup.sandbox_hooks import after_import

__all__ = ["after_import"]
