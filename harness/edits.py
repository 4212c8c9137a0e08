"""Brings a run's rows in line with what the user has edited since: a question, a file or a reference."""

from collections.abc import Mapping
from pathlib import Path

from harness.attachments import fetch_attachments
from harness.reports.composite import with_composite
from harness.sources import Source
from harness.store import upgrade
from harness.store.hashes import file_hashes
from harness.store.records import Row, Task
from harness.store.run_folder import RunFolder

OUTDATED = "it was given before the question or its file changed"
_FIELDS_OF_AN_ANSWER = {"prediction", "raw_answer", "files", "models", "trace_run_dir"}


def apply_edits(
    folder: RunFolder, source: Source, tasks: list[Task], supplied: Mapping[str, Path]
) -> dict[str, Row]:
    """Save a new row for each task that was edited, and return all the rows by their task's id.

    `supplied` has the attachments that the user has just given, which are stored and count as edits.
    """
    rows = folder.rows()
    for task in tasks:
        row = rows.get(task.task_id)
        supplied_file = supplied.get(task.task_id)
        if not row:
            if supplied_file:
                folder.supply(task, supplied_file)
            continue
        edited = _edited_row(folder, source, task, row, supplied_file)
        if edited:
            rows[task.task_id] = edited
            folder.add_row(edited)
    return rows


def _edited_row(
    folder: RunFolder, source: Source, task: Task, row: Row, supplied_file: Path | None
) -> Row | None:
    """Return the row that edits to the task call for, or None if there were none.

    A reworded question or another attachment makes the answer outdated, and a new reference rescores it.
    """
    copies = [folder.attachment(task.task_id, name) for name in task.file_names]
    hashes_before = upgrade.attachment_hashes(row, copies)
    if supplied_file:
        folder.supply(task, supplied_file)
    hashes = file_hashes(fetch_attachments(folder, source, task, fetch_missing=False).files)

    is_reworded = row.question not in ("", task.question)
    has_edited_file = any(hashes_before.get(name, digest) != digest for name, digest in hashes.items())
    if is_reworded or has_edited_file or _has_other_files(row, copies):
        return _outdated_row(task, row, hashes)

    if row.reference_answer == task.reference_answer and row.other_answers == task.other_answers:
        return None
    rescored = row.model_copy(update=task.model_dump(include=set(Row.model_fields)))
    if row.outdated:
        return rescored
    return with_composite(rescored, folder.events(task.task_id))


def _has_other_files(row: Row, copies: list[Path]) -> bool:
    """Whether the task's attachments now have other names than those that the row was answered with."""
    if row.attachment_error or not row.attachments:
        return False
    return row.attachments.keys() != {path.name for path in copies}


def _outdated_row(task: Task, row: Row, hashes: dict[str, str]) -> Row:
    """Return an unfinished row for the edited task. It keeps any answer that it had, which earns nothing."""
    unfinished = Row(
        **task.model_dump(include=set(Row.model_fields)),
        rule=row.rule,
        attempt=row.attempt,
        attachments=hashes,
        stop_reason="stopped",
    )
    if not row.prediction:
        return unfinished
    old_answer = row.model_dump(include=_FIELDS_OF_AN_ANSWER)
    marks = {"outdated": True, "doubts": (OUTDATED,), "composite": 0.0}
    return unfinished.model_copy(update=old_answer | marks)
