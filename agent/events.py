"""The record of a question: every call, step and decision as one JSON-ready event."""

import itertools
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from settings import Settings

Event = dict[str, Any]


@dataclass(frozen=True)
class Trace:
    """Call it with an event's type and fields. Secrets are removed before anything reaches `sink`."""

    settings: Settings
    sink: Callable[[Event], None]
    task_id: str = ""
    attempt: int = 1
    agent: str = "main"
    _numbers: "itertools.count[int]" = field(default_factory=itertools.count)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def __call__(self, kind: str, /, **data: Any) -> None:
        key: Event = {"task_id": self.task_id, "attempt": self.attempt, "agent": self.agent}
        fields = self.settings.redact(data)
        with self._lock:
            key |= {"seq": next(self._numbers), "time": round(time.time(), 3), "type": kind}
            self.sink(key | fields | key)  # the key comes first, and no field can replace it

    def of(self, agent: str) -> "Trace":
        """The same trace, written to by another agent."""
        return replace(self, agent=agent)
