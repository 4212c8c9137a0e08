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
from agent.runtime.events import Trace
from agent.runtime.limits import LimitReached, Limits, Spending
from agent.runtime.solver import Solver
from agent.sandbox.workspace import workspace
from agent.task import Question, Result, Usage
from common import NEW_PROCESS_GROUP, kill_tree
from settings import Settings, UserError, with_dotenv

_MOST_OUTPUT_BYTES = 2**20
_PYTHON = r"Scripts\python.exe" if sys.platform == "win32" else "bin/python"


class _Reply(BaseModel):
    answer: str = ""
    error: str | None = None
    steps: NonNegativeInt = 0
    tool_calls: NonNegativeInt = 0
    input_tokens: NonNegativeInt = 0
    output_tokens: NonNegativeInt = 0
    cached_tokens: NonNegativeInt = 0
    reasoning_tokens: NonNegativeInt = 0
    cost: NonNegativeFloat | None = None


class ExternalAgent(Solver):
    """The agent that EXTERNAL_AGENT names. Each process takes one question at a time, and is reused."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._idle: list[_Host] = []

    def prepare(self) -> int:
        """Load the agent. It gets one question at a time, since nothing is known of its rate limits."""
        self._idle.append(host := _Host(self.settings))
        try:
            problem = host.ask({}, Limits(self.settings, Spending())).error
        except LimitReached:
            problem = "It did not finish within QUESTION_TIMEOUT_SECONDS."
        if problem:
            message = f"{self.settings.external_agent} did not load. {problem}\n{host.take_output()[-1500:]}"
            raise UserError(self.settings.redact(message.strip()))
        return 1

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def answer(self, question: Question, attempt: Attempt) -> Result:
        """Return the answer as the agent gave it, with no normalizing."""
        spent = attempt.limits.spending
        attempt.limits.check_budget()
        usage = Usage(cost=None)  # until it says what it used
        try:
            reply = self._ask(question, attempt.limits, attempt.trace)
            usage = Usage.from_dict(reply.model_dump())
        finally:
            spent.add(usage)
        result = Result("final", reply.answer.strip(), reply.answer)
        if not result.answer:
            result = Result(
                "exception" if reply.error else "no_answer", error=reply.error or "It returned no answer."
            )
        return replace(
            result, steps=reply.steps, tool_calls=reply.tool_calls, models=(self.settings.external_agent,)
        )

    def _ask(self, question: Question, limits: Limits, trace: Trace) -> _Reply:
        # Copies, since the path of an original would lead to the run folder and its references.
        with workspace() as folder:
            files = [str(shutil.copyfile(path, folder / path.name)) for path in question.attachments]
            host = self._host()
            try:
                named = {"task_id": question.task_id, "earlier": question.earlier}
                return host.ask({"question": question.with_context, "files": files, "named": named}, limits)
            finally:
                output = host.take_output()
                self._idle.append(host)
                if output:
                    trace.note("output", text=output)

    def _host(self) -> "_Host":
        with contextlib.suppress(IndexError):
            while not (host := self._idle.pop()).alive:
                host.close()
            return host
        return _Host(self.settings)


class _Host:
    """One process that runs external_host.py."""

    def __init__(self, settings: Settings) -> None:
        python = settings.external_python or sys.executable
        if Path(python).is_dir():
            raise UserError(f"{python} is a folder. Give --python the program in it, such as {_PYTHON}.")
        program = Path(__file__).with_name("external_host.py").read_text(encoding="utf-8")
        self._output = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                [python, "-u", "-c", program, settings.external_agent],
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

    def ask(self, request: dict[str, Any], limits: Limits) -> _Reply:
        """Send a request and return the reply. An empty request only loads the agent."""
        try:
            line = limits.call(lambda: self._exchange(json.dumps(request).encode()))
        except BaseException:
            kill_tree(self._process)
            raise
        if not line:
            kill_tree(self._process)
            return _Reply(error=f"Its process ended with status {self._process.returncode}.")
        try:
            return _Reply.model_validate(json.loads(line))
        except ValidationError as error:
            problem = error.errors()[0]
            return _Reply(error=f"The {problem['loc'][0]} that it returned is not valid: {problem['msg']}.")

    def take_output(self) -> str:
        """Return the end of what it has printed since the last call."""
        self._output.seek(max(self._output.seek(0, os.SEEK_END) - _MOST_OUTPUT_BYTES, 0))
        output = self._output.read()
        self._output.seek(self._output.truncate(0))
        return output.decode(errors="replace")

    def close(self) -> None:
        kill_tree(self._process)
        for file in (self._process.stdin, self._process.stdout, self._output):
            with contextlib.suppress(OSError):
                if file:
                    file.close()

    def _exchange(self, request: bytes) -> bytes:
        assert self._process.stdin and self._process.stdout
        with contextlib.suppress(OSError):
            self._process.stdin.write(request + b"\n")
            self._process.stdin.flush()
        if not (line := self._process.stdout.readline()):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(1)  # for its own exit status
        return line
