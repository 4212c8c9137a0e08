"""What the agent can call. A new tool is one function under `@tool`, in any public module here."""

from tools.context import ToolContext, ToolError
from tools.registry import tool

__all__ = ["ToolContext", "ToolError", "tool"]
