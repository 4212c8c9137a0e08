"""Gives tools the use of whichever models can see and hear."""

from agent.job import Job
from agent.models.messages import Message, Request
from agent.models.router import ModelError
from agent.prompts import render
from tools import ToolError

_MOST_SHOWN = 12


class ModelSenses:
    """`tools.context.Senses` for one agent. `shown` collects the images for its next observation."""

    def __init__(self, job: Job, watched: bool = True) -> None:
        self._job, self._watched = job, watched
        self.shown: list[bytes] = []

    def show(self, image: bytes) -> bool:
        if not self._watched:
            return False
        route = self._job.router.main()
        room = min(max(route.prompt_room() // 4000, 1), _MOST_SHOWN)
        if route.sees and len(self.shown) < room:
            self.shown.append(image)
            return True
        return False

    def describe(self, images: list[bytes], question: str) -> str | None:
        if not self._job.router.vision_routes():
            return None
        return self._ask(
            Request(lambda _: [Message("user", question, images)], think=True, needs_vision=True)
        )

    def transcribe(self, audio: bytes, file_name: str) -> str | None:
        if not self._job.router.speech_routes():
            return None
        return self._ask(Request(lambda _: [Message("user", render("transcribe"))], audio=(file_name, audio)))

    def _ask(self, request: Request) -> str:
        job = self._job
        try:
            return job.router.ask(request, job.control, job.trace.of(f"{job.trace.agent}/senses")).text
        except ModelError as error:
            raise ToolError(str(error)) from None
