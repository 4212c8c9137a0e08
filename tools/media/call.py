"""The state of one tool call on a media file."""

from __future__ import annotations

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools.support.context import ToolContext, ToolError

_USABLE_SHARE = 0.8  # of the tool's time limit; the rest lets the current step finish


@dataclass(frozen=True)
class MediaCall:
    """A tool call's context, the file that it works on, and its deadline."""

    context: ToolContext
    file_name: str
    """The file's path within the workspace."""
    deadline: float
    """In the seconds of `time.monotonic()`."""

    @classmethod
    def start(cls, context: ToolContext, path: Path) -> MediaCall:
        """Return a call on a workspace file, whose time starts now."""
        in_workspace = (context.workspace / path).relative_to(context.workspace)
        seconds = context.settings.tool_timeout_seconds * _USABLE_SHARE
        return cls(context, in_workspace.as_posix(), deadline=time.monotonic() + seconds)

    @property
    def seconds_left(self) -> float:
        """This is 0 once the time is up or the question has ended."""
        if self.context.cancelled.is_set():
            return 0
        return max(self.deadline - time.monotonic(), 0)

    def check_time(self, message: str = "The time for this call ran out.") -> None:
        """Raise ToolError with this message if no time is left."""
        if not self.seconds_left:
            raise ToolError(message)

    def in_worker(self, function: str, **arguments: Any) -> Any:
        """Call `"module:function"` of this package on the file, in the sandbox's worker."""
        return self.context.isolated(f"tools.media.{function}", name=self.file_name, **arguments)
