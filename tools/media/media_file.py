"""What the `read` and `look` tools call for an image, a recording or a video."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tools.media.call import MediaCall
from tools.media.speech import transcribe
from tools.media.vision import describe
from tools.support.context import ToolContext, ToolError


@dataclass(frozen=True)
class LookRequest:
    """The arguments of the `look` tool that say what to look at, and what for."""

    question: str
    page: int | None
    box: list[float] | None
    seconds: float | list[float] | None
    listen_from: float | None

    @property
    def moments(self) -> list[float]:
        """`seconds` as a list, which is empty if none were given."""
        if isinstance(self.seconds, int | float):
            return [self.seconds]
        return self.seconds or []


def media_text(context: ToolContext, path: Path, kind: Literal["image", "audio", "video"]) -> str:
    """Return a description of an image, a transcript of audio, or both for a video."""
    call = MediaCall.start(context, path)
    if kind == "image":
        return describe(call, context.question)
    # MP4, Ogg and WebM hold either sound or video, so the streams decide and not the name.
    facts = call.in_worker("streams:probe")
    if not facts["video"]:
        return f"Audio, {facts['about']}.\n{transcribe(call)}"
    return f"## Picture\n{_video_picture(call, facts)}\n## Sound\n{_video_sound(call, facts)}"


def closer_look(context: ToolContext, path: Path, request: LookRequest) -> str:
    """Return text about one page, region or moment of a file, or its transcript from `listen_from` on."""
    call = MediaCall.start(context, path)
    if request.listen_from is not None:  # a transcript that was cut short tells the model about this argument
        return transcribe(call, request.listen_from)
    question = request.question or context.question
    return describe(call, question, page=request.page, box=request.box, seconds=request.moments)


def _video_picture(call: MediaCall, facts: dict[str, Any]) -> str:
    try:
        return describe(call, call.context.question)
    except ToolError as error:
        return f"Video, {facts['about']}. Its frames were not read: {error}"


def _video_sound(call: MediaCall, facts: dict[str, Any]) -> str:
    if not facts["sound"]:
        return "The video has no sound."
    try:
        return transcribe(call)
    except ToolError as error:
        return f"Not read: {error}"
