"""What the `read` and `look` tools call for an image, a recording or a video."""

from pathlib import Path
from typing import Literal

from tools.media.call import MediaCall
from tools.media.speech import transcribe
from tools.media.vision import describe
from tools.support.context import ToolContext, ToolError


def media_text(context: ToolContext, path: Path, kind: Literal["image", "audio", "video"]) -> str:
    """Return a description of an image, a transcript of audio, or both for a video."""
    call = MediaCall.start(context, path)
    if kind == "image":
        return describe(call, context.question)
    # MP4, Ogg and WebM hold either sound or video, so the streams decide and not the name.
    found = call.in_worker("streams:probe")
    if not found["video"]:
        return f"Audio, {found['about']}.\n{transcribe(call)}"
    try:
        frames = describe(call, context.question)
    except ToolError as error:
        frames = f"Video, {found['about']}. Its frames were not read: {error}"
    try:
        sound = transcribe(call) if found["sound"] else "The video has no sound."
    except ToolError as error:
        sound = f"Not read: {error}"
    return f"## Picture\n{frames}\n## Sound\n{sound}"


def closer_look(
    context: ToolContext,
    path: Path,
    question: str,
    page: int | None,
    box: list[float] | None,
    seconds: float | list[float] | None,
    listen_from: float | None,
) -> str:
    """Return text about one page, region or moment of a file, or its transcript from `listen_from` on."""
    call = MediaCall.start(context, path)
    if listen_from is not None:  # a transcript that was cut short tells the model about this argument
        return transcribe(call, listen_from)
    times = [seconds] if isinstance(seconds, int | float) else seconds
    return describe(call, question or context.question, page=page, box=box, seconds=times)
