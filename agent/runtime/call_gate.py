"""Lets the tool calls of the code's own threads overlap, or makes them take turns."""

import contextlib
import threading
from collections.abc import Iterator

from agent.runtime.attempt import Attempt


class CallGate:
    """Every call of one agent passes through this. They overlap only if the stage `parallel` is on."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt
        self._turn = threading.Lock()
        self._has_noted_overlap = False

    @contextlib.contextmanager
    def passing(self) -> Iterator[None]:
        """Hold the gate for the length of one call."""
        must_wait = "parallel" not in self._attempt.settings.stages
        has_turn = self._turn.acquire(blocking=must_wait)
        if not (has_turn or self._has_noted_overlap):
            self._has_noted_overlap = True
            self._attempt.trace.note("parallel")
        try:
            yield
        finally:
            if has_turn:
                self._turn.release()
