"""What the `read` and `look` tools call for an image, a recording or a video."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tools.media.call import MediaCall
from tools.media.choice import FrameChoice
from tools.media.speech import transcribe
from tools.media.vision import describe
from tools.support.context import ToolContext, ToolError

_TIME = r"(?:\d+:){0,2}\d+(?:\.\d+)?"  # 75.5 or 1:15
_TIME_OR_STRETCH = re.compile(rf"\s*({_TIME})\s*(?:[-–]\s*({_TIME})\s*)?s?")  # 75 or 60-90


@dataclass(frozen=True)
class LookRequest:
    """The arguments of the `look` tool that say what to look at, and what for."""

    question: str
    page: int | None
    box: list[float] | None
    grid: int | list[Any] | None
    seconds: float | list[float] | str | None
    listen_from: float | None

    @property
    def moments(self) -> list[float]:
        """The times in `seconds`, if any. A stretch has two."""
        if isinstance(self.seconds, str):
            return _times_in(self.seconds)
        if isinstance(self.seconds, int | float):
            return [self.seconds]
        return self.seconds or []

    @property
    def frame_choice(self) -> FrameChoice:
        """The part of a file that it asks for."""
        moments = self.moments
        if isinstance(self.seconds, str) and len(moments) > 1:
            return FrameChoice(self.page, self.box, self.grid, stretch=moments)
        return FrameChoice(self.page, self.box, self.grid, moments)


def _times_in(text: str) -> list[float]:
    """Return the time, or the start and the end, that a text such as "1:00-1:30" gives, in seconds."""
    match = _TIME_OR_STRETCH.fullmatch(text)
    if match:
        times = [_in_seconds(time) for time in match.groups() if time]
        if times == sorted(set(times)):
            return times
    raise ToolError("seconds is a number, a list of them, or a stretch from start to end, such as '60-90'.")


def _in_seconds(time: str) -> float:
    seconds = 0.0
    for part in time.split(":"):
        seconds = seconds * 60 + float(part)
    return seconds


def media_text(context: ToolContext, path: Path, kind: Literal["image", "audio", "video"]) -> str:
    """Return a description of an image, a transcript of audio, or both for a video."""
    call = MediaCall.start(context, path)
    if kind == "image":
        return describe(call, context.question, FrameChoice())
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
    return describe(call, question, request.frame_choice)


def _video_picture(call: MediaCall, facts: dict[str, Any]) -> str:
    try:
        return describe(call, call.context.question, FrameChoice())
    except ToolError as error:
        return f"Video, {facts['about']}. Its frames were not read: {error}"


def _video_sound(call: MediaCall, facts: dict[str, Any]) -> str:
    if not facts["sound"]:
        return "The video has no sound."
    try:
        return transcribe(call)
    except ToolError as error:
        return f"Not read: {error}"
