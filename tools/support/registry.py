"""The `@tool` decorator, and the list of the functions that it has marked."""

from __future__ import annotations

import functools
import inspect
import typing
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, overload

if TYPE_CHECKING:
    from settings import Settings

F = TypeVar("F", bound=Callable[..., Any])

REGISTERED: dict[tuple[str, str], tuple[Callable[..., Any], Callable[[Settings], bool] | None]] = {}
"""Each function and the condition on which it is offered, by its module and name."""


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(*, when: Callable[[Settings], bool]) -> Callable[[F], F]: ...
def tool(function: Any = None, /, *, when: Callable[[Settings], bool] | None = None) -> Any:
    """Offer a typed function to every agent, described by its docstring; optionally only `when(settings)`.

    Your tool replaces a built-in one of the same name.
    """
    if function is None:
        return functools.partial(tool, when=when)
    check_function(function)
    REGISTERED[function.__module__, function.__name__] = function, when
    return function


def check_function(function: Callable[..., Any]) -> None:
    """Raise TypeError unless the function has the annotations and the docstring that a tool needs."""
    name = function.__name__
    untyped = set(inspect.signature(function).parameters) - set(typing.get_type_hints(function)) - {"context"}
    if untyped:
        raise TypeError(f"Tool {name} needs a type annotation on: {', '.join(sorted(untyped))}.")
    if not (function.__doc__ or "").strip():
        raise TypeError(f"Tool {name} needs a docstring: it is what the model reads about it.")
