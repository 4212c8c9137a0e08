"""Stands in for Gradio, so that importing an agent's file builds no page and starts no server.

The course's template keeps the agent and its page in one app.py. With the real Gradio, that page's
LoginButton fails outside a Space, and a `launch()` would never return.
"""

from __future__ import annotations

from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_NO_RESULT = "Gradio does nothing under --agent, so it has no result. To call a Space, use gradio_client."


class _StandIn:
    """Any class, function or object of Gradio's. It takes part in building a page, and does nothing."""

    def __init__(self, *_: Any, **__: Any) -> None:
        pass

    def __getattr__(self, name: str) -> _StandIn:
        return _attribute(name)

    def __call__(self, *_: Any, **__: Any) -> _StandIn:
        return _StandIn()

    def __enter__(self) -> _StandIn:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def __or__(self, _other: object) -> _StandIn:  # as in `profile: gr.OAuthProfile | None`
        return self

    __ror__ = __or__

    def __mro_entries__(self, _bases: object) -> tuple[type]:  # as in `class Theme(gr.themes.Base)`
        return (_StandIn,)

    def __str__(self) -> str:
        raise RuntimeError(_NO_RESULT)  # or it could end up in an answer


class _Error(Exception):
    """`gr.Error`, which an agent may raise and catch."""

    def __init__(self, message: str = "", *_: Any, **__: Any) -> None:
        super().__init__(message)


class GradioFinder:
    """For `sys.meta_path`. It answers every import of `gradio` or of a module in it."""

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        package, _dot, _rest = name.partition(".")
        if package != "gradio":
            return None
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True)

    def create_module(self, _spec: ModuleSpec) -> None:
        """Leave it to Python to make an empty module."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(__getattr__=_attribute, __version__="0.0.0", Error=_Error)


def _attribute(name: str) -> _StandIn:
    if name.startswith("_"):  # Python and libraries probe for such names, and believe what they find
        raise AttributeError(name)
    return _StandIn()
