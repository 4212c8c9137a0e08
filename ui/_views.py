"""Turns runs into HTML. The templates escape everything, so no model's or user's text becomes markup."""

import json
from pathlib import Path
from typing import Any

import jinja2

from harness import _status
from harness._folder import RunFolder
from ui._background import Work

COLUMNS = ["Status", "Answer", "Question", "Seconds", "Tokens", "Agree", "Task"]
_SHOWN_EVENTS = 400

_JINJA = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_JINJA.filters["text"] = lambda value: (
    value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
)
_JINJA.globals["notice_of"] = _status.of_event


def html(macro: str, /, **values: Any) -> str:
    """One of the macros in views.html."""
    return str(getattr(_JINJA.get_template("views.html").module, macro)(**values))


def table(folder: RunFolder, work: Work | None = None) -> list[list[Any]]:
    rows, lines = folder.rows(), []
    for task in folder.tasks():
        row, live = rows.get(task.task_id), work.live.get(task.task_id) if work else None
        if live:
            cells = [f"running, step {live.steps + 1}", "", round(live.seconds), live.tokens, ""]
        elif row and not (work and task.task_id in work.todo):
            tokens = row.input_tokens + row.output_tokens
            cells = [
                _status.of_row(row),
                row.prediction,
                round(row.latency_seconds),
                tokens,
                row.confidence or "",
            ]
        else:
            cells = ["queued" if work and task.task_id in work.todo else "not run", "", "", "", ""]
        question = " ".join(task.question.split())
        lines.append([*cells[:2], question[:90] + "…" * (len(question) > 90), *cells[2:], task.task_id])
    return lines


def steps(folder: RunFolder, task_id: str, work: Work | None = None) -> str:
    """A task's question, how it ended, and the events of the attempt that counts or is under way."""
    task = next((task for task in folder.tasks() if task.task_id == task_id), None)
    if not task:
        return ""
    row = None if work and task_id in work.live else folder.rows().get(task_id)
    events = list(folder.events(task_id))
    attempt = row.attempt if row else events[-1].get("attempt") if events else None
    shown = [event for event in events if event.get("attempt") == attempt][-_SHOWN_EVENTS:]
    return html("steps", task=task, row=row, events=shown, ending=_status.of_row(row) if row else "")
