"""Carries a user's messages to an agent that is already at work."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from agent.task import MAX_QUESTION_CHARS
from settings import UserError


class Steering:
    """The messages for one attempt at a question. Pass it to `Solver.solve`, and `send` from any thread."""

    def __init__(self) -> None:
        self._messages: list[str] = []
        self._taken = 0
        self._lock = threading.Lock()

    def send(self, text: str) -> None:
        """Leave a message, which the model reads before its next step. An empty one is ignored."""
        if len(text) > MAX_QUESTION_CHARS:
            raise UserError(f"The message is over {MAX_QUESTION_CHARS:,} characters. Attach it as a file.")
        if text.strip():
            with self._lock:
                self._messages.append(text.strip())

    def take_after(self, count: int) -> list[str]:
        """Return the messages after the first `count`. They are kept, as each agent of a vote needs them."""
        with self._lock:
            self._taken = len(self._messages)
            return self._messages[count:]

    def unheard(self) -> list[str]:
        """Return the messages that no agent has taken. Once the attempt has ended, none will."""
        with self._lock:
            return self._messages[self._taken :]


def messages_in(events: Iterable[Mapping[str, Any]]) -> list[str]:
    """Return the messages that reached the model in one attempt's trace: in order, and each once."""
    by_agent: dict[str, list[str]] = defaultdict(list)
    for event in events:
        if event["type"] == "steer":
            by_agent[event["agent"]] += event["value"]
    return max(by_agent.values(), key=len, default=[])
