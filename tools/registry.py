"""The one list of tools. The prompt, the sandbox and the traces all read it."""

from __future__ import annotations

import functools
import importlib
import inspect
import logging
import typing
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import GenericAlias
from typing import TYPE_CHECKING, Any, TypeVar, overload

from tools.context import ToolContext, ToolError

if TYPE_CHECKING:
    from settings import Settings

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Tool:
    """A tool's definition. It holds no credentials and no state."""

    function: Callable[..., Any]
    when: Callable[[Settings], bool] | None = None

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @functools.cached_property
    def signature(self) -> inspect.Signature:
        """The signature as the model sees it, without `context`."""
        whole = inspect.signature(self.function, eval_str=True)
        return whole.replace(parameters=[p for p in whole.parameters.values() if p.name != "context"])

    @property
    def usage(self) -> str:
        """A short form for the prompt, such as `read(source: str, page: int = None) -> str`."""
        text = str(self.signature).replace(" | None = None", " = None").replace("typing.", "")
        return self.name + text.replace(" = ", "=").replace(" | ", "|")

    def __call__(self, context: ToolContext, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """Check the model's arguments against the annotations, and run the tool."""
        from pydantic import ValidationError

        try:
            arguments = self.signature.bind(*args, **kwargs).arguments
            for name, value in arguments.items():
                (arguments[name],) = self._validators[name]([value])
        except TypeError as error:
            raise ToolError(f"{error}. Usage: {self.usage}") from None
        except ValidationError as error:
            raise ToolError(f"{name}: {error.errors()[0]['msg']}. Usage: {self.usage}") from None
        if "context" in inspect.signature(self.function).parameters:
            arguments["context"] = context
        if inspect.iscoroutinefunction(self.function):
            import asyncio

            return asyncio.run(self.function(**arguments))
        return self.function(**arguments)

    @functools.cached_property
    def _validators(self) -> dict[str, Callable[[Any], Any]]:
        """Each takes its value in a list, since a model class by itself cannot be given a config."""
        from pydantic import ConfigDict, TypeAdapter

        lenient = ConfigDict(coerce_numbers_to_str=True)  # as in find=2019
        return {
            name: TypeAdapter(GenericAlias(list, parameter.annotation), config=lenient).validate_python
            for name, parameter in self.signature.parameters.items()
        }


_TOOLS: dict[str, Tool] = {}


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(*, when: Callable[[Settings], bool]) -> Callable[[F], F]: ...
def tool(function: Any = None, /, *, when: Callable[[Settings], bool] | None = None) -> Any:
    """Offer a typed function to the agent, described by its docstring; optionally only `when(settings)`.

    Your tool replaces a built-in one of the same name.
    """
    if function is None:
        return functools.partial(tool, when=when)
    definition = Tool(function, when)
    untyped = set(inspect.signature(function).parameters) - set(typing.get_type_hints(function)) - {"context"}
    if untyped:
        raise TypeError(f"Tool {definition.name} needs a type annotation on: {', '.join(sorted(untyped))}.")
    if not definition.description:
        raise TypeError(f"Tool {definition.name} needs a docstring: it is what the model reads about it.")
    _TOOLS[definition.name] = max(definition, _TOOLS.get(definition.name, definition), key=_rank)
    return function


def _rank(candidate: Tool) -> tuple[bool, bool]:
    """Whatever order they load in: a program's own tool, then one added to this package, then a built-in."""
    module = candidate.function.__module__
    return not module.startswith("tools."), module != "tools.builtin"


def available(settings: Settings) -> dict[str, Tool]:
    """The tools that these settings switch on, by name."""
    _import_public_modules()
    return {name: found for name, found in sorted(_TOOLS.items()) if not found.when or found.when(settings)}


@functools.cache
def _import_public_modules() -> None:
    """Modules whose names start with `_` hold no tools and may be heavy, so they load on first use."""
    package = Path(__file__).parent
    for path in sorted(package.rglob("*.py")):
        parts = path.relative_to(package.parent).with_suffix("").parts
        ours = parts[1] in ("files", "media", "web") and "@tool" not in path.read_text(encoding="utf-8")
        if not ours and not any(part.startswith(("_", ".")) for part in parts):
            try:
                importlib.import_module(".".join(parts))
            except Exception as error:
                logging.getLogger(__name__).warning("The tools in %s are left out: %r", path, error)
