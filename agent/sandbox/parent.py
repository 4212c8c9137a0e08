"""In the worker: its connection to the parent, and the functions through which the code calls tools."""

import contextlib
import itertools
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agent.sandbox import paths, signatures, wire
from agent.sandbox.startup import sandbox_mailbox, sandbox_packages
from tools.support.context import ToolError

_TAKE_NO_FILE = ("web_search", "calculate", "archived", "browser")


class Parent:
    """The pipes to the parent. What the process and its children print goes to standard error."""

    def __init__(self) -> None:
        self._incoming = os.fdopen(os.dup(0), "rb")
        self._outgoing = os.fdopen(os.dup(1), "wb")
        self._printed = os.dup(2)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._sending = threading.Lock()
        self._ids = itertools.count()
        self._replies: dict[int, queue.SimpleQueue[wire.Message]] = {}
        self.requests: queue.SimpleQueue[wire.Message] = queue.SimpleQueue()
        self._workspace, self._forked = Path.cwd(), False
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._leave_pipes)

    def receive(self) -> wire.Message:
        return wire.decode(self._incoming.readline())

    def listen(self) -> None:
        with contextlib.suppress(ValueError):
            while message := self.receive():
                if message["op"] == "reply":
                    self._replies.pop(message["id"]).put(message)
                elif message["op"] == "interrupt":
                    signal.raise_signal(signal.SIGINT)
                else:
                    self.requests.put(message)
        if sys.platform != "win32":  # the parent is gone
            with contextlib.suppress(OSError):
                os.killpg(0, signal.SIGKILL)
        os._exit(1)

    def send(self, **message: Any) -> None:
        line = wire.encode(message, plain=message["op"] != "tool")
        with self._sending:
            self._outgoing.write(line)
            self._outgoing.flush()

    def mark_output(self, marker: str) -> None:
        os.write(self._printed, marker.encode())

    def ask(self, name: str, /, *args: Any, **kwargs: Any) -> wire.Message:
        """Call the parent. Its reply has a `value` or an `error`."""
        if self._forked:
            request = wire.encode({"name": name, "args": args, "kwargs": kwargs})
            return wire.decode(sandbox_mailbox.exchange(request))
        call_id = next(self._ids)
        inbox = self._replies[call_id] = queue.SimpleQueue()
        self.send(op="tool", id=call_id, name=name, args=args, kwargs=kwargs)
        return inbox.get()

    def pass_on(self, request: bytes) -> bytes:
        """Make a call for another process of the sandbox."""
        call = wire.decode(request)
        reply = self.ask(call["name"], *call["args"], **call["kwargs"])
        sandbox_packages.add_installed_folders()  # the call may have been `pip install`
        return wire.encode(wire.as_json(reply))

    def tool(self, name: str, description: str = "", signature: Any = None) -> Callable[..., Any]:
        """Return a function that calls the parent's tool of that name."""

        def call(*args: Any, **kwargs: Any) -> Any:
            moved = name.isidentifier() and paths.has_moved(self._workspace)
            if moved and name not in _TAKE_NO_FILE:
                args = tuple(paths.for_tool(value, self._workspace) for value in args)
                kwargs = {key: paths.for_tool(value, self._workspace) for key, value in kwargs.items()}
            reply = self.ask(name, *args, **kwargs)
            if "error" in reply:
                raise ToolError(reply["error"])
            if moved and name == "download":
                return paths.for_code(reply["value"], self._workspace)
            return reply["value"]

        call.__name__ = call.__qualname__ = name
        call.__module__, call.__doc__ = "__main__", description  # where pickle looks for it
        if signature:
            vars(call)["__signature__"] = signatures.from_json(signature)
        return call

    def _leave_pipes(self) -> None:
        """In a forked process, such as a pool's. Only the worker itself may use the pipes."""
        self._forked = True
        with contextlib.suppress(OSError), Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), self._outgoing.fileno(), inheritable=False)
        ToolError.__module__ = "__main__"
