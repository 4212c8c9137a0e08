"""Exports a run's answers for the GAIA leaderboard or a spreadsheet, and writes any export to a file."""

import contextlib
import csv
import io
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from common import when_free
from harness.integrations import inspect_log
from harness.reports.fine_tuning import chat_lines
from harness.store import jsonl
from harness.store.run_folder import RECORDS, RunFolder
from harness.store.run_paths import path_in
from harness.store.sweep_folder import INDEX, SweepFolder
from harness.store.task_record import TaskRecord, list_records, stream_repeat
from settings import UserError

TERMS_WARNING = (
    "The file holds the run's questions. Check their terms before you share it, or a model trained on it: "
    "GAIA's questions and answers, which include the course's, may not be republished."
)
REBUILT_WARNING = (
    "Some traces do not record what was sent. Their conversations were rebuilt from the steps, without the "
    'system prompt or any shortening, and have "rebuilt": true.'
)

_TASK_COLUMNS = ("task_id", "split", "level", "question", "reference_answer")
_ROW_COLUMNS = (
    "prediction",
    "correct",
    "stop_reason",
    "error",
    "steps",
    "tool_calls",
    "latency_seconds",
    "input_tokens",
    "output_tokens",
    "cost",
)
_COLUMNS = (*_TASK_COLUMNS, "outcome", *_ROW_COLUMNS, "repeat", "doubts", "scored_by")
_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
"""What makes a spreadsheet run a cell, as in `=1+1` or `@SUM(A1)`."""
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")
_MAX_IDS_NAMED = 5


def write(
    folder: RunFolder, kind: str, path: Path, partial: bool = False, correct_only: bool = False
) -> list[str]:
    """Write the run to a file as `jsonl`, `csv`, `messages` or `inspect`. Return warnings for the user.

    Args:
        partial: Let the leaderboard's `jsonl` have tasks without an answer.
        correct_only: Keep only the `messages` that led to a right answer.
    """
    if kind == "inspect" and path.suffix not in (".eval", ".json"):
        raise UserError(f"Inspect opens only files that end in .eval or .json. Rename {path.name}.")
    with saving(path) as file:
        if kind == "messages":
            return _write_messages(folder, file, correct_only)
        if kind == "inspect":
            inspect_log.write_log(folder, file, as_json=path.suffix == ".json")
            return [TERMS_WARNING]
        if kind == "csv":
            file.write(spreadsheet(folder))
            return []
        file.write(leaderboard(folder, partial))
        return _leaderboard_warnings(folder)


@contextlib.contextmanager
def saving(path: Path) -> Iterator[IO[bytes]]:
    """Yield a file whose content goes to `path` if all goes well. It never replaces a run's own record."""
    run = RunFolder(path.parent)
    if run.exists():
        if path.name in RECORDS:
            raise UserError(f"{path} is part of a run, and would be lost. Choose another name.")
        path = run.file(path.name)  # the run may have come with a link of that name
    elif SweepFolder(path.parent).exists():
        if path.name == INDEX:
            raise UserError(f"{path} is part of a sweep, and would be lost. Choose another name.")
        path = path_in(path.parent, path.name)
    with tempfile.TemporaryFile() as file:
        yield file
        file.seek(0)
        path.parent.mkdir(parents=True, exist_ok=True)
        # It is not renamed into place, as it may be /dev/stdout.
        with when_free(path, lambda: path.open("wb")) as target:
            shutil.copyfileobj(file, target)


def _write_messages(folder: RunFolder, file: IO[bytes], correct_only: bool) -> list[str]:
    """Write the run's conversations as chat JSONL, and return the warnings that go with them."""
    warnings = [TERMS_WARNING]
    for line in chat_lines(folder, correct_only):
        file.write(jsonl.encode(line) + b"\n")
        if "rebuilt" in line and REBUILT_WARNING not in warnings:
            warnings.append(REBUILT_WARNING)
    return warnings


def leaderboard(folder: RunFolder, partial: bool = False) -> bytes:
    """Return the first repeat as the leaderboard's JSONL. Unless `partial`, every answer must be there."""
    records = sorted(stream_repeat(folder), key=lambda record: record.position)
    if not partial:
        _check_complete(folder, records)
    lines = []
    for record in records:
        line = {
            "task_id": record.task.task_id,
            "model_answer": record.answer,
            "reasoning_trace": _reasoning(record),
        }
        lines.append(jsonl.encode(line) + b"\n")
    return b"".join(lines)


def _check_complete(folder: RunFolder, records: list[TaskRecord]) -> None:
    """Raise UserError unless every task of the run's split has an answer."""
    dataset = folder.info()["dataset"] or {}
    split_size = dataset.get("tasks", len(records))
    if len(records) < split_size:
        raise UserError(
            f"The run has {len(records)} of the split's {split_size} tasks, and the leaderboard needs "
            "them all. Run it again without filters, or pass --partial."
        )
    unanswered_ids = [record.task.task_id for record in records if not record.answer]
    if unanswered_ids:
        listed = ", ".join(unanswered_ids[:_MAX_IDS_NAMED])
        if len(unanswered_ids) > _MAX_IDS_NAMED:
            listed += " and more"
        raise UserError(
            f"{len(unanswered_ids)} of {len(records)} tasks have no answer: {listed}. "
            "Resume the run, or pass --partial to leave them empty."
        )


def _reasoning(record: TaskRecord) -> str:
    """Return the plan, the evidence and the last thought behind an answer, or "" if there is no answer."""
    if not record.answer:
        return ""
    notes = record.folder.notes(record.task.task_id)
    parts = [notes.get("plan"), *notes.get("evidence", ()), notes.get("note")]
    return "\n".join(str(part) for part in parts if part)


def _leaderboard_warnings(folder: RunFolder) -> list[str]:
    warnings = []
    if len(folder.repeats()) > 1:
        warnings.append("These are the answers of the first repeat.")
    info = folder.info()
    dataset = info["dataset"] or {}
    if info["source"] != "gaia" or dataset.get("split") != "test":
        warnings.append("Note that the leaderboard takes only runs of GAIA's test split.")
    return warnings


def spreadsheet(folder: RunFolder) -> bytes:
    """Return a CSV file, with the byte-order mark that Excel needs and no cell that runs as a formula."""
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS, quoting=csv.QUOTE_ALL)
    writer.writeheader()
    for record in list_records(folder):
        cells = _cells(record)
        writer.writerow({column: escape_formula(cell) for column, cell in cells.items()})
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _cells(record: TaskRecord) -> dict[str, object]:
    """Return a record's cells by column. A task that has not run has none for a row's columns."""
    cells = {column: getattr(record.task, column) for column in _TASK_COLUMNS}
    cells["outcome"] = record.outcome
    cells["repeat"] = record.repeat
    cells["scored_by"] = record.scoring
    if record.row:
        for column in _ROW_COLUMNS:
            cells[column] = getattr(record.row, column)
        cells["doubts"] = "; ".join(record.row.doubts)
    return cells


def escape_formula(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and _FORMULA_START.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell
