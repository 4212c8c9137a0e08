"""A run's list of questions, and one question's steps. The Run, Ask and Runs tabs all show these."""

import functools
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from harness import listing, status
from harness.listing import Entry
from harness.reports.page import highlighted
from harness.store.records import written_name
from harness.store.run_folder import RunFolder
from harness.transcript import MOST_CHARS, Passage, sources, transcript, trimmed_events
from settings import UserError
from ui.access import User
from ui.context import render
from ui.jobs import Job
from ui.wording import explain

_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_highlighted = functools.lru_cache(maxsize=512)(highlighted)


def entries_of(folder: RunFolder) -> list[Entry]:
    """Return a run's questions with their rows. They are read again only once the run has changed."""
    return _entries(folder.path, folder.version()) if folder.exists() else []


def readable(folder: RunFolder | None) -> tuple[list[Entry], str]:
    """Return a run's questions, or none and why they cannot be read."""
    try:
        return entries_of(folder) if folder else [], ""
    except UserError as error:
        return [], str(error)


@functools.lru_cache(maxsize=32)
def _entries(path: Path, _version: object) -> list[Entry]:
    return listing.entries(RunFolder(path))


def key_of(entry: Entry) -> str:
    return f"{entry.repeat}:{entry.task.task_id}"


def question_list(
    entries: list[Entry], selected: Entry | None, job: Job | None, action: str, steps_id: str
) -> str:
    """Return a button for each question, which calls `action` and brings the screen `steps_id` into view."""
    live, queued = (dict(job.live), set(job.todo)) if job else ({}, set())
    has_repeats = any(entry.repeat > 1 for entry in entries)
    lines, numbers = [], dict[str, int]()
    for entry in entries:
        row, task_id = entry.row, entry.task.task_id
        number = numbers.setdefault(task_id, len(numbers) + 1)
        if task_id in live:
            steps = sum(event["type"] == "step" for event in list(live[task_id]))
            tone, state, row = "running", f"step {steps + 1}", None
        elif task_id in queued or not row:
            tone, state, row = "waiting", "queued" if task_id in queued else "not run", None
        else:
            tone, state = entry.verdict.replace(" ", "-"), status.of_row(row)
        state = f"repeat {entry.repeat}: {state}" if has_repeats else state
        lines.append((number, key_of(entry), entry is selected, entry.task.question[:160], tone, state, row))
    return render("questions", lines=lines, action=action, steps_id=steps_id) if lines else ""


def steps_of(user: User, entry: Entry, job: Job | None = None) -> dict[str, Any]:
    """Return what templates/steps.html shows of a question: live if `job` is answering it, else as stored."""
    task, folder, row = entry.task, entry.folder, entry.row
    live = job.live.get(task.task_id) if job else None
    if live is not None:
        row, events, failed_rerun = None, list(live), ""
    else:
        version = folder.trace_version(task.task_id)
        events = _stored_events(folder.path, task.task_id, row.attempt if row else None, version)
        later = [one for one in folder.unused_rows() if row and one.task_id == task.task_id]
        failed_rerun = (later[-1].error or "") if later and row and later[-1].attempt > row.attempt else ""
    attached = [folder.attachment(task.task_id, name) for name in task.file_names]
    made = {written_name(path): folder.file(path) for path in row.files} if row else {}
    fetched = {
        name: folder.made(task.task_id, digest)
        for event in events
        for name, digest in event.get("made", {}).items()
        if name.lower().endswith(_PICTURES)
    }
    return {
        "task": task,
        "row": row,
        "entry": entry,
        "is_live": live is not None,
        "ending": row and status.of_row(row),
        "problems": [explain(user, text) for text in (row.error, row.attachment_error) if text]
        if row
        else [],
        "failed_rerun": failed_rerun and explain(user, failed_rerun),
        "steps": _by_step(transcript(events, 2 * MOST_CHARS)),
        "sources": sources(events),
        "attached": [
            file_link(user, path, name) for path, name in zip(attached, task.file_names, strict=True)
        ],
        "made": [file_link(user, path, name) for name, path in made.items()],
        "fetched": [file_link(user, path, name) for name, path in fetched.items()],
        "highlighted": _highlighted,
    }


@functools.lru_cache(maxsize=64)
def _stored_events(run: Path, task_id: str, attempt: int | None, _version: object) -> list[Any]:
    return trimmed_events(RunFolder(run), task_id, attempt)


def _by_step(passages: list[Passage]) -> list[list[Passage]]:
    """Group the passages, so that each step has its calls and its output under it."""
    groups: list[list[Passage]] = []
    for passage in passages:
        if passage.kind in ("step", "reply") or not groups:
            groups.append([])
        groups[-1].append(passage)
    return groups


def file_link(user: User, path: Path, name: str = "") -> dict[str, Any]:
    """Return a file's name, and its address if it is there. routes.py serves it to this user alone."""
    name, runs_dir = name or path.name, user.settings.runs_dir
    is_there = path.is_relative_to(runs_dir) and path.is_file()
    query = ""
    if is_there:
        query = urlencode({"file": path.relative_to(runs_dir).as_posix(), "name": name.rpartition("/")[2]})
    return {
        "name": name,
        "url": query and f"download?{query}",
        "is_picture": name.lower().endswith(_PICTURES),
    }
