"""Turns whatever a user gives as `tools` into smolagents Tools, or says why it cannot be one."""

import inspect
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from smolagents import Tool, ToolCollection

from settings import UserError
from tools.support.function_tool import FunctionTool
from tools.support.registry import check_function


def as_tools(given: Any) -> list[Tool]:
    """Return what was passed as `tools` as smolagents Tools, or raise a UserError that names what is not."""
    tools = list(_flatten(given or ()))
    name_counts = Counter(tool.name for tool in tools)
    for name, count in name_counts.items():
        if count > 1:
            raise UserError(f"{count} tools are named {name}. Give each a name of its own.")
    return tools


def _flatten(item: Any) -> Iterator[Tool]:
    """Yield the Tools in a tool, a function, a Tool class, a ToolCollection, or a list of any of those."""
    if isinstance(item, Tool):
        _check_takes_no_context(item)
        yield item
    elif isinstance(item, ToolCollection):
        yield from _flatten(item.tools)
    elif inspect.isroutine(item) or _is_tool_class(item):
        yield _make_tool(item)
    elif _is_container(item):
        for inner in item:
            yield from _flatten(inner)
    else:
        name = getattr(item, "name", None) or repr(item)
        raise UserError(f"{name} cannot be used as a tool. {_how_to_fix(item)}")


def _check_takes_no_context(tool: Tool) -> None:
    if "ToolContext" in str(inspect.signature(tool.forward)):
        raise UserError(
            f"{tool.name} takes a ToolContext, which smolagents' @tool cannot pass. Remove @tool."
        )


def _is_tool_class(item: Any) -> bool:
    return inspect.isclass(item) and issubclass(item, Tool)


def _is_langchain_tool(item: Any) -> bool:
    return hasattr(item, "invoke")


def _is_container(item: Any) -> bool:
    """Whether it holds tools. Text and a LangChain tool can be iterated over too, but do not."""
    if isinstance(item, str | bytes) or _is_langchain_tool(item):
        return False
    return isinstance(item, Iterable)


def _make_tool(function_or_class: Any) -> Tool:
    try:
        if inspect.isclass(function_or_class):
            return function_or_class()
        check_function(function_or_class)
        return FunctionTool(function_or_class)
    except Exception as error:
        raise UserError(f"{function_or_class.__name__} cannot be used as a tool. {error}") from None


def _how_to_fix(item: Any) -> str:
    if _is_langchain_tool(item):
        return "Wrap a LangChain tool in smolagents' Tool.from_langchain(...)."
    if hasattr(item, "__enter__"):
        return "Open it in a `with` block and pass what that gives, or use the setting MCP_CONFIG."
    return "Pass a @tool, a Tool or a ToolCollection."
