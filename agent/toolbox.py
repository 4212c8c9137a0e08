"""Runs the registry's tools for one agent: with a context, a time limit and a trace event."""

import contextlib
import shutil
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from agent import made_files
from agent.history import page_chars
from agent.job import Job
from agent.sandbox import wire
from agent.sandbox.parsers import Parsers
from agent.sandbox.workspace import workspace
from agent.senses import ModelSenses
from tools import ToolContext, ToolError, registry
from tools.registry import Tool

_SLACK_SECONDS = 5  # lets a tool that watches the limit itself report what it has


@contextlib.contextmanager
def tool_context(job: Job) -> Iterator[ToolContext]:
    """A fresh workspace, and everything that tools need to work in it."""
    with workspace() as folder, contextlib.ExitStack() as cleanup:
        cancelled = threading.Event()
        parsers = Parsers(folder, job.settings, cancelled)
        cleanup.callback(parsers.close)
        try:
            yield ToolContext(
                settings=job.settings,
                workspace=folder,
                isolated=parsers,
                note=job.trace,
                models=ModelSenses(job, watched=False),
                question=job.question.text,
                graded=job.question.graded,
                page_chars=lambda: page_chars(job.router.main()),
                cancelled=cancelled,
                cleanup=cleanup,
            )
        finally:
            cancelled.set()


def attach(job: Job, context: ToolContext) -> list[str]:
    """Copy the question's attachments into the workspace. Returns their names there."""
    copies = [context.save(path.name, ()) for path in job.question.attachments]
    for source, copy in zip(job.question.attachments, copies, strict=True):
        shutil.copyfile(source, copy)
    return [copy.name for copy in copies]


@dataclass(frozen=True)
class Call:
    name: str
    text: str
    """As the model might have written it."""
    result: Any
    failed: bool


class Toolbox:
    def __init__(self, job: Job, context: ToolContext, helpers: list[Tool]) -> None:
        self._job, self._helpers = job, {helper.name: helper for helper in helpers}
        self.senses = ModelSenses(job)
        self.context = replace(context, models=self.senses, note=job.trace)
        self.tools = registry.available(job.settings) | self._helpers
        self.calls: list[Call] = []

    def __call__(self, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
        job, start = self._job, time.monotonic()
        asked = job.settings.redact(wire.as_json({"name": name, "args": args, "kwargs": kwargs}))
        result, error, made = None, None, {}
        try:
            if name in self._helpers:  # only the question's own limits bound a sub-agent
                result = self.tools[name](self.context, args, kwargs)
            elif job.recording.offline:
                result = self._play_back(asked)
            else:
                before = made_files.listing(self.context.workspace)
                limit = job.settings.tool_timeout_seconds + _SLACK_SECONDS
                result = job.control.call(lambda: self.tools[name](self.context, args, kwargs), limit)
                made = made_files.collect(self.context, before, str(result))
        except ToolError as problem:
            error = str(problem)
        except TimeoutError:
            error = f"{name} did not finish in time (TOOL_TIMEOUT_SECONDS)."
        except Exception as problem:
            error = f"{name} failed: {type(problem).__name__}: {problem}"
        seconds = round(time.monotonic() - start, 3)
        job.trace("tool", **asked, result=wire.as_json(result), error=error, made=made, seconds=seconds)
        written = ", ".join([*map(repr, args), *(f"{key}={value!r}" for key, value in kwargs.items())])
        self.calls.append(Call(name, f"{name}({written})", result, failed=error is not None))
        if error is not None:
            raise ToolError(job.settings.redact(error))
        return result

    def _play_back(self, asked: dict[str, Any]) -> Any:
        event = self._job.recording.result(self._job.trace.agent, **asked)
        if not event or event["error"] is not None:
            raise ToolError(event["error"] if event else "This call is not in the recording.")
        made_files.restore(self.context, event["made"])
        return wire.from_json(event["result"])
