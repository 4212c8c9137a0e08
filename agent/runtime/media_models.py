"""Lets tools use the models, and their providers' services, to see, hear, read and search."""

import json
from typing import Any

from agent.models.faults import ModelError
from agent.models.gemini import PageService, VideoService
from agent.models.groq import SearchService
from agent.models.messages import Message, Request, Service
from agent.models.router import Router
from agent.runtime.attempt import Attempt
from agent.runtime.prompts import render
from tools import ToolError

_PROMPT_TOKENS_PER_PICTURE = 4000
"""A step may show one picture for each so many tokens of the model's budget."""


class MediaModels:
    """The `models` of a ToolContext. tools/support/context.py describes each method."""

    def __init__(self, attempt: Attempt, router: Router, can_show: bool = False) -> None:
        self._attempt = attempt.of_helper("media")
        self._router = router
        self._can_show = can_show
        self._shown: list[bytes] = []

    def show(self, image: bytes) -> bool:
        if image in self._shown:
            return True
        if len(self._shown) >= self.most_pictures():
            return False
        self._shown.append(image)
        return True

    def most_pictures(self) -> int:
        if not self._can_show:
            return 0
        route = self._router.main()
        if not route.sees:
            return 0
        affordable = max(route.prompt_budget() // _PROMPT_TOKENS_PER_PICTURE, 1)
        return min(affordable, route.facts.most_images)

    def take_shown(self) -> tuple[bytes, ...]:
        """Return the pictures for the agent's next message, and start a new collection."""
        shown = tuple(self._shown)
        self._shown = []
        return shown

    def ask(self, prompt: str) -> str | None:
        return self._ask(Message("user", prompt), cheap=True)

    def describe(self, images: list[bytes], question: str) -> str | None:
        if not self._router.vision_routes():
            return None
        return self._ask(Message("user", question, images), think=True, needs_vision=True)

    def transcribe(self, audio: bytes, file_name: str) -> str | None:
        if not self._router.speech_routes():
            return None
        return self._ask(Message("user", render("transcribe")), audio=(file_name, audio))

    def watch(self, url: str, question: str, start: int = 0, end: int | None = None) -> str | None:
        return self._ask_service(VideoService(url, start, end), question, cheap=False)

    def read_page(self, url: str) -> str | None:
        return self._ask_service(PageService(), render("read_page", url=url), cheap=True)

    def can_search(self) -> bool:
        return bool(self._router.service_routes(SearchService.name))

    def search(self, query: str) -> list[dict[str, str]]:
        hits = self._ask(Message("user", render("search", query=query)), cheap=True, service=SearchService())
        try:
            return list(json.loads(hits))
        except ValueError:
            raise ToolError("Its results could not be read.") from None

    def _ask_service(self, service: Service, prompt: str, cheap: bool) -> str | None:
        if not self._router.service_routes(service.name):
            return None
        return self._ask(Message("user", prompt), cheap=cheap, service=service)

    def _ask(self, message: Message, **request_fields: Any) -> str:
        request = Request(lambda _: [message], **request_fields)
        try:
            return self._router.ask(request, self._attempt.limits, self._attempt.trace).text
        except ModelError as error:
            raise ToolError(str(error)) from None
