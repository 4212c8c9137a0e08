"""The sandbox as the rest of the app sees it: `run` for the model's code, and `call` for a file parser."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from agent.runtime.limits import Limits, Spending
from agent.sandbox import pip_lines, refusals, signatures
from agent.sandbox.interpreter import Interpreter, StepOutput
from agent.sandbox.packages.installer import Installer
from agent.sandbox.packages.listed import package_cache
from agent.sandbox.parsers import Parsers
from agent.sandbox.running_step import CallTool
from settings import Settings


class Sandbox:
    """Runs what we do not trust, in processes that can use one folder and the installed software.

    No process starts before it is needed. Each Sandbox has variables of its own, so a sub-agent gets a new
    one, with its question's folder and installer.

    Args:
        folder: Where the processes work, usually a `workspace()`.
        settings: The limits on time, memory and disk, and what the code may do.
        limits: The question's clock and stop signal, which end a step that is running.
        installer: The question's packages, which the code can then import.
        temporary: False if `call` is to work in a folder of the user's, which is then left as it is.
    """

    def __init__(
        self,
        folder: Path,
        settings: Settings,
        limits: Limits | None = None,
        installer: Installer | None = None,
        temporary: bool = True,
    ) -> None:
        self._folder = folder
        self._settings = settings
        self._limits = limits or Limits(settings, Spending())
        self._installer = installer
        self._parsers = Parsers(folder, settings, temporary=temporary)
        self._interpreter: Interpreter | None = None
        self._earlier_code = ""

    def start(self) -> None:
        """Start Python in the background, so that it is ready when the model has written its first step."""
        self._started_interpreter()

    def run(self, code: str, tools: Mapping[str, Any], call_tool: CallTool) -> StepOutput:
        """Run one step of the model's code, and return its output without our keys. Variables are kept.

        Args:
            code: Python, in which a notebook's `!pip install` lines work too.
            tools: By name, the tools and managed agents that the code can call. The code sees each one's
                description and signature. None stands for a tool of which only the name is known.
            call_tool: Called in a thread as `call_tool(name, args, kwargs)` when the code uses a tool.
                The name is REQUEST for an HTTP request, and INSTALL for a package.
        """
        code = pip_lines.as_python(code)
        described_tools = {name: signatures.describe(tool) for name, tool in tools.items()}
        step = self._started_interpreter().run_step(code, described_tools, call_tool)
        step = self._without_keys(step)
        hints = refusals.hints(code, self._earlier_code, step, self._folder, self._settings)
        self._earlier_code += f"{code}\n"
        return replace(step, code=code, hints=tuple(hints))

    def call(self, function: str, /, **arguments: Any) -> Any:
        """Return what `"module:function"` returns in a confined process. Raise ToolError if it fails.

        That is not the process that runs the model's code, and several threads can call at once.
        """
        return self._parsers.call(function, arguments)

    def close(self) -> None:
        """End every process. A call that is under way, or that comes later, raises ToolError."""
        self._parsers.close()
        if self._interpreter:
            self._interpreter.close()

    def _started_interpreter(self) -> Interpreter:
        if self._interpreter is None:
            packages: tuple[Path, ...] = ()
            if self._installer:
                packages = (self._installer.folder, package_cache())
            self._interpreter = Interpreter(self._folder, self._settings, self._limits, packages=packages)
        return self._interpreter

    def _without_keys(self, step: StepOutput) -> StepOutput:
        """Take our keys out before the output is saved or shortened, which could leave half of one."""
        redactor = self._settings.redactor()
        return replace(step, output=redactor.text(step.output), error=redactor.json(step.error))
