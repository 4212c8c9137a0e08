"""What every source of tasks offers."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.records import Task
from settings import Settings


@dataclass(frozen=True)
class Source:
    name: str
    settings: Settings
    """The user's, adjusted for this source."""
    tasks: Callable[[], list[Task]]
    fetch: Callable[[Task, str, Path], None]
    """Puts a task's named attachment at a path, or says why not in a UserError."""
    graded: bool = False
    outdated: Callable[[Task, str, Path], bool] = lambda *_: False
    """Whether the attachment has been edited since it was put at that path."""
    editable: bool = False
    """Whether a task that it no longer has was deleted on purpose, and so leaves the run."""
    random_task: Callable[[], Task] | None = None
    dataset: dict[str, Any] | None = None
    """Which data exactly. It is recorded, and a run resumes only on the same."""
