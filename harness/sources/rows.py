"""Turn the records of a question file into tasks. Columns may have GAIA's names or plain ones."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from harness.records import Task
from harness.sources.tables import Record, column_key, read_records
from settings import UserError

_COLUMNS = {
    "task_id": ("taskid", "id"),
    "question": ("question",),
    "answer": ("finalanswer", "referenceanswer", "answer", "expectedanswer", "trueanswer", "groundtruth"),
    "level": ("level",),
    "split": ("split",),
    "files": ("filename", "filenames", "file", "files", "attachment", "attachments", "filepath"),
}
_PLACEHOLDER_ID = "0-0-0-0-0"
_WITHHELD = "?"


def read_tasks(path: Path) -> list[Task]:
    """Return the tasks in a question file, with attachment paths as written. Raise UserError if it is bad."""
    found: dict[str, tuple[str, Task]] = {}
    try:
        for record in read_records(path):
            task = _task(record)
            place, first = found.setdefault(task.task_id, (record.place, task))
            if first is not task and first.model_copy(update={"raw": task.raw}) != task:
                raise UserError(
                    f"{place} and {record.place} differ, but both are task {task.task_id}. "
                    "Give each a task_id of its own."
                )
        found.pop(_PLACEHOLDER_ID, None)
        if not found:
            raise UserError("it has no questions. Add one on each line.")
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return [task for _, task in found.values()]


def has_gaia_columns(task: Task) -> bool:
    """Return whether the task came from a copy of the GAIA dataset."""
    return "annotatormetadata" in map(column_key, task.raw)


def _task(record: Record) -> Task:
    cells = {column_key(name): value for name, value in record.literal.items() if _text(value)}
    given = {
        field: next((cells[name] for name in names if name in cells), None)
        for field, names in _COLUMNS.items()
    }
    if not (question := _text(given["question"])):
        raise UserError(f"{record.place} has no question. Add one, or delete it.")
    if isinstance(given["answer"], dict) or isinstance(given["question"], dict | list):
        raise UserError(f"{record.place} has a nested question or answer. Write it as text.")
    listed = given["files"] if isinstance(given["files"], list) else [given["files"]]
    files, answer = tuple(filter(None, map(_text, listed))), _text(given["answer"])
    level = re.fullmatch(r"(?i)(?:l(?:evel)?\W*)?(\d{1,4})(?:[.,]0+)?(?:e\+?0+)?", _text(given["level"]))
    return Task(
        task_id=_text(given["task_id"]) or _generated_id(question, files),
        question=question,
        split=_text(given["split"]) or None,
        level=int(level[1]) if level else None,
        file_names=files,
        reference_answer=None if answer in ("", _WITHHELD) else answer,
        raw=record.raw,
    )


def _text(value: Any) -> str:
    """Return a cell as stripped text, which is empty for a missing value."""
    if value is None or value != value:  # pandas writes NaN for an empty cell
        return ""
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    return (str(value).removesuffix(".0") if isinstance(value, float) else str(value)).strip()


def _generated_id(question: str, files: tuple[str, ...]) -> str:
    """Return an id that stays the same when rows are added, moved or given a corrected answer."""
    return "q-" + hashlib.sha256(json.dumps([question, *files]).encode()).hexdigest()[:12]
