"""The state of one tool call on a media file."""

from __future__ import annotations

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools.support.context import ToolContext

_USABLE_SHARE = 0.8  # of the tool's time limit; the rest lets the current step finish


@dataclass(frozen=True)
class MediaCall:
    """A tool call's context, the file that it works on, and its deadline."""

    context: ToolContext
    file_name: str
    """The file's path within the workspace."""
    deadline: float

    @classmethod
    def start(cls, context: ToolContext, path: Path) -> MediaCall:
        name = (context.workspace / path).relative_to(context.workspace).as_posix()
        return cls(context, name, time.monotonic() + context.settings.tool_timeout_seconds * _USABLE_SHARE)

    @property
    def seconds_left(self) -> float:
        return 0 if self.context.cancelled.is_set() else max(self.deadline - time.monotonic(), 0)

    def in_worker(self, function: str, **arguments: Any) -> Any:
        """Call `"module:function"` of this package on the file, in the sandbox's worker."""
        return self.context.isolated(f"tools.media.{function}", name=self.file_name, **arguments)
