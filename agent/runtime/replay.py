"""An earlier attempt's events, to resume it without paying twice or to replay it offline. See attempt.py."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from agent.models.faults import ModelError
from agent.models.messages import Completion, Request
from agent.models.repair import Malformed, read_reply
from agent.runtime import signing
from agent.runtime.events import Event, ModelEvent, ToolEvent, Trace
from agent.runtime.limits import LimitReached, Limits
from agent.runtime.prompts import render
from agent.runtime.recorded_calls import Call, RecordedCalls, Redo
from agent.runtime.steering import messages_in
from agent.sandbox import INSTALL, REQUEST
from agent.task import Reply, Usage

CHOICES = (
    "attempt_logs",
    "check",
    "citations",
    "critic",
    "evidence",
    "form_review",
    "search_first",
    "small_model",
    "steer",
)
"""The notes that `Attempt.recorded_choice` writes."""


@dataclass
class _Track:
    """What one agent did in the earlier attempt, and how far this attempt has followed it."""

    turns: deque[Any] = field(default_factory=deque)
    """Its replies, the limits that it reached, its reviews and its choices, in order. Each is played once."""
    calls: RecordedCalls = field(default_factory=RecordedCalls)
    turns_played: int = 0
    playing: ModelEvent | None = None
    """The recorded reply whose code is running. None once the model is answering again."""

    def next_turn(self) -> Any:
        self.turns_played += 1
        return self.turns.popleft()

    def play(self, reply: ModelEvent) -> None:
        self.playing = reply

    def leave(self) -> None:
        """Stop following the recording, because it has ended or this attempt has gone another way."""
        self.turns.clear()
        self.playing = None


class Recording:
    """An earlier attempt's replies and calls. If `offline`, nothing is sent, and all else is an error."""

    def __init__(self, events: Iterable[Event] = (), offline: bool = False) -> None:
        events = list(events)
        self._offline = offline
        self.messages = messages_in(events)
        """What the user sent while the earlier attempt worked."""
        self.tool_names: set[str] = set()
        """For an offline replay, the tools that were called, which may no longer exist."""
        self._tracks: dict[str, _Track] = defaultdict(_Track)
        for event in events:
            track = self._tracks[event["agent"]]
            if event["type"] in ("model", "limit", "review", *CHOICES):
                track.turns.append(event)
            elif event["type"] == "tool" or event["type"] == "intent":
                track.calls.add(event, reply_number=len(track.turns))
                if offline and event["name"] not in (REQUEST, INSTALL):
                    self.tool_names.add(event["name"])

    def reply(self, request: Request, limits: Limits, trace: Trace) -> Reply | None:
        """Return the agent's next recorded reply, or None once it asks for something new."""
        track = self._tracks[trace.agent]
        while track.turns:
            event = track.next_turn()
            if event["type"] == "limit":
                raise LimitReached("timeout" if event["reason"] == "timeout" else "budget")
            if event["type"] != "model":  # a choice that this attempt was not asked to make
                continue
            if event["wants_code"] != request.wants_code:
                break
            track.play(event)
            reply = _play_reply(event, request, limits, trace)
            if reply:  # otherwise it could not be used, and the request was made again
                return reply
        track.leave()
        if self._offline:
            raise ModelError("The recording has no further reply.")
        return None

    def has_decided(self, agent: str) -> bool:
        """Whether the earlier attempt got past this point, so that any choice here was made then."""
        return self._offline or bool(self._tracks[agent].turns)

    def choice(self, name: str, agent: str) -> Any:
        """Return the value that the agent noted under that name at this point, or None if it noted none."""
        track = self._tracks[agent]
        if track.turns and track.turns[0]["type"] == name:
            return track.next_turn()["value"]
        return None

    def objections(self, agent: str) -> list[str] | None:
        """Return the objections of the agent's review at this point, or None if it had no review here."""
        track = self._tracks[agent]
        if track.turns and track.turns[0]["type"] == "review":
            return list(track.next_turn()["objections"])
        return None

    def outcome(self, call: Call, trace: Trace, redo: Redo) -> ToolEvent | None:
        """Return the record that stands in for the call, or None if the call may be made now.

        The record has the arguments that were really sent. If the call is not in the recording and must not
        be made, the record has an error that says so.
        """
        track = self._tracks[trace.agent]
        if redo is Redo.NEVER:
            return self._outcome_with_effect(call, track, trace)

        is_sealed = self._is_sealed(track)
        if redo is Redo.ALWAYS and not is_sealed:
            return None
        recorded = track.calls.take(call)
        if recorded and recorded.outcome and (is_sealed or recorded.outcome["made"]):
            return recorded.outcome
        if is_sealed:
            return call.event(error=self._not_recorded("interrupted.call_again"))
        return None

    def _outcome_with_effect(self, call: Call, track: _Track, trace: Trace) -> ToolEvent | None:
        """Look up a call that may change something outside, and put it in the trace before it is made.

        That way no resume repeats it, even if this attempt ends during the call.
        """
        recorded = track.calls.take(call)
        if track.playing and not recorded:
            recorded = track.calls.take_similar(call, track.turns_played)
        if recorded:
            call = recorded.call
        trace.add(call.intent())
        if recorded and recorded.outcome:
            return recorded.outcome
        if recorded or self._is_sealed(track):
            return call.event(error=self._not_recorded("interrupted.outcome_unknown"))
        return None

    def _is_sealed(self, track: _Track) -> bool:
        """Whether the running code must reach nothing outside: in a replay, or in someone else's run."""
        if self._offline:
            return True
        return track.playing is not None and not signing.is_own(track.playing)

    def _not_recorded(self, prompt_when_resuming: str) -> str:
        if self._offline:
            return "This call is not in the recording."
        return render(prompt_when_resuming)


def _play_reply(event: ModelEvent, request: Request, limits: Limits, trace: Trace) -> Reply | None:
    """Count and trace a recorded reply as if it had just arrived, and return what it says."""
    limits.check()
    usage = Usage.from_dict(event)
    limits.spending.add(usage)
    trace.add({**event, "replayed": True})
    try:
        reply = read_reply(Completion.from_event(event), request.wants_code, has_tools=bool(request.tools))
    except Malformed:
        return None
    if reply is None:
        return None
    return replace(reply, usage=usage)
