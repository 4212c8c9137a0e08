"""The `@tool` decorator, and the list of the functions that it has marked."""

from __future__ import annotations

import functools
import inspect
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar, overload

from tools.support.context import ToolContext

if TYPE_CHECKING:
    from settings import Settings

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Registration:
    """A function marked with `@tool`, and the condition on which it is offered, if there is one."""

    function: Callable[..., Any]
    when: Callable[[Settings], bool] | None


REGISTERED: dict[str, Registration] = {}
"""By the function's module and name, so that running a notebook's cell again replaces its tool."""


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(*, when: Callable[[Settings], bool]) -> Callable[[F], F]: ...
def tool(function: Any = None, /, *, when: Callable[[Settings], bool] | None = None) -> Any:
    """Offer a typed function to every agent. The model reads its signature and its docstring.

    Your tool replaces a built-in one of the same name. With `@tool(when=condition)`, it is offered only
    if `condition(settings)` is true.
    """
    if function is None:
        return functools.partial(tool, when=when)
    check_function(function)
    REGISTERED[f"{function.__module__}:{function.__name__}"] = Registration(function, when)
    return function


def check_function(function: Callable[..., Any]) -> None:
    """Raise TypeError unless the function has the annotations and the docstring that a tool needs."""
    name = function.__name__
    annotations = typing.get_type_hints(function)
    model_parameters = list(inspect.signature(function).parameters)
    if takes_context(function):
        model_parameters.remove("context")

    untyped = set(model_parameters) - set(annotations)
    if untyped:
        raise TypeError(f"Tool {name} needs a type annotation on: {', '.join(sorted(untyped))}.")
    if any(_is_context_type(annotations[parameter]) for parameter in model_parameters):
        raise TypeError(f"Tool {name} can take a ToolContext only as its first parameter, named context.")
    if not (function.__doc__ or "").strip():
        raise TypeError(f"Tool {name} needs a docstring: it is what the model reads about it.")


def takes_context(function: Callable[..., Any]) -> bool:
    """Whether the first parameter is named `context`, and is annotated as ToolContext or not at all.

    Any other parameter of that name, such as `context: str`, is for the model to fill.
    """
    parameters = list(inspect.signature(function).parameters.values())
    if not parameters:
        return False
    first = parameters[0]
    if first.name != "context" or first.kind in (first.VAR_POSITIONAL, first.VAR_KEYWORD):
        return False
    annotations = typing.get_type_hints(function)
    return "context" not in annotations or _is_context_type(annotations["context"])


def _is_context_type(annotation: Any) -> bool:
    return annotation in (ToolContext, ToolContext | None)
