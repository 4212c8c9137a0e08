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
from harness import listing
from harness.integrations import inspect_log
from harness.reports import messages
from harness.reports.summary import Results
from harness.store import jsonl
from harness.store.run_folder import RECORDS, RunFolder
from settings import UserError

FILE_NAMES = {
    "jsonl": "answers.jsonl",
    "csv": "answers.csv",
    "messages": "messages.jsonl",
    "inspect": "log.eval",
}
_ROW_COLUMNS = (
    *("prediction", "correct", "stop_reason", "error", "steps", "tool_calls"),
    *("latency_seconds", "input_tokens", "output_tokens", "cost"),
)


def write(
    folder: RunFolder, kind: str, path: Path, partial: bool = False, correct_only: bool = False
) -> list[str]:
    """Write the run to a file in one of the formats of FILE_NAMES. Return warnings for the user."""
    if kind == "inspect" and path.suffix not in (".eval", ".json"):
        raise UserError(f"Inspect opens only files that end in .eval or .json. Rename {path.name}.")
    warnings = [messages.TERMS] if kind in ("messages", "inspect") else []
    with saving(path) as file:
        if kind == "messages":
            for line in messages.chat_lines(folder, correct_only):
                file.write(jsonl.encode(line) + b"\n")
                if "rebuilt" in line and messages.REBUILT not in warnings:
                    warnings.append(messages.REBUILT)
        elif kind == "inspect":
            inspect_log.write_log(folder, file, as_json=path.suffix == ".json")
        elif kind == "csv":
            file.write(spreadsheet(folder))
        else:
            file.write(leaderboard(folder, partial))
            if len(folder.repeats()) > 1:
                warnings.append("These are the answers of the first repeat.")
            if (info := folder.info())["source"] != "gaia" or (info.get("dataset") or {}).get(
                "split"
            ) != "test":
                warnings.append("Note that the leaderboard takes only runs of GAIA's test split.")
    return warnings


@contextlib.contextmanager
def saving(path: Path) -> Iterator[IO[bytes]]:
    """Yield a file whose content goes to `path` if all goes well. It never replaces a run's own record."""
    run = RunFolder(path.parent)
    if run.exists():
        if path.name in RECORDS:
            raise UserError(f"{path} is part of a run, and would be lost. Choose another name.")
        path = run.file(path.name)  # the run may have come with a link of that name
    with tempfile.TemporaryFile() as file:
        yield file
        file.seek(0)
        path.parent.mkdir(parents=True, exist_ok=True)
        # It is not renamed into place, as it may be /dev/stdout.
        with when_free(path, lambda: path.open("wb")) as target:
            shutil.copyfileobj(file, target)


def leaderboard(folder: RunFolder, partial: bool = False) -> bytes:
    """Return the leaderboard's JSONL. Raise UserError if an answer is missing, unless `partial`."""
    results = Results.of(folder)
    answered = {key: row.prediction for key, row in results.rows.items() if row.answered}
    answers = {key: answered.get(key, "") for key in results.tasks}
    whole = (results.info.get("dataset") or {}).get("tasks", len(answers))
    if not partial and len(answers) < whole:
        raise UserError(
            f"The run has {len(answers)} of the split's {whole} tasks, and the leaderboard needs them all. "
            "Run it again without filters, or pass --partial."
        )
    if not partial and (gaps := [task_id for task_id, answer in answers.items() if not answer]):
        raise UserError(
            f"{len(gaps)} of {len(answers)} tasks have no answer: {', '.join(gaps[:5])}"
            f"{' and more' if len(gaps) > 5 else ''}. Resume the run, or pass --partial to leave them empty."
        )
    lines = (
        {"task_id": key, "model_answer": answer, "reasoning_trace": _reasoning(folder, key) if answer else ""}
        for key, answer in answers.items()
    )
    return b"".join(jsonl.encode(line) + b"\n" for line in lines)


def spreadsheet(folder: RunFolder) -> bytes:
    """Return a CSV file, with the byte-order mark that Excel needs and no cell that runs as a formula."""
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL)
    first = ("task_id", "split", "level", "question", "reference_answer", "outcome")
    writer.writerow((*first, *_ROW_COLUMNS, "repeat", "doubts", "scored_by"))
    for entry in listing.entries(folder):
        task, row = entry.task, entry.row
        asked = (task.task_id, task.split, task.level, task.question, task.reference_answer, entry.outcome)
        ended = (getattr(row, name, None) for name in _ROW_COLUMNS)
        more = (entry.repeat, "; ".join(row.doubts) if row else "", entry.scoring)
        writer.writerow(map(_escape_formula, (*asked, *ended, *more)))
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _reasoning(folder: RunFolder, task_id: str) -> str:
    notes = folder.notes(task_id)
    return "\n".join(
        str(part) for part in (notes.get("plan"), *notes.get("evidence", ()), notes.get("note")) if part
    )


def _escape_formula(cell: object) -> object:
    formula = isinstance(cell, str) and re.match(r"\s*[=+\-@＝＋－＠]|[\t\r]", cell)
    return f"'{cell}" if formula and not re.fullmatch(r"-\d+(\.\d+)?", str(cell)) else cell
