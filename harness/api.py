"""The harness for programs. The command line and the page use the same parts."""

import logging
import os
import threading
from collections.abc import Collection
from concurrent.futures import Executor
from pathlib import Path
from typing import Annotated, Any, TypedDict, Unpack

from pydantic import Field, PositiveInt, TypeAdapter, ValidationError

from harness import launch
from harness.runner import Listener
from harness.selection import Selection
from harness.sources import open_source
from harness.store.records import Row, Task
from harness.store.run_folder import RunFolder
from settings import Settings, UserError

__all__ = ["Row", "Task", "load_tasks", "run"]


class Filters(TypedDict, total=False):
    split: str | None
    levels: Collection[int]
    indexes: Collection[int]
    ids: Collection[str]
    limit: int | None


_FILLED = Field(min_length=1)  # an empty list would select every task
_SHAPES: dict[str, tuple[Any, str]] = {
    "split": (str, "a name"),
    "levels": (Annotated[list[int], _FILLED], "a list of one or more numbers"),
    "indexes": (Annotated[list[int], _FILLED], "a list of one or more numbers"),
    "ids": (Annotated[list[str], _FILLED], "a list of one or more strings"),
    "limit": (PositiveInt, "a whole number above 0"),
}


class _Log(Listener):
    """Logs what the command line would announce, such as that a run goes on with another model."""

    def announce(self, text: str) -> None:
        logging.getLogger(__name__).warning("%s", text)


def load_tasks(
    source: str | os.PathLike[str], settings: Settings | None = None, **filters: Unpack[Filters]
) -> list[Task]:
    """Return a source's tasks: those of course, practice, gaia, arithmetic or a question file."""
    selection = _selection(filters)
    with open_source(os.fspath(source), settings or Settings.load(), selection.split) as opened:
        return selection.filter(opened.tasks())


def run(
    source: str | os.PathLike[str],
    out: str | os.PathLike[str],
    settings: Settings | None = None,
    *,
    executor: Executor | None = None,
    **filters: Unpack[Filters],
) -> list[Row]:
    """Answer a source's tasks into the folder `out`, or resume doing so, and return all its rows.

    If the run has to pause, UserError says why, and the same call carries on.
    """
    folder, settings, chosen = RunFolder(Path(out)), settings or Settings.load(), _selection(filters)
    name, stop = os.fspath(source), threading.Event()
    if paused := launch.run_source(name, folder, settings, chosen, _Log(), stop, executor):
        raise UserError(paused)
    rows = folder.rows()
    return [rows[task.task_id] for task in folder.tasks() if task.task_id in rows]


def _selection(filters: Filters) -> Selection:
    if unknown := sorted(filters.keys() - Filters.__annotations__):
        raise TypeError(f"{unknown[0]} is not a filter. They are: {', '.join(Filters.__annotations__)}.")
    given: dict[str, Any] = {name: value for name, value in filters.items() if value is not None}
    for name, value in given.items():
        shape, expected = _SHAPES[name]
        try:
            given[name] = TypeAdapter(shape).validate_python(value)
        except ValidationError:
            raise UserError(f"{name} must be {expected}, or be left out. It is {value!r}.") from None
    return Selection(**given)
