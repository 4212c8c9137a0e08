"""Gathers an agent's tools: the built-in ones, those saved under tools/, MCP servers', and its own."""

import atexit
import contextlib
import functools
import importlib
import inspect
import pkgutil
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from smolagents import Tool, ToolCollection

from settings import Settings, UserError, export_dotenv
from tools.support import registry
from tools.support.function_tool import FunctionTool

_FOLDER = Path(__file__).parents[1]
_MAY_HOLD_TOOLS = re.compile(r"@tool\b|\btool\(|smolagents")
_from_function = functools.cache(FunctionTool)


def collect_tools(settings: Settings, own: Iterable[Tool] = ()) -> list[Tool]:
    """Return the tools, sorted by name. Where two have one name, the later kind in this list wins:

    built-in, saved under tools/, marked with our `@tool` elsewhere, the agent's `own`.
    """
    # Each entry has its rank, the tool, and the condition on which it is offered.
    found: list[tuple[int, Tool, Any]] = [(1, tool, None) for tool in _saved_tools()]
    for (module, _), (function, when) in list(registry.REGISTERED.items()):
        rank = 0 if module == "tools.builtin" else 1 if module.startswith("tools.") else 2
        found.append((rank, _from_function(function), when))
    found += [(3, tool, None) for tool in own]
    chosen = {tool.name: (tool, when) for _, tool, when in sorted(found, key=lambda entry: entry[0])}
    tools = [tool for _, (tool, when) in sorted(chosen.items()) if not when or when(settings)]
    if settings.mcp_config:
        from tools.support.mcp_servers import mcp_tools

        tools += mcp_tools(settings.mcp_config, taken={*chosen, "final_answer"})
    return tools


def as_tools(given: Any) -> list[Tool]:
    """Return what was passed as `tools` as smolagents Tools, or raise a UserError that names what is not."""
    tools = list(_flatten(given or ()))
    for name, count in Counter(found.name for found in tools).items():
        if count > 1:
            raise UserError(f"{count} tools are named {name}. Give each a name of its own.")
    return tools


def tools_for_current_folder(settings: Settings | None) -> list[Tool]:
    """Return the tools with a context in the current folder, which lasts until the program ends."""
    settings, cleanup = settings or Settings.load(), contextlib.ExitStack()
    atexit.register(cleanup.close)
    # The only place where this package calls up to `agent`, which has the sandbox and the models.
    open_context = pkgutil.resolve_name("agent.runtime.tool_context:standalone_context")
    context = cleanup.enter_context(open_context(settings, Path.cwd().resolve()))
    return [t.with_context(context) if isinstance(t, FunctionTool) else t for t in collect_tools(settings)]


def _flatten(item: Any) -> Iterator[Tool]:
    if isinstance(item, Tool):
        if "ToolContext" in str(inspect.signature(item.forward)):
            raise UserError(
                f"{item.name} takes a ToolContext, which smolagents' @tool cannot pass. Remove @tool."
            )
        yield item
    elif isinstance(item, ToolCollection):
        yield from _flatten(item.tools)
    elif inspect.isroutine(item) or (inspect.isclass(item) and issubclass(item, Tool)):
        try:
            if inspect.isroutine(item):
                registry.check_function(item)
            made = item() if inspect.isclass(item) else FunctionTool(item)
        except Exception as error:
            raise UserError(f"{item.__name__} cannot be used as a tool. {error}") from None
        yield made
    elif isinstance(item, Iterable) and not isinstance(item, str | bytes) and not hasattr(item, "invoke"):
        for inner in item:
            yield from _flatten(inner)
    else:
        name, fix = getattr(item, "name", None) or repr(item), "Pass a @tool, a Tool or a ToolCollection."
        if hasattr(item, "invoke"):
            fix = "Wrap a LangChain tool in smolagents' Tool.from_langchain(...)."
        elif hasattr(item, "__enter__"):
            fix = "Open it in a `with` block and pass what that gives, or use the setting MCP_CONFIG."
        raise UserError(f"{name} cannot be used as a tool. {fix}")


@functools.cache
def _saved_tools() -> list[Tool]:
    """Import the files under tools/, and return their smolagents Tools. Our `@tool` registers the rest."""
    found: list[Any] = []
    for path in sorted(_FOLDER.rglob("*.py")):
        parts = path.relative_to(_FOLDER).with_suffix("").parts
        if parts[0] == "support" or any(part.startswith(("_", ".")) for part in parts):
            continue
        # The readers' many modules are slow to load, so there a file's text must mention tools.
        if parts[0] in ("files", "media", "web") and not _MAY_HOLD_TOOLS.search(path.read_text("utf-8")):
            continue
        try:
            if parts != ("builtin",) and re.search(rb"environ|getenv|smolagents", path.read_bytes()):
                export_dotenv()
            found += as_tools(_tools_in(importlib.import_module(".".join(("tools", *parts)))))
        except Exception as error:
            reason = error if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
            raise UserError(
                f"tools/{'/'.join(parts)}.py did not load. {reason}\nFix it, or start its name with _."
            ) from None
    return as_tools(list({id(tool): tool for tool in found}.values()))


def _tools_in(module: ModuleType) -> list[Any]:
    """Return a module's tool objects, and those of its Tool classes that nothing else in it uses."""
    values = [value for name, value in vars(module).items() if not name.startswith("_")]
    langchain = [value for value in values if type(value).__module__.startswith("langchain_core.tools")]
    objects = [value for value in values if isinstance(value, Tool | ToolCollection)] + langchain
    classes = [value for value in values if inspect.isclass(value) and issubclass(value, Tool)]
    own = [kind for kind in classes if kind.__module__ == module.__name__]
    unused = [kind for kind in own if not kind.__subclasses__() and kind not in map(type, objects)]
    return list({id(value): value for value in objects + unused}.values())
