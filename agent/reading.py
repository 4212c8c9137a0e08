"""The agent's tools outside a question: for `gaia-agent read`, and for the doctor."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from agent.events import Trace
from agent.job import Job
from agent.limits import Control, Halt, Spending
from agent.models.router import Router
from agent.recording import Recording
from agent.task import Question
from agent.toolbox import attach, tool_context
from settings import Settings, UserError
from tools import ToolContext, ToolError
from tools.builtin import read
from tools.reader import is_url


@contextlib.contextmanager
def lone_context(settings: Settings, *files: Path) -> Iterator[tuple[ToolContext, list[str]]]:
    """A context that no main model watches, and the names of the files copied into it."""
    control, trace = Control(settings, Spending()), Trace(settings, lambda _: None)
    job = Job(
        settings, Question("What does this show?", files), Router(settings), control, trace, Recording(())
    )
    job.question.check(settings)
    try:
        with control.overtime(), tool_context(job) as context:
            yield context, attach(job, context)
    except (ToolError, Halt) as error:
        raise UserError(settings.redact(str(error))) from None


def read_alone(source: str, settings: Settings) -> str:
    with lone_context(settings, *() if is_url(source) else (Path(source),)) as (context, names):
        return read(context, names[0] if names else source)
