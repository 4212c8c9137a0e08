"""Counts the steps, tool calls and tokens of every smolagents agent that works on a question.

It watches smolagents' classes and not one agent, since the agent that is named is often a wrapper, as the
course's BasicAgent is, and may have managed agents.
"""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

from .loading import is_instance_of


class Tally:
    """What one question has used so far."""

    def __init__(self) -> None:
        self._lock = threading.Lock()  # a ToolCallingAgent calls tools, and managed agents, in threads
        self._steps = 0
        self._tool_calls = 0
        self._input_tokens = 0
        self._output_tokens = 0
        self._has_uncounted_reply = False

    def add_step(self, agent: Any, step: Any) -> None:
        """Count a step of any kind. A plan, and the best answer after the last step, add only tokens."""
        usage = getattr(step, "token_usage", None)
        is_past_the_limit = is_instance_of(getattr(step, "error", None), "AgentMaxStepsError")
        with self._lock:
            if is_instance_of(step, "ActionStep") and not is_past_the_limit:
                self._steps += 1
            if usage:
                self._input_tokens += usage.input_tokens
                self._output_tokens += usage.output_tokens
            elif getattr(step, "model_output_message", None):
                self._has_uncounted_reply = True
            if is_instance_of(agent, "GaiaCodeAgent"):  # it also makes requests that belong to no step
                self._has_uncounted_reply = True

    def add_tool_call(self, tool: Any) -> None:
        if tool.name != "final_answer":
            with self._lock:
                self._tool_calls += 1

    def known_counts(self) -> dict[str, int]:
        """Return the counts by name. One that cannot be known is left out, and is never 0."""
        counts = {}
        if self._steps:
            counts["steps"] = self._steps
            counts["tool_calls"] = self._tool_calls
        if self._input_tokens and not self._has_uncounted_reply:
            counts["input_tokens"] = self._input_tokens
            counts["output_tokens"] = self._output_tokens
        return counts


@contextlib.contextmanager
def smolagents_into(tally: Tally) -> Iterator[None]:
    """Add what smolagents does meanwhile to the tally, if the agent's file has imported it."""
    smolagents = sys.modules.get("smolagents")
    agent_class = getattr(smolagents, "MultiStepAgent", None)
    tool_class = getattr(smolagents, "Tool", None)

    def on_step(agent: Any, memory_step: Any, *_: Any, **__: Any) -> None:
        tally.add_step(agent, memory_step)

    def on_tool_call(*arguments: Any, **_: Any) -> None:
        tally.add_tool_call(arguments[0])  # it has no name here, as a tool's own inputs can have any

    with _watching(agent_class, "_finalize_step", on_step), _watching(tool_class, "__call__", on_tool_call):
        yield


@contextlib.contextmanager
def _watching(owner: Any, method_name: str, watcher: Callable[..., None]) -> Iterator[None]:
    """Have each call of a class's method call `watcher` first. Do nothing if there is no such method."""
    if owner is None or method_name not in vars(owner):
        yield
        return
    original = vars(owner)[method_name]
    method = getattr(owner, method_name)  # not the same, if OpenTelemetry has wrapped it

    def watched(*args: Any, **kwargs: Any) -> Any:
        watcher(*args, **kwargs)
        return method(*args, **kwargs)

    setattr(owner, method_name, watched)
    try:
        yield
    finally:
        setattr(owner, method_name, original)
