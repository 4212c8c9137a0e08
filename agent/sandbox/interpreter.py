"""Runs the model's code, step after step, in one confined process, and serves its tool calls."""

import contextlib
import functools
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from agent.runtime.limits import POLL_SECONDS, LimitReached, Limits
from agent.sandbox import startup
from agent.sandbox.level import level
from agent.sandbox.process import ConfinedProcess
from agent.sandbox.programs import RUN_PYTHON
from agent.sandbox.startup.sandbox_pools import SIGNAL
from agent.sandbox.web import REQUEST
from agent.sandbox.wire import Message
from common import in_thread
from settings import Settings
from tools import ToolError

MAX_TOOL_CALLS = 200
MAX_REQUESTS = 1000
_TOOLS_AT_ONCE = 8
_GRACE_SECONDS = 1.5

CallTool = Callable[[str, list[Any], dict[str, Any]], Any]


@dataclass(frozen=True)
class StepOutput:
    """What a step printed, and how it ended."""

    output: str
    error: str | None = None
    answer: Any = None
    """What was passed to `final_answer`, which refuses None."""
    timed_out: bool = False
    code: str = ""
    """The Python that ran, in which a `!pip install` line has become a call."""
    hints: tuple[str, ...] = ()
    """For each thing that the sandbox refused, what the model can do instead."""


class Interpreter:
    """One Python process. A runaway step is interrupted, and if that fails, the process is replaced."""

    def __init__(
        self,
        workspace: Path,
        settings: Settings,
        limits: Limits,
        call_tool: Any = None,
        packages: tuple[Path, ...] = (),
        is_script: bool = False,
    ) -> None:
        """`packages` are folders that the code may read. The first is the question's `Installer.folder`.

        With `is_script`, it runs a script for another interpreter, whose code may start no program.
        """
        self._workspace = workspace
        self._packages = packages
        self._is_script = is_script
        self._settings, self._limits, self._call_tool = settings, limits, call_tool
        self._slots = threading.Semaphore(_TOOLS_AT_ONCE)
        self._process = in_thread(self._start)  # it starts while the model writes its first reply

    def run_step(self, code: str, tools: dict[str, Any], call_tool: CallTool) -> StepOutput:
        self._call_tool = call_tool
        descriptions = {name: tool["description"] for name, tool in tools.items()}
        return self.run(code, descriptions, {name: tool["signature"] for name, tool in tools.items()})

    def run(self, code: str, tools: dict[str, str], signatures: dict[str, Any] | None = None) -> StepOutput:
        """Run one step. `tools` has the description of each function that the code may call, by name."""
        process = self._process.result()
        packages = str(self._packages[0]) if self._packages else None
        described = {n: {"description": d, "signature": (signatures or {}).get(n)} for n, d in tools.items()}
        process.request(op="run", code=code, tools=described, packages=packages)
        end, overran = self._serve(process)
        output, error = process.take_output(), end.get("error")
        if end["op"] == "ended":
            self._process = in_thread(self._start)
            reason = overran or end["reason"]
            error = f"Python was restarted because {reason}. Variables are lost; files remain."
            return StepOutput(output, error, timed_out=bool(overran))
        if overran and end.get("answer") is None:
            place = str(error or "").removesuffix("KeyboardInterrupt")
            error = f"{place}The step was stopped because {overran}. Variables are kept. Find a faster way."
        return StepOutput(output, error and str(error), end.get("answer"), timed_out=bool(overran))

    def close(self) -> None:
        with contextlib.suppress(Exception):
            self._process.result().kill()

    def _start(self) -> ConfinedProcess:
        confinement = level().confinement(self._settings)
        readable = (Path(startup.__file__).parent, *self._packages)
        return ConfinedProcess(self._workspace, self._settings, confinement, readable)

    def _run_script(self, code: str, timeout: float | None) -> dict[str, Any]:
        """Run code in a new interpreter in the same folder, and return its StepOutput as a dict."""
        if self._is_script:
            raise ToolError("A script cannot start another here. Import it instead.")
        seconds = self._settings.step_timeout_seconds
        if timeout and 0 < timeout < seconds:
            seconds = timeout
        settings = self._settings.but(step_timeout_seconds=seconds)
        script = Interpreter(
            self._workspace, settings, self._limits, self._call_tool, self._packages, is_script=True
        )
        with contextlib.closing(script):
            return asdict(script.run(str(code), {}))

    def _serve(self, process: ConfinedProcess) -> tuple[Message, str]:
        """Answer tool calls until the step ends. Return its last message, and any limit that it passed."""
        limit = self._settings.step_timeout_seconds
        calls: list[Future[None]] = []
        left = {"tool calls": MAX_TOOL_CALLS, "HTTP requests": MAX_REQUESTS}
        most = dict(left)
        used, overran, kill_at = 0.0, "", float("inf")
        while True:
            start, message = self._limits.elapsed, {}
            with contextlib.suppress(queue.Empty):
                message = process.messages.get(timeout=POLL_SECONDS)
            if all(call.done() for call in calls):
                used += self._limits.elapsed - start
            for call in calls:
                if call.done():
                    call.result()  # a halt inside a tool halts the question
            if message.get("op") == "done" or (message.get("op") == "ended" and not process.alive):
                return {"reason": "", **message}, overran
            kind = "HTTP requests" if message.get("name") == REQUEST else "tool calls"
            if message.get("name") == SIGNAL:
                self._signal(process, message)
            elif message.get("op") == "tool" and left[kind]:
                left[kind] -= 1
                calls.append(in_thread(functools.partial(self._reply, process, message)))
            elif message:
                refusal = f"One step can make at most {most[kind]} {kind}. Go on in the next step."
                process.send(op="reply", id=message.get("id"), error=refusal)

            passed = f"it ran for more than {limit:g} s" if used > limit else ""
            try:
                self._limits.check()
            except LimitReached:
                passed = "the time for this task ran out"
            if passed and not overran:
                overran, kill_at = passed, time.monotonic() + _GRACE_SECONDS
                process.interrupt()
            elif time.monotonic() > kill_at:
                process.kill()

    def _signal(self, process: ConfinedProcess, call: Message) -> None:
        sent = False
        with contextlib.suppress(KeyError, TypeError, ValueError, OverflowError, OSError):
            sent = process.signal_member(*call["args"])
        process.send(op="reply", id=call.get("id"), value=sent)

    def _reply(self, process: ConfinedProcess, call: Message) -> None:
        try:
            with self._slots:
                if call["name"] == RUN_PYTHON:
                    value = self._run_script(*call["args"])
                else:
                    value = self._call_tool(str(call["name"]), list(call["args"]), dict(call["kwargs"]))
            process.send(op="reply", id=call["id"], value=value)
        except LimitReached:
            process.send(op="reply", id=call["id"], error="The time for this task ran out.")
        except (ToolError, KeyError, TypeError, ValueError) as error:
            process.send(op="reply", id=call.get("id"), error=str(error))
