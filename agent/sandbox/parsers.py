"""Runs file parsers in confined workers, so that a hostile or broken file costs one tool call."""

import queue
import threading
import time
from pathlib import Path
from typing import Any

import tools
from agent.sandbox.level import level
from agent.sandbox.process import ConfinedProcess
from settings import Settings
from tools import ToolError

_WORKERS = 2


class Parsers:
    """Implements `ToolContext.isolated` for one question. Workers start on first use, and are reused."""

    def __init__(
        self,
        workspace: Path,
        settings: Settings,
        cancelled: threading.Event | None = None,
        temporary: bool = True,
    ) -> None:
        self._settings, self._cancelled = settings, cancelled or threading.Event()
        self._workspace = workspace
        self._temporary = temporary
        self._slots = threading.Semaphore(_WORKERS)
        self._idle: queue.LifoQueue[ConfinedProcess] = queue.LifoQueue()
        self._started: list[ConfinedProcess] = []

    def __call__(self, function: str, /, **arguments: Any) -> Any:
        with self._slots:
            worker = self._take()
            worker.request(op="call", function=function, arguments=arguments)
            reply = self._wait(worker)
            if reply["op"] == "ended":
                raise ToolError(f"The reader gave up on this file, because {reply['reason']}.")
            worker.take_output()
            self._idle.put(worker)
        if "error" in reply:
            raise ToolError(reply["error"])
        return reply["value"]

    def close(self) -> None:
        self._cancelled.set()
        for worker in self._started:
            worker.kill()

    def _start(self) -> ConfinedProcess:
        confinement = level().confinement(self._settings, own_folder=not self._temporary)
        readable = (Path(tools.__file__).parent,)
        return ConfinedProcess(self._workspace, self._settings, confinement, readable, self._temporary)

    def _take(self) -> ConfinedProcess:
        if self._cancelled.is_set():
            raise ToolError("The question has ended.")
        try:
            while not (worker := self._idle.get_nowait()).alive:
                pass
        except queue.Empty:
            worker = self._start()
            self._started.append(worker)
        return worker

    def _wait(self, worker: ConfinedProcess) -> dict[str, Any]:
        limit = self._settings.tool_timeout_seconds
        end = time.monotonic() + limit
        while True:
            try:
                return worker.messages.get(timeout=0.1)
            except queue.Empty:
                if self._cancelled.is_set():
                    worker.kill("the question has ended")
                elif time.monotonic() > end:
                    worker.kill(f"it took more than {limit:g} s (TOOL_TIMEOUT_SECONDS)")
