"""Pictures, sound and video. Files are decoded in the confined worker; the models are asked from here."""

from pathlib import Path
from typing import Literal

from tools.context import ToolContext, ToolError
from tools.media._job import Job

__all__ = ["media_text"]


def media_text(context: ToolContext, path: Path, kind: Literal["image", "audio", "video"]) -> str:
    """What a workspace file shows and says, by the best means that are set up."""
    from tools.media._hearing import hear
    from tools.media._seeing import see

    job = Job.start(context, path)
    if kind == "image":
        return see(job, context.question)
    # MP4, Ogg and WebM hold either sound or video, so the streams decide and not the name.
    found = job.in_worker("_streams:probe")
    if not found["video"]:
        return f"Audio, {found['about']}.\n{hear(job)}"
    try:
        frames = see(job, context.question)
    except ToolError as error:
        frames = f"Video, {found['about']}. Its frames were not read: {error}"
    try:
        sound = hear(job) if found["sound"] else "The video has no sound."
    except ToolError as error:
        sound = f"Not read: {error}"
    return f"## Picture\n{frames}\n## Sound\n{sound}"
