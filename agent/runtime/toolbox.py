"""Runs the tool calls that come from the sandbox, each with a time limit and an event in the trace."""

import contextlib
import functools
import time
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote_to_bytes

from smolagents import Tool

from agent.runtime import files
from agent.runtime.attempt import Attempt
from agent.runtime.events import ToolEvent
from agent.runtime.prompts import render
from agent.runtime.recorded_calls import Call
from agent.runtime.web_requests import WebRequests
from agent.sandbox import signatures, wire
from agent.sandbox.packages.installer import Installer
from agent.sandbox.startup.sandbox_packages import INSTALL
from agent.sandbox.web import REQUEST
from redaction import Redactor
from tools import ToolContext, ToolError
from tools.support.function_tool import FunctionTool, describe_tool

_SLACK_SECONDS = 5  # lets a tool that watches the limit itself report what it has


@dataclass(frozen=True)
class ToolCall:
    name: str
    text: str
    """The call as the model might have written it."""
    result: Any
    failed: bool


class Toolbox:
    """One agent's tools and managed agents, and the calls that were made to them."""

    def __init__(self, attempt: Attempt, context: ToolContext) -> None:
        self._attempt, self._context = attempt, context
        self._tools: dict[str, Any] = {}
        self.descriptions = dict.fromkeys(attempt.recording.tool_names - {INSTALL}, "")
        """By name, all that the code can call. A replay also has the recorded tools, which may be gone."""
        self.signatures: dict[str, Any] = {}
        self.installer = context.once(Installer, lambda: Installer(attempt, context.cleanup))
        self._web = WebRequests(attempt, context)
        self.calls: list[ToolCall] = []
        self.files_made: files.Listing = {}

    def add(self, tools: dict[str, Any]) -> None:
        self._tools |= tools
        self.descriptions |= {name: tool.description for name, tool in tools.items()}
        for name, tool in tools.items():
            with contextlib.suppress(TypeError, ValueError):  # a schema that Python has no signature for
                self.signatures[name] = signatures.to_json(signatures.of_tool(tool))

    def call(self, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """Return the tool's result as it is sent to the sandbox, or raise a ToolError for the model."""
        if name != "final_answer" and _holds_a_key([args, kwargs], self._attempt.settings.redactor()):
            raise ToolError(render("holds_key"))
        if name == INSTALL:
            return self.installer.call(self._attempt, *args)
        if name == REQUEST:
            reply = self._web.send(*args)
            self.calls.append(
                ToolCall(name, f"{args[0]} {args[1]}", f"{args[1]}: {reply['status']}", failed=False)
            )
            return reply
        return self._call_tool(name, args, kwargs)

    def _call_tool(self, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """Run a tool, or play its recorded outcome back, and put the call in the trace."""
        settings = self._attempt.settings
        start = time.monotonic()
        tool = self._tools.get(name)
        call = Call(name, settings.redact(wire.as_plain(args)), settings.redact(wire.as_plain(kwargs)))
        result = recorded = error = None
        made = {}
        try:
            if getattr(tool, "shares_trace", False):  # a built-in sub-agent, whose own steps are replayed
                result = self._tools[name](*args, **kwargs)
            else:
                before = files.list_files(self._context.workspace)
                earlier = self._earlier_outcome(call)
                if earlier:
                    call = Call(name, earlier["args"], earlier["kwargs"])
                    result = self._play_back(earlier)
                else:
                    result = self._run(self._tools[name], args, kwargs)
                new = files.changed_files(before, files.list_files(self._context.workspace))
                self.files_made |= new
                if new and not self._attempt.recording.offline:
                    made = files.record_files(self._context, new, str(result))
            recorded = settings.redact(wire.as_json(result))
        except ToolError as problem:
            error = str(problem)
        except TimeoutError:
            error = f"{name} did not finish in time (TOOL_TIMEOUT_SECONDS)."
        except Exception as problem:
            error = f"{name} failed: {type(problem).__name__}: {problem}"
            if isinstance(problem, TypeError) and "argument" in str(problem) and tool:
                error += f". Usage: {describe_tool(tool)}"
        event = call.event(error)
        event["result"] = recorded
        event["made"] = made
        event["seconds"] = round(time.monotonic() - start, 3)
        self._attempt.trace.add(event)
        written = ", ".join([*map(repr, args), *(f"{key}={value!r}" for key, value in kwargs.items())])
        self.calls.append(ToolCall(name, f"{name}({written})", result, failed=error is not None))
        if error is not None:
            raise ToolError(settings.redact(error))
        return recorded

    def _earlier_outcome(self, call: Call) -> ToolEvent | None:
        """Return the recorded call that stands in for this one, or None if the tool is to run."""
        recording = self._attempt.recording
        trace = self._attempt.trace
        has_effect = not _only_reads(self._tools.get(call.name))
        if has_effect or recording.is_sealed(trace.agent):
            return recording.outcome(call, trace, has_effect)
        return None  # run again, it also brings back its pictures, its cookies and its large files

    def _run(self, tool: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        limits, seconds = self._attempt.limits, self._attempt.settings.tool_timeout_seconds + _SLACK_SECONDS
        if isinstance(tool, FunctionTool) and tool.takes_context:
            return limits.call(functools.partial(tool.with_context(self._context), *args, **kwargs), seconds)
        # Any other tool runs in the app's folder and knows nothing of the workspace.
        args, kwargs = [*map(self._full_path, args)], {key: self._full_path(v) for key, v in kwargs.items()}
        start = time.time()
        limit = seconds if isinstance(tool, Tool) else None  # a managed agent has the question's own limits
        result = limits.call(functools.partial(tool, *args, **kwargs), limit)
        return files.fetch_new_files(self._context, result, since=start)

    def _full_path(self, argument: Any) -> Any:
        """Return a workspace file's name as a full path, and any other argument as it is."""
        if isinstance(argument, list):
            return [*map(self._full_path, argument)]
        if isinstance(argument, str) and "." in argument[-12:]:
            with contextlib.suppress(ToolError):
                return str(self._context.path(argument))
        return argument

    def _play_back(self, event: ToolEvent) -> Any:
        if event["error"] is not None:
            raise ToolError(event["error"])
        files.restore_files(self._context, event["made"])
        return wire.from_json(event["result"])


def _only_reads(tool: Any) -> bool:
    """Whether a tool is known to change nothing outside. A browser, an MCP server or a user's tool may."""
    is_built_in = isinstance(tool, FunctionTool) and tool.function.__module__ == "tools.builtin"
    return is_built_in and tool.name != "browser"


def _holds_a_key(arguments: Any, redactor: Redactor) -> bool:
    """Whether one of our keys is anywhere in a call's arguments, also with a URL's escapes undone."""
    if isinstance(arguments, dict):
        return _holds_a_key(list(arguments.items()), redactor)
    if isinstance(arguments, list | tuple):
        return any(_holds_a_key(item, redactor) for item in arguments)
    if arguments is None or isinstance(arguments, int | float):
        return False
    content = arguments if isinstance(arguments, bytes) else str(arguments).encode(errors="replace")
    return any(redactor.finds(reading) for reading in {content, unquote_to_bytes(content)})
