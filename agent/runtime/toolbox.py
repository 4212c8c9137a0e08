"""Runs the calls that come from the sandbox, each with a time limit and an event in the trace."""

import contextlib
import functools
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote_to_bytes

from smolagents import Tool

from agent.runtime import files, incoming_files, kept_files
from agent.runtime.attempt import Attempt, Outcome
from agent.runtime.call_gate import CallGate
from agent.runtime.events import ToolEvent
from agent.runtime.prompts import render
from agent.runtime.recorded_calls import Call, Redo
from agent.runtime.web_requests import WebRequests
from agent.sandbox import INSTALL, REQUEST, Installer, as_json, as_plain, from_json
from agent.skills.tool import SkillTool
from agent.task import ToolCall
from redaction import Redactor
from tools import ToolContext, ToolError
from tools.support.function_tool import FunctionTool, describe_tool

_SLACK_SECONDS = 5  # lets a tool that watches the limit itself report what it has
_LONGEST_SUFFIX = 12


class Toolbox:
    """One agent's tools and managed agents, and the calls that were made to them."""

    def __init__(self, attempt: Attempt, context: ToolContext) -> None:
        self._attempt = attempt
        self._context = context
        self._web = WebRequests(attempt, context)
        self._gate = CallGate(attempt)
        self.installer = context.once(Installer, self._new_installer)  # sub-agents share the question's
        self.tools: dict[str, Any] = dict.fromkeys(attempt.recorded_tool_names)
        """All that the code can call, by name. A tool that exists only in a recording is None."""
        self.calls: list[ToolCall] = []
        self.files_made: files.Listing = {}

    def add(self, tools: dict[str, Any]) -> None:
        self.tools |= tools

    def call(self, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """Return a call's result as it is sent to the sandbox, or raise a ToolError for the model."""
        with self._gate.passing():
            return self._call(name, args, kwargs)

    def _call(self, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if name != "final_answer" and _holds_a_key([args, kwargs], self._attempt.settings.redactor()):
            raise ToolError(render("holds_key"))
        if name == INSTALL:
            return self._install(*args)
        if name == REQUEST:
            return self._request(*args)

        text = _as_written(name, args, kwargs)
        try:
            outcome = self._call_tool(name, args, kwargs)
        except ToolError:
            self.calls.append(ToolCall(name, text, None, failed=True))
            raise
        self.calls.append(ToolCall(name, text, outcome.value))
        return outcome.result

    # Packages and the web.

    def _new_installer(self) -> Installer:
        installer = Installer(self._attempt.settings, self._attempt.limits)
        self._context.cleanup.callback(installer.close)
        return installer

    def _install(self, words: list[Any], module: str = "") -> str:
        """Install the words that follow `pip install`, or else the listed package that has `module`."""
        if module:
            words = self.installer.words_for_import(module)
            if not words:
                return ""
        words = [str(word) for word in words]

        def install() -> Outcome:
            message = self.installer.install(words)
            return Outcome(message, message)

        # A replay needs the package too, but gets only those that the recorded run got.
        call = Call(INSTALL, words, {})
        outcome = self._attempt.recorded(call, install, lambda _: install().value, Redo.ALWAYS)
        return str(outcome.value)

    def _request(self, method: str, url: str, *details: Any) -> dict[str, Any]:
        reply = self._web.send(method, url, *details)
        self.calls.append(ToolCall(REQUEST, f"{method} {url}", f"{url}: {reply['status']}"))
        return reply

    # Tools and managed agents.

    def _call_tool(self, name: str, args: list[Any], kwargs: dict[str, Any]) -> Outcome:
        """Return what a tool returns, or what it returned in an earlier attempt."""
        redact = self._attempt.settings.redact
        call = Call(name, redact(as_plain(args)), redact(as_plain(kwargs)))
        tool: Any = self.tools.get(name)
        if getattr(tool, "shares_trace", False):  # a built-in sub-agent, whose own steps are recorded
            return self._attempt.traced(call, lambda: self._outcome(name, lambda: tool(*args, **kwargs)))

        if isinstance(tool, SkillTool):
            return self._attempt.recorded(
                call, lambda: self._load_skill(tool, args, kwargs), self._restore, Redo.IF_NOT_KEPT
            )

        before = files.list_files(self._context.workspace)

        def run() -> Outcome:
            outcome = self._outcome(name, lambda: self._run(self.tools[name], args, kwargs))
            made = kept_files.record_files(self._context, self._files_since(before), str(outcome.value))
            return Outcome(outcome.value, outcome.result, made)

        redo = Redo.ALWAYS if _only_reads(tool) else Redo.NEVER
        outcome = self._attempt.recorded(call, run, self._restore, redo)
        self.files_made |= self._files_since(before)
        return outcome

    def _restore(self, earlier: ToolEvent) -> Any:
        """Bring back the files that a recorded call made, and return its result."""
        kept_files.restore_files(self._context, earlier["made"])
        return from_json(earlier["result"])

    def _load_skill(self, tool: SkillTool, args: list[Any], kwargs: dict[str, Any]) -> Outcome:
        """Copy a skill into the workspace. The trace keeps all of it, so a replay needs no skill's folder."""
        loaded = tool.load(self._attempt.settings.redactor(), *args, **kwargs)
        kept_files.restore_files(self._context, loaded.files)
        result = {"instructions": loaded.text, "folder": loaded.folder}
        return Outcome(result, as_json(result), loaded.files)

    def _outcome(self, name: str, run: Callable[[], Any]) -> Outcome:
        """Return what `run` returns. Any error becomes a ToolError that tells the model what went wrong."""
        try:
            result = run()
            return Outcome(result, self._attempt.settings.redact(as_json(result)))
        except ToolError:
            raise
        except TimeoutError:
            raise ToolError(f"{name} did not finish in time (TOOL_TIMEOUT_SECONDS).") from None
        except Exception as error:
            message = f"{name} failed: {type(error).__name__}: {error}"
            is_wrong_call = isinstance(error, TypeError) and "argument" in str(error)
            if is_wrong_call and self.tools.get(name):
                message += f". Usage: {describe_tool(self.tools[name])}"
            raise ToolError(message) from None

    def _run(self, tool: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        limits = self._attempt.limits
        seconds: float | None = self._attempt.settings.tool_timeout_seconds + _SLACK_SECONDS
        if isinstance(tool, FunctionTool) and tool.takes_context:
            return limits.call(functools.partial(tool.with_context(self._context), *args, **kwargs), seconds)

        # Any other tool runs in the app's folder, and knows nothing of the workspace.
        args = self._with_full_paths(args)
        kwargs = {name: self._with_full_paths(value) for name, value in kwargs.items()}
        if not isinstance(tool, Tool):
            seconds = None  # a managed agent has the question's own limits
        start = time.time()
        result = limits.call(functools.partial(tool, *args, **kwargs), seconds)
        return incoming_files.fetch_new_files(self._context, result, since=start)

    def _with_full_paths(self, argument: Any) -> Any:
        """Return a workspace file's name as a full path, also in a list, and anything else as it is."""
        if isinstance(argument, list):
            return [self._with_full_paths(item) for item in argument]
        if isinstance(argument, str) and "." in argument[-_LONGEST_SUFFIX:]:
            with contextlib.suppress(ToolError):
                return str(self._context.path(argument))
        return argument

    def _files_since(self, before: files.Listing) -> files.Listing:
        return files.changed_files(before, files.list_files(self._context.workspace))


def _as_written(name: str, args: list[Any], kwargs: dict[str, Any]) -> str:
    """Return a call as the model might have written it."""
    arguments = [repr(value) for value in args]
    arguments += [f"{keyword}={value!r}" for keyword, value in kwargs.items()]
    return f"{name}({', '.join(arguments)})"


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
    if not isinstance(arguments, bytes):
        arguments = str(arguments).encode(errors="replace")
    readings = {arguments, unquote_to_bytes(arguments)}
    return any(redactor.finds(reading) for reading in readings)
