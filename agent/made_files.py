"""Files that a tool made and named in its result. The code may open them, so a replay needs them too."""

import base64
import contextlib
from pathlib import Path

from common import sizes
from tools import ToolContext, ToolError

MAX_KEPT_MB = 32


def listing(workspace: Path) -> dict[str, int]:
    return {path.relative_to(workspace).as_posix(): size for path, size in sizes(workspace).items()}


def collect(context: ToolContext, before: dict[str, int], result: str) -> dict[str, str]:
    """Their contents in base64, by name, up to MAX_KEPT_MB for one call."""
    made, room = {}, MAX_KEPT_MB * 2**20
    for name, size in listing(context.workspace).items():
        if before.get(name) != size and size <= room and name in result:
            with contextlib.suppress(ToolError):
                made[name] = base64.b64encode(context.isolated("tools.contents:load", name=name)).decode()
                room -= size
    return made


def restore(context: ToolContext, made: dict[str, str]) -> None:
    for name, data in made.items():
        context.isolated("tools.contents:store", name=name, data=base64.b64decode(data))
