"""The tool calls and HTTP requests of an earlier attempt, and which of them a call of this attempt is."""

import json
import threading
from dataclasses import dataclass
from typing import Any

from agent.runtime.events import IntentEvent, ToolEvent
from agent.sandbox.web import REQUEST

_taking = threading.Lock()  # not in the object, which is pickled for a Dask worker


@dataclass(frozen=True)
class Call:
    """A tool call or an HTTP request, as the trace has it."""

    name: str
    args: list[Any]
    kwargs: dict[str, Any]

    @property
    def target(self) -> str:
        """What is called: the tool, or the method and the site."""
        if self.name != REQUEST:
            return self.name
        method, url = self.args
        return " ".join([method, *url.split("/")[:3]])

    def event(self, error: str | None = None) -> ToolEvent:
        """Return the trace's event for this call, with no result yet."""
        return ToolEvent(
            type="tool",
            name=self.name,
            args=self.args,
            kwargs=self.kwargs,
            result=None,
            error=error,
            seconds=0,
        )

    def __str__(self) -> str:
        return json.dumps([self.name, self.args, self.kwargs], sort_keys=True)


@dataclass(eq=False)
class RecordedCall:
    call: Call
    reply_number: int
    """Which of the agent's replies held the code that made the call."""
    outcome: ToolEvent | None = None
    """None if the attempt ended during the call, so that nobody knows whether it took effect."""


class RecordedCalls:
    """One agent's recorded calls. Each is handed out once."""

    def __init__(self) -> None:
        self._by_text: dict[str, list[RecordedCall]] = {}
        self._unused: list[RecordedCall] = []
        self._under_way: list[RecordedCall] = []
        self._replies_with_threads: set[int] = set()

    def add(self, event: IntentEvent | ToolEvent, reply_number: int) -> None:
        """Take in the next event of the trace: the start of a call, or its outcome."""
        call = Call(event["name"], event["args"], event["kwargs"])
        if event["type"] == "intent":
            if any(other.reply_number == reply_number for other in self._under_way):
                self._replies_with_threads.add(reply_number)
            self._under_way.append(self._new(call, reply_number))
            return
        begun = next((other for other in self._under_way if other.call == call), None)
        if begun:
            self._under_way.remove(begun)
        (begun or self._new(call, reply_number)).outcome = event

    def take(self, call: Call) -> RecordedCall | None:
        """Return the first recorded call with the same arguments. Calls can overlap, so order is ignored."""
        with _taking:
            same = self._by_text.get(str(call))
            return self._use(same[0]) if same else None

    def take_similar(self, call: Call, reply_number: int) -> RecordedCall | None:
        """Return that reply's next call to the same target, since arguments can hold the time or a random id.

        If its calls overlapped, there is no telling which one this is, so its outcome counts as unknown.
        """
        with _taking:
            for recorded in self._unused:
                if recorded.reply_number != reply_number or recorded.call.target != call.target:
                    continue
                if reply_number in self._replies_with_threads:
                    return RecordedCall(call, reply_number)
                return self._use(recorded)
        return None

    def _new(self, call: Call, reply_number: int) -> RecordedCall:
        recorded = RecordedCall(call, reply_number)
        self._by_text.setdefault(str(call), []).append(recorded)
        self._unused.append(recorded)
        return recorded

    def _use(self, recorded: RecordedCall) -> RecordedCall:
        self._by_text[str(recorded.call)].remove(recorded)
        self._unused.remove(recorded)
        return recorded
