"""What the agent can call. A new tool is one function under `@tool`, in any public module here."""

from tools._context import ToolContext, ToolError
from tools._registry import tool

__all__ = ["ToolContext", "ToolError", "tool"]
