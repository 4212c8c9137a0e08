"""The ways in: all that a file shows and says, or a closer look at a part of it."""

from pathlib import Path
from typing import Literal

from tools.context import ToolContext, ToolError
from tools.media.call import MediaCall
from tools.media.hearing import hear
from tools.media.seeing import see


def media_text(context: ToolContext, path: Path, kind: Literal["image", "audio", "video"]) -> str:
    """What a workspace file shows and says, by the best means that are set up."""
    call = MediaCall.start(context, path)
    if kind == "image":
        return see(call, context.question)
    # MP4, Ogg and WebM hold either sound or video, so the streams decide and not the name.
    found = call.in_worker("streams:probe")
    if not found["video"]:
        return f"Audio, {found['about']}.\n{hear(call)}"
    try:
        frames = see(call, context.question)
    except ToolError as error:
        frames = f"Video, {found['about']}. Its frames were not read: {error}"
    try:
        sound = hear(call) if found["sound"] else "The video has no sound."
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
    call = MediaCall.start(context, path)
    if listen_from is not None:  # a transcript that was cut short tells the model about this argument
        return hear(call, listen_from)
    times = [seconds] if isinstance(seconds, int | float) else seconds
    return see(call, question or context.question, page=page, box=box, seconds=times)
