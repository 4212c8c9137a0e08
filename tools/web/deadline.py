"""Time limits for web requests, which hold even when a server sends one byte a second."""

import contextlib
import math
import socket
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Self, TypeVar

from common import in_thread, wait
from tools import ToolContext, ToolError

T = TypeVar("T")


class Deadline:
    """The time limit of one tool call: TOOL_TIMEOUT_SECONDS, `seconds` or the question's end, if sooner."""

    def __init__(self, context: ToolContext, seconds: float = math.inf) -> None:
        tool_seconds = context.settings.tool_timeout_seconds
        if seconds < tool_seconds:
            self._description = f"{seconds:.0f} s"
        else:
            self._description = f"{tool_seconds:g} s (TOOL_TIMEOUT_SECONDS)"
        self._end = time.monotonic() + min(tool_seconds, seconds)
        self._cancelled = context.cancelled
        self._sockets: list[socket.socket] = []
        self._exited = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._watch_sockets, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._exited.set()

    @property
    def left(self) -> float:
        """The seconds that are left, which is 0 once the time is up or the question has ended."""
        if self._cancelled.is_set():
            return 0
        return max(self._end - time.monotonic(), 0)

    def check(self) -> None:
        """Raise ToolError if the time is up."""
        if self._cancelled.is_set():
            raise ToolError("The question has ended.")
        if not self.left:
            raise ToolError(f"No complete reply came within {self._description}. Try another source.")

    def sleep(self, seconds: float) -> None:
        """Sleep, but raise ToolError as soon as the time is up."""
        wait(seconds=seconds, check=self.check)

    def result(self, future: Future[T]) -> T:
        """Return the future's result. Raise ToolError if the time is up first."""
        wait(future, check=self.check)
        return future.result()

    def run(self, work: Callable[[], T]) -> T:
        """Return `work()`, called on a thread that is abandoned if the time is up first."""
        self.check()
        return self.result(in_thread(work))

    def watch(self, connection: socket.socket) -> None:
        """Disconnect this socket when the time is up, which wakes its reader. Works only inside `with`."""
        self._sockets.append(connection.dup())  # TLS takes the original over

    def _watch_sockets(self) -> None:
        wait(self._exited, check=self._disconnect_if_time_is_up)
        for connection in self._sockets:
            connection.close()

    def _disconnect_if_time_is_up(self) -> None:
        if not self.left:
            for connection in self._sockets:
                disconnect(connection)


class HostPacer:
    """Spaces out the requests to each service, across every question in the process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last_request: dict[Hashable, float] = {}

    def wait(self, service: Hashable, interval: float, deadline: Deadline) -> None:
        """Sleep until `interval` seconds have passed since the last request to this service."""
        while True:  # another thread may take the turn during the sleep
            with self._lock:
                now = time.monotonic()
                next_turn = self._last_request.get(service, -math.inf) + interval
                if next_turn <= now:
                    self._last_request[service] = now
                    return
            deadline.sleep(next_turn - now)


def disconnect(connection: socket.socket) -> None:
    """End a connection in both directions, unless it has already ended."""
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
