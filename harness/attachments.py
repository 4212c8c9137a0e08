"""Keeps a run's copies of its tasks' attachments up to date."""

import filecmp
from dataclasses import dataclass, replace
from pathlib import Path

from common import write_whole
from harness.sources import Source
from harness.store.records import Task
from harness.store.run_folder import RunFolder
from settings import UserError


@dataclass(frozen=True)
class Attachments:
    """One task's attachments."""

    files: list[Path]
    """The copies in the run's folder."""
    missing: dict[str, str]
    """Why each of the others could not be fetched, by its name."""


def fetch_attachments(
    folder: RunFolder, source: Source, task: Task, fetch_missing: bool = True
) -> Attachments:
    """Fetch again each attachment that has changed, and with `fetch_missing` each that has no copy yet."""
    files = []
    missing = {}
    for name in task.file_names:
        path = folder.attachment(task.task_id, name)
        try:
            needs_fetching = fetch_missing
            if path.exists():
                needs_fetching = source.outdated(task, name, path)
            if needs_fetching:
                path.parent.mkdir(exist_ok=True)
                source.fetch(task, name, path)
            files.append(path)
        except UserError as error:
            missing[path.name] = str(error)
    return Attachments(files, missing)


def with_attachments_of(first_repeat: RunFolder, source: Source) -> Source:
    """Return the source with the first repeat's attachments, which include any that the user supplied."""

    def fetch(task: Task, name: str, destination: Path) -> None:
        original = first_repeat.attachment(task.task_id, name)
        if original.is_file():
            write_whole(destination, original.read_bytes())
        else:
            source.fetch(task, name, destination)

    def outdated(task: Task, name: str, copy: Path) -> bool:
        original = first_repeat.attachment(task.task_id, name)
        return original.is_file() and not filecmp.cmp(original, copy, shallow=False)

    return replace(source, fetch=fetch, outdated=outdated)
