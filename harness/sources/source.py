"""The type that every source of tasks has."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.store.records import Task
from settings import Settings


def _never_outdated(task: Task, name: str, copy: Path) -> bool:
    return False


@dataclass(frozen=True)
class Source:
    """Some tasks, and the way to get their attachments."""

    name: str
    settings: Settings
    """The user's settings, adjusted for this source."""
    tasks: Callable[[], list[Task]]
    fetch: Callable[[Task, str, Path], None]
    """`fetch(task, name, destination)` saves one of a task's attachments, or raises UserError."""
    graded: bool = False
    """Whether its answers are published on the web. If so, the web tools skip those pages."""
    outdated: Callable[[Task, str, Path], bool] = _never_outdated
    """`outdated(task, name, copy)` says whether an attachment has changed since that copy was made."""
    editable: bool = False
    """Whether the user can change it. If so, a task that it no longer has is dropped from the run."""
    random_task: Callable[[], Task] | None = None
    dataset: dict[str, Any] | None = None
    """The exact version of the data. A run resumes only on the same."""
