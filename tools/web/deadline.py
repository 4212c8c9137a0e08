"""Time limits for web requests, which hold even when a server sends one byte a second."""

import contextlib
import math
import socket
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Self, TypeVar

from common import in_thread
from tools import ToolContext, ToolError

T = TypeVar("T")
_POLL_SECONDS = 0.05


class Deadline:
    """The time limit of one tool call: TOOL_TIMEOUT_SECONDS, `seconds` or the question's end, if sooner."""

    def __init__(self, context: ToolContext, seconds: float = math.inf) -> None:
        limit = context.settings.tool_timeout_seconds
        self._cancelled = context.cancelled
        self._end = time.monotonic() + min(limit, seconds)
        self._description = f"{seconds:.0f} s" if seconds < limit else f"{limit:g} s (TOOL_TIMEOUT_SECONDS)"
        self._sockets: list[socket.socket] = []
        self._done = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._disconnect_when_over, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()

    @property
    def left(self) -> float:
        return 0 if self._cancelled.is_set() else max(self._end - time.monotonic(), 0)

    def check(self) -> None:
        """Raise ToolError if the time is up."""
        if self._cancelled.is_set():
            raise ToolError("The question has ended.")
        if not self.left:
            raise ToolError(f"No complete reply came within {self._description}. Try another source.")

    def sleep(self, seconds: float) -> None:
        self._cancelled.wait(min(seconds, self.left))
        self.check()

    def result(self, future: Future[T]) -> T:
        """Return the future's result. Raise ToolError if the time is up first."""
        while not wait([future], _POLL_SECONDS).done:
            self.check()
        return future.result()

    def run(self, work: Callable[[], T]) -> T:
        """Return `work()`, called on a thread that is abandoned if the time is up first."""
        self.check()
        return self.result(in_thread(work))

    def watch(self, connection: socket.socket) -> None:
        """Disconnect this socket when the time is up, which wakes its reader. Works only inside `with`."""
        self._sockets.append(connection.dup())  # TLS takes the original over

    def _disconnect_when_over(self) -> None:
        while not self._done.wait(_POLL_SECONDS):
            if not self.left:
                for connection in self._sockets:
                    disconnect(connection)
        for connection in self._sockets:
            connection.close()


class Pacer:
    """Spaces out the requests to each service, across every question in the process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: dict[Hashable, float] = {}

    def wait(self, service: Hashable, interval: float, deadline: Deadline) -> None:
        """Sleep until `interval` seconds have passed since the last request to this service."""
        while True:
            with self._lock:
                now = time.monotonic()
                early = self._last.get(service, -math.inf) + interval - now
                if early <= 0:
                    self._last[service] = now
                    return
            deadline.sleep(early)


def disconnect(connection: socket.socket) -> None:
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
