"""Time limits that hold even when a server sends one byte a second."""

import contextlib
import math
import socket
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Self, TypeVar

from tools import ToolContext, ToolError

T = TypeVar("T")
_TICK_SECONDS = 0.05


class Deadline:
    """The end of one tool call's time, or of `seconds` if that is sooner, or of the question."""

    def __init__(self, context: ToolContext, seconds: float = math.inf) -> None:
        limit = context.settings.tool_timeout_seconds
        self._cancelled = context.cancelled
        self._end = time.monotonic() + min(limit, seconds)
        self._limit = f"{seconds:.0f} s" if seconds < limit else f"{limit:g} s (TOOL_TIMEOUT_SECONDS)"
        self._sockets: list[socket.socket] = []
        self._done = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._cut_when_over, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()

    @property
    def left(self) -> float:
        return 0 if self._cancelled.is_set() else max(self._end - time.monotonic(), 0)

    def check(self) -> None:
        if self._cancelled.is_set():
            raise ToolError("The question has ended.")
        if not self.left:
            raise ToolError(f"No complete reply came within {self._limit}. Try another source.")

    def sleep(self, seconds: float) -> None:
        self._cancelled.wait(min(seconds, self.left))
        self.check()

    def result(self, future: Future[T]) -> T:
        """Wait for work on another thread, for as long as there is time."""
        while not wait([future], _TICK_SECONDS).done:
            self.check()
        return future.result()

    def run(self, work: Callable[[], T]) -> T:
        """Call a library that cannot be interrupted, on a thread that is abandoned if time runs out."""
        self.check()
        future: Future[T] = Future()
        threading.Thread(target=settle, args=(future, work), daemon=True).start()
        return self.result(future)

    def watch(self, connection: socket.socket) -> None:
        """Inside `with`: cut this connection when time runs out, which wakes whoever is reading it."""
        self._sockets.append(connection.dup())  # TLS takes the original over

    def _cut_when_over(self) -> None:
        while not self._done.wait(_TICK_SECONDS):
            if not self.left:
                for connection in self._sockets:
                    cut(connection)
        for connection in self._sockets:
            connection.close()


class Pacer:
    """Spaces out the requests to each service, across every question in the process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: dict[Hashable, float] = {}

    def wait(self, service: Hashable, interval: float, deadline: Deadline) -> None:
        while True:
            with self._lock:
                now = time.monotonic()
                early = self._last.get(service, -math.inf) + interval - now
                if early <= 0:
                    self._last[service] = now
                    return
            deadline.sleep(early)


def settle(future: Future[T], work: Callable[[], T]) -> None:
    """Do the work, and put its result or its error in the future."""
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)


def cut(connection: socket.socket) -> None:
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
