"""Exports a run's answers for the GAIA leaderboard, or for a spreadsheet."""

import csv
import io
import re

from harness import jsonl
from harness.reports.summary import Results
from harness.run_folder import RunFolder
from settings import UserError

_ROW_COLUMNS = (
    *("prediction", "correct", "stop_reason", "error", "steps", "tool_calls"),
    *("latency_seconds", "input_tokens", "output_tokens", "cost"),
)


def leaderboard(folder: RunFolder, partial: bool = False) -> bytes:
    """Return the leaderboard's JSONL. Raise UserError if an answer is missing, unless `partial`."""
    results = Results.of(folder)
    answers = {key: results.rows[key].prediction if key in results.rows else "" for key in results.tasks}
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
    results, text = Results.of(folder), io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(("task_id", "split", "level", "question", "reference_answer", "outcome", *_ROW_COLUMNS))
    for task_id, task in results.tasks.items():
        asked = (task_id, task.split, task.level, task.question, task.reference_answer)
        ended = (getattr(results.rows.get(task_id), name, None) for name in _ROW_COLUMNS)
        writer.writerow(map(_escape_formula, (*asked, results.outcomes[task_id], *ended)))
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _reasoning(folder: RunFolder, task_id: str) -> str:
    notes = folder.notes(task_id)
    return "\n".join(
        str(part) for part in (notes.get("plan"), *notes.get("evidence", ()), notes.get("note")) if part
    )


def _escape_formula(cell: object) -> object:
    formula = isinstance(cell, str) and re.match(r"\s*[=+\-@＝＋－＠]|[\t\r]", cell)
    return f"'{cell}" if formula and not re.fullmatch(r"-\d+(\.\d+)?", str(cell)) else cell
