"""Plays an earlier attempt's events back: to resume it without paying twice, or to replay it offline."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from agent.models.faults import ModelError
from agent.models.messages import Request
from agent.models.repair import read_reply
from agent.runtime import signing
from agent.runtime.events import Event, IntentEvent, ModelEvent, NoteEvent, ToolEvent, Trace
from agent.runtime.limits import LimitReached, Limits
from agent.runtime.prompts import render
from agent.runtime.recorded_calls import Call, RecordedCalls
from agent.sandbox.web import REQUEST
from agent.task import Reply, Usage
from tools import ToolError


@dataclass
class _Track:
    """What one agent did in the earlier attempt, and how far this attempt has followed it."""

    replies: deque[ModelEvent | NoteEvent] = field(default_factory=deque)
    calls: RecordedCalls = field(default_factory=RecordedCalls)
    replies_played: int = 0
    playing: ModelEvent | None = None
    """The recorded reply whose code is running. None once the model is answering again."""


class Recording:
    """An earlier attempt's replies and calls. If `offline`, nothing is sent, and all else is an error."""

    def __init__(self, events: Iterable[Event] = (), offline: bool = False) -> None:
        self.offline = offline
        self.tool_names: set[str] = set()
        """For an offline replay, the tools that were called, which may no longer exist."""
        self.event_types: set[str] = set()
        self._tracks: dict[str, _Track] = defaultdict(_Track)
        for event in events:
            self.event_types.add(event["type"])
            track = self._tracks[event["agent"]]
            if event["type"] == "model" or event["type"] == "limit":
                track.replies.append(event)
            elif event["type"] == "tool" or event["type"] == "intent":
                track.calls.add(event, reply_number=len(track.replies))
                if offline and event["name"] != REQUEST:
                    self.tool_names.add(event["name"])

    def reply(self, request: Request, limits: Limits, trace: Trace) -> Reply | None:
        """Return the agent's next recorded reply, or None once it asks for something new."""
        track = self._tracks[trace.agent]
        while track.replies:
            event = track.replies.popleft()
            track.replies_played += 1
            if event["type"] != "model":
                raise LimitReached("timeout" if event["reason"] == "timeout" else "budget")
            if event.get("wants_code") != request.wants_code:
                break
            limits.check()
            usage = Usage.from_dict(event)
            limits.spending.add(usage)
            trace.add({**event, "replayed": True})
            track.playing = event
            if reply := read_reply(event["text"], event["tool_calls"], event["cut_off"], request.wants_code):
                return replace(reply, usage=usage)
        track.replies.clear()
        track.playing = None
        if self.offline:
            raise ModelError("The recording has no further reply.")
        return None

    def has_replies(self, agent: str) -> bool:
        return bool(self._tracks[agent].replies)

    def next_is_prose(self, agent: str) -> bool:
        """Whether the agent's next recorded reply is to a request for something other than a step."""
        return self.has_replies(agent) and self._tracks[agent].replies[0].get("wants_code") is False

    def is_sealed(self, agent: str) -> bool:
        """Whether the running code must reach nothing outside: in a replay, or in someone else's run."""
        playing = self._tracks[agent].playing
        return self.offline or (playing is not None and not signing.is_own(playing))

    def outcome(self, call: Call, trace: Trace, has_effect: bool) -> ToolEvent | None:
        """Return how the call ended in the earlier attempt, or None if it may be made now.

        A call that `has_effect`, such as a POST, is put in the trace first, so that no resume repeats it.
        The outcome has the arguments that were really sent.
        Raise ToolError if the call is not in the recording, and must not be made.
        """
        track = self._tracks[trace.agent]
        recorded = track.calls.take(call)
        if has_effect and track.playing and not recorded:
            recorded = track.calls.take_similar(call, track.replies_played)
        if recorded:
            call = recorded.call
        if has_effect:
            trace.add(IntentEvent(type="intent", name=call.name, args=call.args, kwargs=call.kwargs))
        if recorded and recorded.outcome:
            return recorded.outcome
        if self.offline:
            raise ToolError("This call is not in the recording.")
        is_sealed = self.is_sealed(trace.agent)
        if has_effect and (recorded or is_sealed):
            return call.event(error=render("interrupted.outcome_unknown"))
        if is_sealed:
            raise ToolError(render("interrupted.call_again"))
        return None
