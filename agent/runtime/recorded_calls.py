"""The tool calls and HTTP requests of an earlier attempt, and which of them a call of this attempt is."""

import enum
import json
import threading
from dataclasses import dataclass
from typing import Any

from agent.runtime.events import IntentEvent, ToolEvent
from agent.sandbox import REQUEST

_taking = threading.Lock()  # not in the object, which is pickled for a Dask worker


class Redo(enum.Enum):
    """Whether a resumed attempt makes a recorded call again. An offline replay never does."""

    ALWAYS = enum.auto()
    """It only reads, and making it again also brings back its pictures, its cookies and its large files."""
    IF_NOT_KEPT = enum.auto()
    """It only reads, and is made again if its reply was too large to keep, or it failed."""
    NEVER = enum.auto()
    """It may change something outside, as a POST does."""


@dataclass(frozen=True)
class Call:
    """A tool call or an HTTP request, as the trace has it."""

    name: str
    args: list[Any]
    kwargs: dict[str, Any]

    @classmethod
    def of(cls, event: IntentEvent | ToolEvent) -> "Call":
        """Return the call that an event is about."""
        return cls(event["name"], event["args"], event["kwargs"])

    @property
    def target(self) -> str:
        """What is called: the tool, or the method and the site."""
        if self.name != REQUEST:
            return self.name
        method, url = self.args
        scheme_and_host = url.split("/")[:3]
        return " ".join([method, *scheme_and_host])

    def intent(self) -> IntentEvent:
        """Return the event that says that this call is about to be made."""
        return IntentEvent(type="intent", name=self.name, args=self.args, kwargs=self.kwargs)

    def event(
        self,
        result: Any = None,
        made: dict[str, str] | None = None,
        error: str | None = None,
        seconds: float = 0,
    ) -> ToolEvent:
        """Return the event that says how this call ended."""
        return ToolEvent(
            type="tool",
            name=self.name,
            args=self.args,
            kwargs=self.kwargs,
            result=result,
            error=error,
            made=made or {},
            seconds=round(seconds, 3),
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

    def end(self, outcome: ToolEvent) -> None:
        self.outcome = outcome


class RecordedCalls:
    """One agent's recorded calls. Each is handed out once."""

    def __init__(self) -> None:
        self._by_text: dict[str, list[RecordedCall]] = {}
        self._unused: list[RecordedCall] = []
        self._under_way: list[RecordedCall] = []
        self._replies_with_threads: set[int] = set()

    def add(self, event: IntentEvent | ToolEvent, reply_number: int) -> None:
        """Take in the next event of the trace: the start of a call, or its outcome."""
        call = Call.of(event)
        if event["type"] == "intent":
            if any(other.reply_number == reply_number for other in self._under_way):
                self._replies_with_threads.add(reply_number)
            self._under_way.append(self._new(call, reply_number))
            return
        begun = next((other for other in self._under_way if other.call == call), None)
        if begun:
            self._under_way.remove(begun)
        else:
            begun = self._new(call, reply_number)
        begun.end(event)

    def take(self, call: Call) -> RecordedCall | None:
        """Return the first recorded call with the same arguments. Calls can overlap, so order is ignored."""
        with _taking:
            same = self._by_text.get(str(call))
            if not same:
                return None
            return self._use(same[0])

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
