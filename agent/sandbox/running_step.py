"""Looks after one step while its code runs: answers its tool calls, and stops it if it runs too long."""

import collections
import contextlib
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from agent.runtime.limits import LimitReached, Limits
from agent.sandbox.process import ConfinedProcess
from agent.sandbox.startup.sandbox_pools import SIGNAL
from agent.sandbox.web import REQUEST
from agent.sandbox.wire import WireMessage
from common import in_thread
from tools import ToolError

MAX_TOOL_CALLS = 200
MAX_REQUESTS = 1000
_TOOLS_AT_ONCE = 8
_CHECK_SECONDS = 0.05
_GRACE_SECONDS = 1.5  # from the interrupt until the process is killed

CallTool = Callable[[str, list[Any], dict[str, Any]], Any]
"""Takes a tool's name, positional arguments and keyword arguments, and returns the tool's result."""


@dataclass(frozen=True)
class Ending:
    """How a step ended."""

    message: WireMessage
    """The process's last message: "done", or "ended" if the process is gone."""
    why_stopped: str
    """If we stopped the step, the words that complete "It was stopped because". Otherwise empty."""


class RunningStep:
    """A step that has been sent to a process.

    Args:
        call_tool: Called in a thread for each tool that the code uses.
        limits: The question's clock and stop signal.
        max_seconds: How long the code itself may run. Time spent waiting for a tool does not count.
    """

    def __init__(
        self, process: ConfinedProcess, call_tool: CallTool, limits: Limits, max_seconds: float
    ) -> None:
        self._process = process
        self._call_tool = call_tool
        self._limits = limits
        self._max_seconds = max_seconds
        self._tool_slots = threading.Semaphore(_TOOLS_AT_ONCE)
        self._calls: list[Future[None]] = []
        self._call_counts: collections.Counter[str] = collections.Counter()
        self._code_seconds = 0.0
        self._why_stopped = ""
        self._kill_at = math.inf

    def serve(self) -> Ending:
        """Answer the code's calls until the step ends."""
        while True:
            message = self._next_message()
            self._raise_if_a_tool_halted()
            if self._is_last(message):
                return Ending(message, self._why_stopped)
            if message:
                self._answer(message)
            self._stop_if_overdue()

    def _next_message(self) -> WireMessage:
        """Wait a moment for a message. The wait counts as the code's time, unless a tool is at work."""
        start = self._limits.elapsed
        message = self._process.receive(_CHECK_SECONDS)
        if all(call.done() for call in self._calls):
            self._code_seconds += self._limits.elapsed - start
        return message

    def _raise_if_a_tool_halted(self) -> None:
        """A stop or a pause inside a tool's thread must end the question too."""
        for call in self._calls:
            if call.done():
                call.result()

    def _is_last(self, message: WireMessage) -> bool:
        if message.get("op") == "ended":
            return not self._process.alive  # the code can send any message, also this one
        return message.get("op") == "done"

    def _answer(self, call: WireMessage) -> None:
        """Start the tool that the code has called, or refuse if the step has made too many calls."""
        if call.get("name") == SIGNAL:
            self._send_signal(call)
            return
        kind = "tool calls"
        allowed = MAX_TOOL_CALLS
        if call.get("name") == REQUEST:
            kind = "HTTP requests"
            allowed = MAX_REQUESTS
        if call.get("op") == "tool" and self._call_counts[kind] < allowed:
            self._call_counts[kind] += 1
            self._calls.append(in_thread(lambda: self._run_tool(call)))
        else:
            self._reply(call, error=f"One step can make at most {allowed} {kind}. Go on in the next step.")

    def _send_signal(self, call: WireMessage) -> None:
        """Signal one of the code's own processes, which it may not do by itself."""
        was_sent = False
        with contextlib.suppress(KeyError, TypeError, ValueError, OverflowError, OSError):
            was_sent = self._process.signal_member(*call["args"])
        self._reply(call, value=was_sent)

    def _run_tool(self, call: WireMessage) -> None:
        try:
            with self._tool_slots:
                value = self._call_tool(str(call["name"]), list(call["args"]), dict(call["kwargs"]))
            self._reply(call, value=value)
        except LimitReached:
            self._reply(call, error="The time for this task ran out.")
        except (ToolError, KeyError, TypeError, ValueError) as error:
            self._reply(call, error=str(error))

    def _reply(self, call: WireMessage, **outcome: Any) -> None:
        self._process.send(op="reply", id=call.get("id"), **outcome)

    def _stop_if_overdue(self) -> None:
        """Interrupt a step that has passed a limit, which keeps its variables. Kill one that goes on."""
        reason = self._reason_to_stop()
        if reason and not self._why_stopped:
            self._why_stopped = reason
            self._kill_at = time.monotonic() + _GRACE_SECONDS
            self._process.interrupt()
        elif time.monotonic() > self._kill_at:
            self._process.kill()

    def _reason_to_stop(self) -> str:
        try:
            self._limits.check()
        except LimitReached:
            return "the time for this task ran out"
        if self._code_seconds > self._max_seconds:
            return f"it ran for more than {self._max_seconds:g} s"
        return ""
