"""The type that every source of tasks has."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.store.records import Task
from settings import Settings


@dataclass(frozen=True)
class Source:
    name: str
    settings: Settings  # the user's, adjusted for this source
    tasks: Callable[[], list[Task]]
    fetch: Callable[[Task, str, Path], None]  # saves a task's named attachment at a path, or raises UserError
    graded: bool = False  # if so, the web tools skip published answers
    # Whether the attachment has changed since it was copied to that path.
    outdated: Callable[[Task, str, Path], bool] = lambda *_: False
    editable: bool = False  # if so, a task that the source no longer has is dropped from the run
    random_task: Callable[[], Task] | None = None
    dataset: dict[str, Any] | None = None  # the exact version of the data; a run resumes only on the same
