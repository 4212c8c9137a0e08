"""Runs someone else's agent in processes of its own. One that crashes or hangs fails only its task."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, NonNegativeFloat, NonNegativeInt, ValidationError

from agent.runtime.attempt import Attempt
from agent.runtime.limits import LimitReached, Limits, Spending
from agent.runtime.solver import Solver
from agent.sandbox.workspace import workspace
from agent.task import Question, Result, Usage
from common import MEGABYTE, NEW_PROCESS_GROUP, kill_tree
from settings import Settings, UserError, with_dotenv

_MOST_OUTPUT_BYTES = MEGABYTE
_LOAD_OUTPUT_CHARS = 1500
_EXIT_SECONDS = 1
_PYTHON_IN_VENV = r"Scripts\python.exe" if sys.platform == "win32" else "bin/python"

_HOST_FILE = Path(__file__).with_name("external_host") / "__init__.py"
# It is imported by its path, so that none of our folders gets onto the agent's sys.path.
_START_HOST = """
import importlib.util, sys
target = sys.argv.pop()
spec = importlib.util.spec_from_file_location("gaia_external_host", sys.argv.pop())
host = importlib.util.module_from_spec(spec)
sys.modules[spec.name] = host
spec.loader.exec_module(host)
host.main(target)
"""


class _HostReply(BaseModel):
    """The line that a host sends back. The counts may come from the agent, so they are checked."""

    answer: str = ""
    error: str | None = None
    steps: NonNegativeInt = 0
    tool_calls: NonNegativeInt = 0
    input_tokens: NonNegativeInt = 0
    output_tokens: NonNegativeInt = 0
    cached_tokens: NonNegativeInt = 0
    reasoning_tokens: NonNegativeInt = 0
    cost: NonNegativeFloat | None = None

    @property
    def usage(self) -> Usage:
        """What the agent used. No tokens and no cost mean that it is unknown."""
        usage = Usage.from_dict(self.model_dump())
        says_it_used_none = usage.tokens == 0 and {"input_tokens", "output_tokens"} <= self.model_fields_set
        if says_it_used_none and usage.cost is None:
            return replace(usage, cost=0)
        return usage


class ExternalAgent(Solver):
    """The agent that EXTERNAL_AGENT names. Each process takes one question at a time, and is reused."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._idle: list[_Host] = []

    def prepare(self) -> int:
        """Load the agent. It gets one question at a time, since nothing is known of its rate limits."""
        host = _Host(self.settings)
        self._idle.append(host)
        try:
            problem = host.ask({}, Limits(self.settings, Spending())).error
        except LimitReached:
            problem = "It did not finish within QUESTION_TIMEOUT_SECONDS."
        if problem:
            output = host.take_output()[-_LOAD_OUTPUT_CHARS:]
            message = f"{self.settings.external_agent} did not load. {problem}\n{output}"
            raise UserError(self.settings.redact(message.strip()))
        return 1

    def close(self) -> None:
        """End its processes."""
        while self._idle:
            self._idle.pop().close()

    def answer(self, question: Question, attempt: Attempt) -> Result:
        """Return the answer as the agent gave it, with no normalizing."""
        attempt.limits.check_budget()
        usage = Usage(cost=None)  # unknown, unless a reply comes
        try:
            reply = self._ask(question, attempt)
            usage = reply.usage
        finally:
            attempt.limits.spending.add(usage)

        if reply.answer.strip():
            result = Result("final", answer=reply.answer.strip(), raw_answer=reply.answer)
        elif reply.error:
            result = Result("exception", error=reply.error)
        else:
            result = Result("no_answer", error="It returned no answer.")
        models = (self.settings.external_agent,)
        return replace(result, steps=reply.steps, tool_calls=reply.tool_calls, models=models)

    def _ask(self, question: Question, attempt: Attempt) -> _HostReply:
        """Put the question to a host, and add what the agent printed to the trace."""
        with workspace() as folder:
            # Copies, since the path of an original would lead to the run folder and its references.
            copies = [str(shutil.copyfile(path, folder / path.name)) for path in question.attachments]
            request = {
                "question": question.with_context,
                "files": copies,
                "named": {"task_id": question.task_id, "earlier": question.earlier},
            }
            host = self._take_host()
            try:
                return host.ask(request, attempt.limits)
            finally:
                output = host.take_output()
                self._idle.append(host)
                if output:
                    attempt.trace.note("output", text=output)

    def _take_host(self) -> "_Host":
        """Return an idle host that is still running, or else a new one."""
        while True:
            try:
                host = self._idle.pop()  # not after a test for one, which another thread could then take
            except IndexError:
                return _Host(self.settings)
            if host.alive:
                return host
            host.close()


class _Host:
    """One process that runs external_host/."""

    def __init__(self, settings: Settings) -> None:
        python = settings.external_python or sys.executable
        if Path(python).is_dir():
            raise UserError(
                f"{python} is a folder. Give --python the program in it, such as {_PYTHON_IN_VENV}."
            )
        self._output = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                [python, "-u", "-c", _START_HOST, _HOST_FILE, settings.external_agent],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._output,
                env=with_dotenv() | {"PYTHONUTF8": "1"},
                start_new_session=True,
                creationflags=NEW_PROCESS_GROUP,
            )
        except OSError as error:
            self._output.close()
            raise UserError(f"{python} cannot be run ({error.strerror}). Check --python.") from None

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: dict[str, Any], limits: Limits) -> _HostReply:
        """Send a request and return the reply. An empty request only loads the agent."""
        try:
            line = limits.call(lambda: self._exchange(json.dumps(request).encode()))
        except BaseException:
            kill_tree(self._process)
            raise
        if not line:
            kill_tree(self._process)
            return _HostReply(error=f"Its process ended with status {self._process.returncode}.")
        try:
            return _HostReply.model_validate(json.loads(line))
        except ValidationError as error:
            problem = error.errors()[0]
            name = problem["loc"][0]
            return _HostReply(error=f"The {name} that it returned is not valid: {problem['msg']}.")

    def take_output(self) -> str:
        """Return the end of what it has printed since the last call."""
        size = self._output.seek(0, os.SEEK_END)
        self._output.seek(max(size - _MOST_OUTPUT_BYTES, 0))
        output = self._output.read()
        self._output.truncate(0)
        self._output.seek(0)
        return output.decode(errors="replace")

    def close(self) -> None:
        kill_tree(self._process)
        for file in (self._process.stdin, self._process.stdout, self._output):
            if file:
                with contextlib.suppress(OSError):
                    file.close()

    def _exchange(self, request: bytes) -> bytes:
        """Send a line, and return the line that comes back. It is empty if the process has ended."""
        assert self._process.stdin and self._process.stdout
        with contextlib.suppress(OSError):
            self._process.stdin.write(request + b"\n")
            self._process.stdin.flush()
        line = self._process.stdout.readline()
        if not line:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_SECONDS)  # for its own exit status
        return line
