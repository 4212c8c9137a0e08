"""Runs the model's code, step after step, in one confined process that keeps its variables."""

import contextlib
import functools
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from agent.runtime.limits import Limits
from agent.sandbox import startup
from agent.sandbox.level import level
from agent.sandbox.process import ConfinedProcess
from agent.sandbox.programs import RUN_PYTHON
from agent.sandbox.running_step import CallTool, Ending, RunningStep
from common import in_thread
from settings import Settings
from tools import ToolError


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
    """One Python process, which starts in the background and is replaced if it ends.

    Args:
        packages: Folders that the code may read. The first is the question's `Installer.folder`.
        is_script: Whether it runs a script for another interpreter, whose code may start no program.
    """

    def __init__(
        self,
        workspace: Path,
        settings: Settings,
        limits: Limits,
        packages: tuple[Path, ...] = (),
        is_script: bool = False,
    ) -> None:
        self._workspace = workspace
        self._settings = settings
        self._limits = limits
        self._packages = packages
        self._is_script = is_script
        self._process = in_thread(self._start_process)

    def run_step(self, code: str, tools: dict[str, Any], call_tool: CallTool) -> StepOutput:
        """Run one step. `tools` has the `signatures.describe` of each tool that it may call, by name."""
        process = self._process.result()
        installer_folder = str(self._packages[0]) if self._packages else None
        process.request(op="run", code=code, tools=tools, packages=installer_folder)

        call_tool_or_script = functools.partial(self._call_tool_or_script, call_tool)
        step = RunningStep(process, call_tool_or_script, self._limits, self._settings.step_timeout_seconds)
        ending = step.serve()

        output = process.take_output()
        timed_out = bool(ending.why_stopped)
        if ending.message["op"] == "ended":
            self._process = in_thread(self._start_process)
            reason = ending.why_stopped or ending.message.get("reason", "")
            error = f"Python was restarted because {reason}. Variables are lost; files remain."
            return StepOutput(output, error, timed_out=timed_out)
        return StepOutput(output, _error_of(ending), ending.message.get("answer"), timed_out=timed_out)

    def close(self) -> None:
        with contextlib.suppress(Exception):  # it may have failed to start
            self._process.result().kill()

    def _start_process(self) -> ConfinedProcess:
        confinement = level().confinement(self._settings)
        readable = (Path(startup.__file__).parent, *self._packages)
        return ConfinedProcess(self._workspace, self._settings, confinement, readable)

    def _call_tool_or_script(
        self, call_tool: CallTool, name: str, args: list[Any], kwargs: dict[str, Any]
    ) -> Any:
        if name == RUN_PYTHON:
            return self._run_script(call_tool, *args)
        return call_tool(name, args, kwargs)

    def _run_script(self, call_tool: CallTool, code: str, timeout: float | None) -> dict[str, Any]:
        """Run code in a new interpreter in the same folder, and return its StepOutput as a dict."""
        if self._is_script:
            raise ToolError("A script cannot start another here. Import it instead.")
        settings = self._settings
        if timeout and 0 < timeout < settings.step_timeout_seconds:
            settings = settings.but(step_timeout_seconds=timeout)
        script = Interpreter(self._workspace, settings, self._limits, packages=self._packages, is_script=True)
        with contextlib.closing(script):
            return asdict(script.run_step(str(code), {}, call_tool))


def _error_of(ending: Ending) -> str | None:
    """Return what the model is told went wrong in a step that Python survived, or None if nothing did."""
    error = str(ending.message.get("error") or "")
    if ending.why_stopped and ending.message.get("answer") is None:
        place = error.removesuffix("KeyboardInterrupt")
        reason = ending.why_stopped
        return f"{place}The step was stopped because {reason}. Variables are kept. Find a faster way."
    return error or None
