"""What the agent can call. To add a tool, save it in a file in this folder.

docs/reference/extending.md#add-a-tool has an example.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from tools.support.context import ToolContext, ToolError
from tools.support.registry import tool

if TYPE_CHECKING:
    from smolagents import Tool

    from settings import Settings

__all__ = ["ToolContext", "ToolError", "default_tools", "tool"]


def default_tools(settings: Settings | None = None) -> list[Tool]:
    """Return our tools for a stock smolagents agent. They read and save files in the current folder."""
    import machine
    from common import import_smolagents

    machine.prepare()
    import_smolagents()  # late, because every sandbox process imports this package as it starts
    from tools.support.collect import tools_for_current_folder

    return tools_for_current_folder(settings)
