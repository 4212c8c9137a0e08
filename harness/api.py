"""The harness for programs. The command line and the page use the same parts."""

import logging
import os
from collections.abc import Collection
from concurrent.futures import Executor
from pathlib import Path
from typing import TypedDict, Unpack

from harness.listener import Listener
from harness.options import RunOptions
from harness.running import Run
from harness.sources import open_source
from harness.store.records import Row, Task
from harness.store.run_folder import RunFolder
from settings import Settings, UserError

__all__ = ["Row", "Task", "load_tasks", "run"]


class Filters(TypedDict, total=False):
    """The fields of RunOptions that a program can give."""

    without_course: bool
    split: str | None
    levels: Collection[int]
    indexes: Collection[int]
    ids: Collection[str]
    limit: int | None


class _LoggingListener(Listener):
    """Logs what the command line would announce, such as that a run goes on with another model."""

    def announce(self, text: str) -> None:
        logging.getLogger(__name__).warning("%s", text)


def load_tasks(
    source: str | os.PathLike[str], settings: Settings | None = None, **filters: Unpack[Filters]
) -> list[Task]:
    """Return a source's tasks: those of course, practice, gaia, arithmetic or a question file."""
    options = _options(source, filters)
    settings = settings or Settings.load()
    with open_source(options.source, settings, options.split, None, options.without_course) as opened:
        return options.filter(opened.tasks())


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
    folder = RunFolder(Path(out))
    options = _options(source, filters)
    paused = Run(folder, options, _LoggingListener()).execute(settings or Settings.load(), executor=executor)
    if paused:
        raise UserError(paused)
    rows = folder.rows()
    return [rows[task.task_id] for task in folder.tasks() if task.task_id in rows]


def _options(source: str | os.PathLike[str], filters: Filters) -> RunOptions:
    for name in sorted(filters):
        if name not in Filters.__annotations__:
            raise TypeError(f"{name} is not a filter. They are: {', '.join(Filters.__annotations__)}.")
    given = {name: value for name, value in filters.items() if value is not None}
    options = RunOptions.checked({"source": os.fspath(source), **given})
    for name, value in given.items():
        if getattr(options, name) == ():  # an empty list would select every task
            raise RunOptions.invalid(name, value)
    return options
