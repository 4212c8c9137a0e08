"""Finds the tools that are saved in files under tools/."""

import functools
import importlib
import inspect
import re
from pathlib import Path
from types import ModuleType
from typing import Any

from smolagents import Tool, ToolCollection

from settings import UserError, export_dotenv
from tools.support.given_tools import as_tools

_FOLDER = Path(__file__).parents[1]
_LIBRARY_FOLDERS = ("files", "media", "web")
_MENTIONS_TOOLS = re.compile(r"@tool\b|\btool\(|smolagents")
_MAY_READ_ENVIRONMENT = re.compile(rb"environ|getenv|smolagents")


@functools.cache
def load_saved_tools() -> list[Tool]:
    """Import the files under tools/, and return their smolagents Tools.

    Functions with our `@tool` are not in the result. They register themselves as their file is imported.
    """
    tools = []
    for path in sorted(_FOLDER.rglob("*.py")):
        if _may_hold_tools(path):
            tools += _load_file(path)
    return as_tools(_without_repeats(tools))


def _module_parts(path: Path) -> tuple[str, ...]:
    """Return a file's place under tools/, such as ("web", "search")."""
    return path.relative_to(_FOLDER).with_suffix("").parts


def _may_hold_tools(path: Path) -> bool:
    parts = _module_parts(path)
    if parts[0] == "support" or any(part.startswith(("_", ".")) for part in parts):
        return False
    if parts[0] in _LIBRARY_FOLDERS:  # their many modules are slow to load
        return bool(_MENTIONS_TOOLS.search(path.read_text("utf-8")))
    return True


def _load_file(path: Path) -> list[Tool]:
    """Import a file and return its smolagents Tools. Raise a UserError that names it if that fails."""
    parts = _module_parts(path)
    try:
        if parts != ("builtin",) and _MAY_READ_ENVIRONMENT.search(path.read_bytes()):
            export_dotenv()
        module = importlib.import_module("tools." + ".".join(parts))
        return as_tools(_tools_in(module))
    except UserError as error:
        reason = str(error)
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"
    raise UserError(f"tools/{'/'.join(parts)}.py did not load. {reason}\nFix it, or start its name with _.")


def _tools_in(module: ModuleType) -> list[Any]:
    """Return a module's tool objects, and those of its Tool classes that nothing else in it uses."""
    objects = []
    classes = []
    for name, value in vars(module).items():
        if name.startswith("_"):
            continue
        is_langchain_tool = type(value).__module__.startswith("langchain_core.tools")
        if is_langchain_tool or isinstance(value, Tool | ToolCollection):
            objects.append(value)
        elif inspect.isclass(value) and issubclass(value, Tool) and value.__module__ == module.__name__:
            classes.append(value)

    instantiated = [type(value) for value in objects]
    unused_classes = []
    for tool_class in classes:
        if tool_class not in instantiated and not tool_class.__subclasses__():
            unused_classes.append(tool_class)
    return _without_repeats(objects + unused_classes)


def _without_repeats(values: list[Any]) -> list[Any]:
    """Return each object once, though it may have several names or be imported by several files."""
    by_identity = {id(value): value for value in values}
    return list(by_identity.values())
