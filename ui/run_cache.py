"""What the page reads of stored runs. Screens are drawn each second, so each result is kept for a while.

Every cached function takes a run's version, which it does not use: a new version is what makes it run again.
"""

import functools
from pathlib import Path
from typing import Any

from harness import reports, same_settings, status
from harness.reports.summary import Summary
from harness.same_settings import Beginning
from harness.store.run_folder import RunFolder
from harness.store.task_record import TaskRecord, list_records
from harness.trimming import trimmed_events
from settings import Settings, UserError

# Every run is listed, so a cache of a fixed size would be emptied by each listing of more runs than that.
_summaries: dict[Path, tuple[object, Summary]] = {}
_answerers: dict[Path, tuple[object, str]] = {}


def records(folder: RunFolder | None) -> list[TaskRecord]:
    """Return a run's tasks. There are none if the run does not exist, or is damaged."""
    try:
        return checked_records(folder)
    except UserError:
        return []


def damage(folder: RunFolder | None) -> str:
    """Return why a run's tasks cannot be read, or "" if they can."""
    try:
        checked_records(folder)
    except UserError as error:
        return str(error)
    return ""


def checked_records(folder: RunFolder | None) -> list[TaskRecord]:
    """Return a run's tasks, or none if it does not exist. Raise UserError if it is damaged."""
    if not folder or not folder.exists():
        return []
    return _records(folder.path, folder.version())


def events(record: TaskRecord) -> list[Any]:
    """Return the trace of a task's attempt that stands, cut to a size that the page can show."""
    task_id = record.task.task_id
    attempt = record.row.attempt if record.row else None
    return _events(record.folder.path, task_id, attempt, record.folder.trace_version(task_id))


def totals(folder: RunFolder) -> str:
    """Return a run's totals in one line."""
    return _totals(folder.path, folder.version())


def beginning(folder: RunFolder) -> Beginning | None:
    """Return the settings with which a run began, if it has."""
    return _beginning(folder.path, folder.version())


def other_answerer(folder: RunFolder, settings: Settings) -> str:
    """Return why these settings' agent or model may not add to a run, or "" if it may."""
    version = (folder.version(), hash(settings.model_dump_json()))
    kept_version, reason = _answerers.get(folder.path, (None, ""))
    if kept_version != version:
        reason = ""
        try:
            same_settings.check_answerer(folder, settings)
        except UserError as error:
            reason = str(error)
        _answerers[folder.path] = (version, reason)
    return reason


def summary(folder: RunFolder) -> Summary:
    version = folder.version()
    kept_version, kept = _summaries.get(folder.path, (None, None))
    if kept is None or kept_version != version:
        kept = reports.summarize(folder)
        _summaries[folder.path] = (version, kept)
    return kept


def charts(folder: RunFolder) -> str:
    """Return the HTML of a run's charts."""
    return _charts(folder.path, folder.version())


@functools.lru_cache(maxsize=32)
def _records(path: Path, _version: object) -> list[TaskRecord]:
    return list_records(RunFolder(path))


@functools.lru_cache(maxsize=64)
def _events(path: Path, task_id: str, attempt: int | None, _version: object) -> list[Any]:
    return trimmed_events(RunFolder(path), task_id, attempt)


@functools.lru_cache(maxsize=32)
def _totals(path: Path, _version: object) -> str:
    return status.of_run(RunFolder(path))


@functools.lru_cache(maxsize=32)
def _beginning(path: Path, _version: object) -> Beginning | None:
    return Beginning.of(RunFolder(path))


@functools.lru_cache(maxsize=16)
def _charts(path: Path, _version: object) -> str:
    return reports.charts_html(RunFolder(path))
