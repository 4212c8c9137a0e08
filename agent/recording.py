"""An earlier attempt's events, played back: to carry on without paying twice, or to replay it offline."""

import json
from collections import defaultdict, deque
from collections.abc import Iterable
from typing import Any

from agent.events import Event, Trace
from agent.limits import Control, LimitReached
from agent.models.messages import Reply, Request
from agent.models.repair import read_reply


class Recording:
    def __init__(self, events: Iterable[Event], offline: bool = False) -> None:
        """Unless `offline`, only the model is played back, and tools run again."""
        self.offline = offline
        self.tool_names: set[str] = set()
        self._replies: dict[str, deque[Event]] = defaultdict(deque)
        self._results: dict[str, deque[Event]] = defaultdict(deque)
        for event in events:
            if event["type"] in ("model", "limit"):
                self._replies[event["agent"]].append(event)
            elif event["type"] == "tool" and offline:
                self.tool_names.add(event["name"])
                self._results[_key(event["agent"], event["name"], event["args"], event["kwargs"])].append(
                    event
                )

    def reply(self, request: Request, control: Control, trace: Trace) -> Reply | None:
        """The agent's next recorded reply, as long as it keeps asking what it asked before."""
        calls = self._replies[trace.agent]
        if calls and calls[0]["type"] == "limit":
            raise LimitReached(calls.popleft()["reason"])
        while calls and calls[0].get("wants_code") == request.wants_code:
            control.check()
            call = calls.popleft()
            control.spending.add(call["input_tokens"], call["output_tokens"], call["cost"])
            trace("model", **call | {"replayed": True})
            if reply := read_reply(call["text"], call["tool_calls"], call["cut_off"], request.wants_code):
                return reply
            if calls and calls[0]["type"] == "limit":
                return self.reply(request, control, trace)
        calls.clear()
        return None

    def result(self, agent: str, name: str, args: Any, kwargs: Any) -> Event | None:
        """Calls can overlap, so they are matched by what was asked rather than by their order."""
        calls = self._results[_key(agent, name, args, kwargs)]
        return calls.popleft() if calls else None


def _key(*call: Any) -> str:
    return json.dumps(call, sort_keys=True)
