"""Makes the ToolContext that tools get: a folder, confined file parsers, and models that see and hear."""

import contextlib
import json
import threading
from collections.abc import Iterator
from pathlib import Path

from agent.history import page_chars
from agent.models.faults import ModelError
from agent.models.gemini import Page, Video
from agent.models.groq import Search
from agent.models.messages import Message, Request
from agent.models.router import Router
from agent.runtime.attempt import Attempt
from agent.runtime.files import copy_attachments
from agent.runtime.limits import Halt
from agent.runtime.prompts import render
from agent.sandbox.parsers import Parsers
from agent.sandbox.workspace import workspace
from agent.task import Question
from settings import Settings, UserError
from tools import ToolContext, ToolError
from tools.builtin import read
from tools.files.source import check_file_size
from tools.support.reader import is_url


@contextlib.contextmanager
def open_context(
    question: Question, attempt: Attempt, router: Router, folder: Path | None = None
) -> Iterator[ToolContext]:
    """Yield a context in `folder`, or else in a new workspace that lasts until the attempt ends."""
    temporary = folder is None
    folder = folder or attempt.cleanup.enter_context(workspace())
    with contextlib.ExitStack() as cleanup:
        cancelled = threading.Event()
        parsers = cleanup.enter_context(
            contextlib.closing(Parsers(folder, attempt.settings, cancelled, temporary))
        )
        try:
            yield ToolContext(
                settings=attempt.settings,
                workspace=folder,
                isolated=parsers,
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


@contextlib.contextmanager
def standalone_context(settings: Settings, folder: Path | None = None) -> Iterator[ToolContext]:
    """Yield a context for using tools outside a question. Their errors become UserErrors."""
    attempt, question = Attempt.untraced(settings), Question("What does this show?")
    try:
        with attempt.cleanup, open_context(question, attempt, Router(settings), folder) as context:
            yield context
    except (ToolError, Halt) as error:
        raise UserError(settings.redact(str(error))) from None


def read_source(source: str, settings: Settings) -> str:
    """Return the text that the `read` tool gives for a file or URL."""
    question = Question(source or "-", () if is_url(source) else (Path(source),))
    question.check(settings)
    with standalone_context(settings) as context:
        for path in question.attachments:
            check_file_size(path)
        return read(context, [*copy_attachments(question, context), source][0])


class MediaModels:
    """Lets tools use the models and their providers' services. `ToolContext.models` describes each method."""

    def __init__(self, attempt: Attempt, router: Router, can_show: bool = False) -> None:
        self._attempt, self._router, self._can_show = attempt, router, can_show
        self.shown: list[bytes] = []
        """The images for the agent's next observation."""

    def show(self, image: bytes) -> bool:
        if not self._can_show or not (route := self._router.main()).sees:
            return False
        fits = len(self.shown) < min(max(route.prompt_room() // 4000, 1), route.facts.most_images)
        if fits:
            self.shown.append(image)
        return fits

    def ask(self, prompt: str) -> str | None:
        return self._ask(Request(lambda _: [Message("user", prompt)], cheap=True))

    def describe(self, images: list[bytes], question: str) -> str | None:
        request = Request(lambda _: [Message("user", question, images)], think=True, needs_vision=True)
        return self._ask(request) if self._router.vision_routes() else None

    def transcribe(self, audio: bytes, file_name: str) -> str | None:
        request = Request(lambda _: [Message("user", render("transcribe"))], audio=(file_name, audio))
        return self._ask(request) if self._router.speech_routes() else None

    def watch(self, url: str, question: str, start: int = 0, end: int | None = None) -> str | None:
        request = Request(lambda _: [Message("user", question)], service=Video(url, start, end))
        return self._ask(request) if self._router.service_routes(Video.name) else None

    def read_page(self, url: str) -> str | None:
        request = Request(
            lambda _: [Message("user", render("read_page", url=url))], cheap=True, service=Page()
        )
        return self._ask(request) if self._router.service_routes(Page.name) else None

    def can_search(self) -> bool:
        return bool(self._router.service_routes(Search.name))

    def search(self, query: str) -> list[dict[str, str]]:
        prompt = Message("user", render("search", query=query))
        try:
            return list(json.loads(self._ask(Request(lambda _: [prompt], cheap=True, service=Search()))))
        except ValueError:
            raise ToolError("Its results could not be read.") from None

    def _ask(self, request: Request) -> str:
        trace = self._attempt.trace
        try:
            return self._router.ask(request, self._attempt.limits, trace.of(f"{trace.agent}/media")).text
        except ModelError as error:
            raise ToolError(str(error)) from None
