"""Gathers an agent's tools: the built-in ones, those saved under tools/, MCP servers', and its own."""

import atexit
import contextlib
import functools
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from smolagents import Tool

from settings import Settings
from tools.support import registry
from tools.support.function_tool import FunctionTool
from tools.support.saved_tools import load_saved_tools

_tool_for_function = functools.cache(FunctionTool)


class _ToolOrigin(IntEnum):
    """Where a tool comes from. Of two tools with one name, the one with the higher origin is used."""

    BUILT_IN = 0
    SAVED_UNDER_TOOLS = 1
    MARKED_ELSEWHERE = 2
    GIVEN_TO_THE_AGENT = 3


@dataclass(frozen=True)
class _ToolOffer:
    tool: Tool
    origin: _ToolOrigin
    when: Callable[[Settings], bool] | None = None


def collect_tools(settings: Settings, given: Iterable[Tool] = ()) -> list[Tool]:
    """Return all of an agent's tools, sorted by name, followed by those of the MCP servers.

    A tool that is `given` replaces any other of the same name, and a user's replaces a built-in one.
    """
    offers = sorted(_all_offers(given), key=lambda offer: offer.origin)
    winners = {offer.tool.name: offer for offer in offers}

    tools = []
    for name in sorted(winners):
        offer = winners[name]
        if offer.when is None or offer.when(settings):
            tools.append(offer.tool)

    if settings.mcp_config:
        from tools.support.mcp_tools import mcp_tools

        tools += mcp_tools(settings.mcp_config, taken={*winners, "final_answer"})
    return tools


def tools_for_current_folder(settings: Settings | None) -> list[Tool]:
    """Return the tools with a context in the current folder, which lasts until the program ends."""
    settings = settings or Settings.load()
    cleanup = contextlib.ExitStack()
    atexit.register(cleanup.close)
    # The only place where this package calls up to `agent`, which has the sandbox and the models.
    open_context = pkgutil.resolve_name("agent.runtime.tool_context:standalone_context")
    context = cleanup.enter_context(open_context(settings, Path.cwd().resolve()))

    tools = []
    for tool in collect_tools(settings):
        if isinstance(tool, FunctionTool):
            tool = tool.with_context(context)
        tools.append(tool)
    return tools


def _all_offers(given: Iterable[Tool]) -> list[_ToolOffer]:
    offers = []
    for tool in load_saved_tools():  # first, because importing those files fills the registry
        offers.append(_ToolOffer(tool, _ToolOrigin.SAVED_UNDER_TOOLS))
    for registration in list(registry.REGISTERED.values()):
        function = registration.function
        origin = _origin_of(function.__module__)
        offers.append(_ToolOffer(_tool_for_function(function), origin, registration.when))
    for tool in given:
        offers.append(_ToolOffer(tool, _ToolOrigin.GIVEN_TO_THE_AGENT))
    return offers


def _origin_of(module_name: str) -> _ToolOrigin:
    if module_name == "tools.builtin":
        return _ToolOrigin.BUILT_IN
    if module_name.startswith("tools."):
        return _ToolOrigin.SAVED_UNDER_TOOLS
    return _ToolOrigin.MARKED_ELSEWHERE
