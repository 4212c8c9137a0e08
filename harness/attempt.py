"""Makes one attempt at a task: fetches its attachments, has the agent answer, and returns the row."""

import functools
import tempfile
import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Literal, cast

from agent.runtime.events import Event
from agent.runtime.limits import Paused
from agent.runtime.replay import Recording
from agent.runtime.solver import Solver
from agent.task import Question, Result
from common import FileInUse
from harness.provenance import file_hashes
from harness.reports.composite import with_composite
from harness.resume import earlier_attempts
from harness.sources import Source
from harness.store import chat_folder
from harness.store.records import Row, Task, rule_of
from harness.store.run_folder import RunFolder
from settings import UserError

Purpose = Literal["resume", "rerun", "settle", "double_check"]
"""`resume` carries on from an interrupted attempt. The last two hand the agent its earlier answer."""

OUTDATED = "it was given before the question or its file changed"


def answer_task(
    folder: RunFolder,
    source: Source,
    agent: Solver,
    listen: Callable[[Event], None],
    stop: threading.Event,
    task: Task,
    before: Row | None,
    purpose: Purpose,
) -> Row | None:
    """Answer one task and write its trace. `before` is its row so far.

    Return None on resuming a task that has an answer, if its attachment is still missing.
    """
    folder.task_dir(task.task_id).mkdir(parents=True, exist_ok=True)
    files, missing = _attachments(folder, source, task)
    answered = (before.prediction,) if before and before.answered else ()
    if answered and missing and purpose == "resume":
        return None  # it would only be answered without its file again
    hashes, calls, failing = file_hashes(files), Counter[str](), dict[str, bool]()
    replayed = provider_down = False

    def on_event(event: Event) -> None:
        nonlocal replayed, provider_down
        if event["type"] == "start":
            event = cast(Event, {**event, "attachments": hashes})
        elif event["type"] == "tool":
            calls[event["name"]] += 1
            failing[event["name"]] = bool(event.get("error"))
        elif event["type"] in ("model", "fault"):
            replayed |= bool(event.get("replayed"))
            provider_down = event.get("fault") in ("outage", "timeout")
        try:
            folder.add_event(task.task_id, event)
        except OSError as error:
            raise Paused(cannot_write(folder, error)) from None
        listen(event)

    earlier = answered if purpose in ("settle", "double_check") else ()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        earlier_files = chat_folder.earlier_files(folder, task)
        if not agent.keeps_folder:
            files += chat_folder.flat_copies(earlier_files, Path(scratch))
            earlier_files = {}
        question = Question(
            task.question,
            attachments=tuple(files),
            missing=tuple(missing),
            task_id=task.task_id,
            graded=source.graded,
            earlier=earlier,
            context=task.context,
            earlier_files=earlier_files,
        )
        last = _last_attempt(folder, before)
        number, interrupted = earlier_attempts(folder.events(task.task_id), last, question, hashes)
        save_folder = functools.partial(chat_folder.save, folder, task, source.settings)
        result = agent.solve(
            question,
            on_event=on_event,
            stop=stop,
            number=number,
            recording=Recording(
                folder.with_files(task.task_id, e) for e in interrupted if purpose == "resume"
            ),
            output_folder=folder.outputs(task.task_id, number),
            on_folder=save_folder if source.name == "ask" and agent.keeps_folder else None,
        )
    written = tuple(file.relative_to(folder.path).as_posix() for file in result.files)
    if before and result.answer in earlier and not written:  # the earlier answer won, and keeps its files
        written = before.files
    if _replaces_notes(result, before):
        folder.add_notes(task.task_id, result)
    row = Row(
        **task.model_dump(include=set(Row.model_fields)),
        rule=rule_of(source.name),
        prediction=result.answer,
        raw_answer=result.raw_answer,
        stop_reason=result.stop_reason,
        error=result.error,
        outage=provider_down and result.stop_reason == "exception",
        attachment_error=" ".join(missing.values()) or None,
        attachments=hashes,
        confidence=result.confidence,
        doubts=result.doubts,
        files=written,
        attempt=number,
        replayed=replayed,
        earlier=earlier,
        double_check=purpose == "double_check",
        steps=result.steps,
        tool_calls=result.tool_calls,
        tools=calls,
        failed_tools=tuple(name for name in failing if failing[name]),
        latency_seconds=round(result.seconds, 2),
        **result.usage.as_dict(),
        models=result.models,
        trace_run_dir=folder.task_dir(task.task_id).relative_to(folder.path).as_posix(),
    )
    return with_composite(row, folder.events(task.task_id))


