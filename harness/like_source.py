"""A run's own questions and attachments as a source, so that they can be answered again anywhere."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from common import write_whole
from harness.sources import Source, gaia, open_source
from harness.sources.hub import HUB_PREFIX
from harness.sources.rows import has_gaia_columns
from harness.store.records import Task
from harness.store.run_folder import RunFolder
from harness.store.run_settings import remembered_data
from settings import Settings, UserError

_ASKED_FOR_FILES = ("course", "practice", "gaia")
"""The sources whose name is no path or address, so that they can be opened without the user naming them."""


@contextlib.contextmanager
def open_recorded_source(run: RunFolder, settings: Settings) -> Iterator[Source]:
    """Yield the tasks that a run holds, under its source's name and with that source's rules."""
    info = run.info()
    name = str(info["source"])
    tasks = run.tasks()
    with contextlib.ExitStack() as stack:
        if name == "practice":  # its questions are about a site that must be running
            settings = stack.enter_context(open_source(name, settings)).settings
        elif name == "gaia":
            settings = gaia.with_step_limit(settings)

        def fetch(task: Task, file_name: str, destination: Path) -> None:
            copy = run.attachment(task.task_id, file_name)
            if copy.is_file():
                write_whole(destination, copy.read_bytes())
            else:
                _fetch_from_source(run, settings, task, file_name, destination)

        is_graded = _is_graded(name, tasks)
        yield Source(name, settings, lambda: tasks, fetch, graded=is_graded, dataset=info["dataset"])


def missing_attachments(run: RunFolder) -> list[str]:
    """Return the attachments that the run has no copy of, and that its source cannot be asked for."""
    if run.info()["source"] in _ASKED_FOR_FILES:
        return []
    missing = []
    for task in run.each_task():
        missing += [name for name in task.file_names if not run.attachment(task.task_id, name).is_file()]
    return missing


def _fetch_from_source(
    run: RunFolder, settings: Settings, task: Task, file_name: str, destination: Path
) -> None:
    """Fetch an attachment that the run never got, as when it was stopped before that task."""
    name = run.info()["source"]
    if name not in _ASKED_FOR_FILES:
        raise UserError(f"{run.path} has no copy of {file_name}.")
    data = remembered_data(run)
    with open_source(name, settings, data.split, data.revision) as source:
        for other in source.tasks():
            if other.task_id == task.task_id and file_name in other.file_names:
                source.fetch(other, file_name, destination)
                return
    raise UserError(f"Neither {run.path} nor the source {name} has {file_name}.")


def _is_graded(source_name: str, tasks: list[Task]) -> bool:
    """Whether the answers are published on the web, as each kind of source decides for itself."""
    if source_name.startswith("file:"):
        return has_gaia_columns(tasks[0])
    return source_name in ("course", "gaia") or source_name.startswith(HUB_PREFIX)
