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

from agent.sandbox import loaded_skills, paths, signatures, wire
from agent.sandbox.startup import sandbox_mailbox, sandbox_packages
from agent.sandbox.wire import WireMessage
from tools.support.context import ToolError

_STDIN = 0
_STDOUT = 1
_STDERR = 2
_TOOLS_THAT_TAKE_NO_FILE = ("web_search", "calculate", "archived", "browser")


class Parent:
    """The pipes to the parent.

    It takes over standard input and output for its messages. The code then has no input, and what it or its
    children print goes to standard error.
    """

    def __init__(self) -> None:
        self._incoming = os.fdopen(os.dup(_STDIN), "rb")
        self._outgoing = os.fdopen(os.dup(_STDOUT), "wb")
        self._printed = os.dup(_STDERR)
        os.dup2(os.open(os.devnull, os.O_RDONLY), _STDIN)
        os.dup2(_STDERR, _STDOUT)
        self._sending = threading.Lock()
        self._call_ids = itertools.count()
        self._replies: dict[int, queue.SimpleQueue[WireMessage]] = {}
        self.requests: queue.SimpleQueue[WireMessage] = queue.SimpleQueue()
        """The work that the parent has sent, once `listen` runs."""
        self._workspace = Path.cwd()
        self._is_forked = False
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._leave_pipes)

    def receive(self) -> WireMessage:
        """Wait for the parent's next message. Raise ValueError if the parent is gone."""
        return wire.decode(self._incoming.readline())

    def listen(self) -> None:
        """Pass each message to whoever waits for it. When the parent is gone, end the whole sandbox."""
        with contextlib.suppress(ValueError):
            while message := self.receive():
                if message["op"] == "reply":
                    self._replies.pop(message["id"]).put(message)
                elif message["op"] == "interrupt":
                    signal.raise_signal(signal.SIGINT)
                else:
                    self.requests.put(message)
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(0, signal.SIGKILL)
        os._exit(1)

    def send(self, **message: Any) -> None:
        """Send a message. Arrays and tables keep their types only as the arguments of a tool."""
        line = wire.encode(message, plain=message["op"] != "tool")
        with self._sending:
            self._outgoing.write(line)
            self._outgoing.flush()

    def mark_output(self, marker: str) -> None:
        """Print the marker by which the parent knows that it has all of a request's output."""
        os.write(self._printed, marker.encode())

    def ask(self, name: str, /, *args: Any, **kwargs: Any) -> WireMessage:
        """Call the parent. Its reply has a `value` or an `error`."""
        if self._is_forked:
            request = wire.encode({"name": name, "args": args, "kwargs": kwargs})
            return wire.decode(sandbox_mailbox.exchange(request))
        call_id = next(self._call_ids)
        inbox: queue.SimpleQueue[WireMessage] = queue.SimpleQueue()
        self._replies[call_id] = inbox
        self.send(op="tool", id=call_id, name=name, args=args, kwargs=kwargs)
        return inbox.get()

    def pass_on(self, request: bytes) -> bytes:
        """Make a call for another process of the sandbox, and return the reply."""
        call = wire.decode(request)
        reply = self.ask(call["name"], *call["args"], **call["kwargs"])
        sandbox_packages.add_installed_folders()  # the call may have been `pip install`
        return wire.encode(wire.as_json(reply))

    def tool(self, name: str, description: str = "", signature: Any = None) -> Callable[..., Any]:
        """Return a function that calls the parent's tool of that name."""

        def call(*args: Any, **kwargs: Any) -> Any:
            return self._call_tool(name, args, kwargs)

        call.__name__ = name
        call.__qualname__ = name
        call.__module__ = "__main__"  # where pickle looks for it
        call.__doc__ = description
        if signature:
            vars(call)["__signature__"] = signatures.from_json(signature)
        return call

    def _call_tool(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Return a tool's result, or raise its ToolError. File names follow the code's current folder."""
        is_tool = name.isidentifier()  # and not, say, an HTTP request
        translates_paths = is_tool and paths.has_moved(self._workspace)
        if translates_paths and name not in _TOOLS_THAT_TAKE_NO_FILE:
            args = tuple(paths.for_tool(value, self._workspace) for value in args)
            kwargs = {key: paths.for_tool(value, self._workspace) for key, value in kwargs.items()}
        reply = self.ask(name, *args, **kwargs)
        if "error" in reply:
            raise ToolError(reply["error"])
        if translates_paths and name == "download":
            return paths.for_code(reply["value"], self._workspace)
        if loaded_skills.is_skill(name, reply["value"]):
            return loaded_skills.show(reply["value"], self._workspace)
        return reply["value"]

    def _leave_pipes(self) -> None:
        """Run in a forked process, such as a pool's. Only the worker itself may use the pipes."""
        self._is_forked = True
        with contextlib.suppress(OSError), Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), self._outgoing.fileno(), inheritable=False)
        ToolError.__module__ = "__main__"  # so that a pool can pickle one