def _last_attempt(folder: RunFolder, row: Row | None) -> Row | None:
    """Return the row of a task's latest attempt. While an answer stands, that may be an unused one."""
    if not (row and row.prediction):
        return row
    later = [unused for unused in folder.unused_rows() if unused.task_id == row.task_id]
    return max([row, *later], key=lambda one: one.attempt)


def _replaces_notes(result: Result, before: Row | None) -> bool:
    """Whether to write this attempt's notes. They belong to the answer that stands."""
    if not (before and before.prediction):
        return True
    if result.answer == before.prediction:
        return bool(result.plan or result.evidence or result.note)
    return bool(result.answer)


def after_edits(folder: RunFolder, source: Source, task: Task, row: Row, supplied: Path | None) -> Row | None:
    """Return the row that edits to the task call for, or None if there were none.

    `supplied` is an attachment that the user has just given, which is stored first.
    A reworded question or another attachment makes the answer outdated, and a new reference rescores it.
    """
    copies = [folder.attachment(task.task_id, name) for name in task.file_names]
    then = row.attachments or file_hashes(copies)  # older runs recorded no hashes
    if supplied:
        folder.supply(task, supplied)
    now = file_hashes(_attachments(folder, source, task, fetch_missing=False)[0])
    swapped = row.attachments and row.attachments.keys() != {path.name for path in copies}
    edited = any(then.get(name, digest) != digest for name, digest in now.items())
    current = task.model_dump(include=set(Row.model_fields))
    if row.question not in ("", task.question) or edited or (swapped and not row.attachment_error):
        unfinished = Row(
            **current, rule=row.rule, attempt=row.attempt, attachments=now, stop_reason="stopped"
        )
        return _with_outdated_answer(unfinished, row) if row.prediction else unfinished
    if (row.reference_answer, row.other_answers) == (task.reference_answer, task.other_answers):
        return None
    rescored = row.model_copy(update=current)
    return rescored if row.outdated else with_composite(rescored, folder.events(task.task_id))


def _with_outdated_answer(row: Row, before: Row) -> Row:
    """Return an edited task's row with the answer that it had before, which earns nothing."""
    kept = before.model_dump(include={"prediction", "raw_answer", "files", "models", "trace_run_dir"})
    return row.model_copy(update={**kept, "outdated": True, "doubts": (OUTDATED,), "composite": 0.0})


def cannot_write(folder: RunFolder, error: OSError) -> str:
    if isinstance(error, FileInUse):
        return str(error)
    return f"{folder.path} cannot be written to ({error.strerror}). Make room on the disk, then resume."


def _attachments(
    folder: RunFolder, source: Source, task: Task, fetch_missing: bool = True
) -> tuple[list[Path], dict[str, str]]:
    """Return the task's attachments, brought up to date, and why the others are missing."""
    files, missing = [], {}
    for name in task.file_names:
        path = folder.attachment(task.task_id, name)
        try:
            if source.outdated(task, name, path) if path.exists() else fetch_missing:
                path.parent.mkdir(exist_ok=True)
                source.fetch(task, name, path)
            files.append(path)
        except UserError as error:
            missing[path.name] = str(error)
    return files, missing
