"""The folder in which an agent works, and the ToolContext that its tools get there."""

import contextlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from agent.models.router import Router
from agent.runtime.attempt import Attempt
from agent.runtime.incoming_files import copy_attachments
from agent.runtime.media_models import MediaModels
from agent.runtime.observation import page_chars
from agent.sandbox import Sandbox
from agent.sandbox.workspace import workspace
from agent.task import Question
from tools import ToolContext
from tools.files import file_kind


@dataclass(frozen=True)
class Folder:
    """A question's workspace, with its attachments in it."""

    context: ToolContext
    files: dict[str, str]
    """The files that the model is told of: each one's kind, such as `image`, by its name."""

    @property
    def path(self) -> Path:
        return self.context.workspace


@contextlib.contextmanager
def open_folder(question: Question, attempt: Attempt, router: Router) -> Iterator[Folder]:
    """Yield a new workspace with copies of the question's files. It is deleted when the attempt ends."""
    with open_context(question, attempt, router) as context:
        names = copy_attachments(question, context)
        yield Folder(context, {name: file_kind(name) for name in names})


@contextlib.contextmanager
def open_context(
    question: Question, attempt: Attempt, router: Router, own_folder: Path | None = None
) -> Iterator[ToolContext]:
    """Yield a context in a new, empty workspace, or else in a folder of the user's."""
    path = own_folder or attempt.cleanup.enter_context(workspace())
    with contextlib.ExitStack() as cleanup:
        sandbox = Sandbox(path, attempt.settings, temporary=own_folder is None)
        cleanup.callback(sandbox.close)
        cancelled = threading.Event()
        try:
            yield ToolContext(
                settings=attempt.settings,
                workspace=path,
                isolated=sandbox.call,
                note=attempt.trace.note,
                models=MediaModels(attempt, router),
                question=question.text,
                graded=question.graded,
                page_chars=lambda: page_chars(router.main()),
                cancelled=cancelled,
                cleanup=cleanup,
            )
        finally:
            cancelled.set()
