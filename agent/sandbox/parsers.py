"""Runs file parsers in confined workers, so that a hostile or broken file costs one tool call."""

import contextlib
import queue
import threading
from pathlib import Path
from typing import Any

import tools
from agent.sandbox.level import level
from agent.sandbox.process import ConfinedProcess
from agent.sandbox.wire import WireMessage
from settings import Settings
from tools import ToolError

_MAX_WORKERS = 2
_CLOSED = "the question has ended"


class Parsers:
    """The processes behind `Sandbox.call`. They start on first use, and are reused."""

    def __init__(
        self,
        workspace: Path,
        settings: Settings,
        temporary: bool = True,
    ) -> None:
        self._workspace = workspace
        self._settings = settings
        self._temporary = temporary
        self._closed = threading.Event()
        self._slots = threading.Semaphore(_MAX_WORKERS)
        self._idle: queue.LifoQueue[ConfinedProcess] = queue.LifoQueue()
        self._started: list[ConfinedProcess] = []

    def call(self, function: str, arguments: dict[str, Any]) -> Any:
        """Return what `"module:function"` returns in a worker. Raise ToolError if it fails."""
        with self._slots:
            worker = self._free_worker()
            worker.request(op="call", function=function, arguments=arguments)
            reply = self._wait_for_reply(worker)
            if reply["op"] == "ended":
                raise ToolError(f"The reader gave up on this file, because {reply['reason']}.")
            worker.take_output()  # nobody reads what a parser prints
            self._idle.put(worker)
        if "error" in reply:
            raise ToolError(reply["error"])
        return reply["value"]

    def close(self) -> None:
        """End every worker, and with it any call that is under way."""
        self._closed.set()
        for worker in self._started:
            worker.kill(_CLOSED)

    def _free_worker(self) -> ConfinedProcess:
        if self._closed.is_set():
            raise ToolError("The question has ended.")
        with contextlib.suppress(queue.Empty):
            while True:
                worker = self._idle.get_nowait()
                if worker.alive:
                    return worker
        return self._start_worker()

    def _start_worker(self) -> ConfinedProcess:
        confinement = level().confinement(self._settings, own_folder=not self._temporary)
        readable = (Path(tools.__file__).parent,)
        worker = ConfinedProcess(self._workspace, self._settings, confinement, readable, self._temporary)
        self._started.append(worker)
        if self._closed.is_set():  # `close` came while it was starting
            worker.kill(_CLOSED)
        return worker

    def _wait_for_reply(self, worker: ConfinedProcess) -> WireMessage:
        """Return the worker's reply, or its "ended" message if it dies or has to be killed."""
        seconds = self._settings.tool_timeout_seconds
        reply = worker.receive(seconds)
        if reply:
            return reply
        worker.kill(f"it took more than {seconds:g} s (TOOL_TIMEOUT_SECONDS)")
        return worker.receive()
