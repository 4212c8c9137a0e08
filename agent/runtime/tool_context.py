"""Lets the tools work outside a question: for a command, the doctor, or someone else's agent."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from agent.models.router import Router
from agent.runtime.attempt import Attempt
from agent.runtime.folder import open_context
from agent.runtime.incoming_files import copy_attachments
from agent.runtime.limits import Halt
from agent.task import Question
from settings import Settings, UserError
from tools import ToolContext, ToolError
from tools.builtin import read
from tools.files import check_file_size
from tools.web import is_url


@contextlib.contextmanager
def standalone_context(settings: Settings, folder: Path | None = None) -> Iterator[ToolContext]:
    """Yield a context in `folder`, or else in a new workspace. The tools' errors become UserErrors."""
    attempt = Attempt.untraced(settings)
    question = Question("What does this show?")
    try:
        with attempt.cleanup, open_context(question, attempt, Router(settings), folder) as context:
            yield context
    except (ToolError, Halt) as error:
        raise UserError(settings.redact(str(error))) from None


def read_source(source: str, settings: Settings) -> str:
    """Return the text that the `read` tool gives for a file or URL."""
    with standalone_context(settings) as context:
        if is_url(source):
            return read(context, source)
        path = Path(source)
        question = Question("What does this say?", attachments=(path,))
        question.check(settings)
        check_file_size(path)
        (name,) = copy_attachments(question, context)
        return read(context, name)
