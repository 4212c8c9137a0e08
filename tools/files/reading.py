"""Read a file in the sandbox's worker, so that a hostile or broken file cannot harm the app."""

from pathlib import Path
from typing import Any

from tools.support.context import ToolContext, ToolError

_MEDIA_READ_AT_ONCE = 6  # from one archive; each costs a model call or seconds of work
_SLOW_WORK_SECONDS = 120


def file_text(
    context: ToolContext, path: Path, url: str | None = None, content_type: str | None = None
) -> str:
    """Return the whole text of a workspace file. Pass `url` and `content_type` for a download."""
    parts = parse(context, "text", path, url=url, content_type=content_type)
    texts, media_read = [], 0
    for part in parts:
        if isinstance(part, str):
            texts.append(part)
        elif media_read >= _MEDIA_READ_AT_ONCE:
            texts.append(f"[{part['kind'].capitalize()}: read({part['name']!r})]")
        else:
            from tools.media.reading import media_text

            media_read += 1
            try:
                texts.append(media_text(context, context.path(part["name"]), part["kind"]))
            except ToolError as error:
                if len(parts) == 1:
                    raise
                texts.append(f"Not read: {error}")
    return "\n".join(texts)


def parse(context: ToolContext, view: str, path: Path, **arguments: Any) -> Any:
    """Return a file's `text`, `tables` or `cells`, by calling that function of worker.py in the sandbox."""
    return context.isolated(
        f"tools.files.worker:{view}",
        name=(context.workspace / path).relative_to(context.workspace).as_posix(),
        seconds=min(context.settings.tool_timeout_seconds / 2, _SLOW_WORK_SECONDS),
        **arguments,
    )
