"""Answers one task of a run: fetches its attachments, calls the agent, and makes its row."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from agent.events import Event
from agent.limits import Paused
from agent.replay import Recording
from agent.solver import Solver
from agent.task import Question
from harness.records import INTERRUPTED, Row, Task, rule_of
from harness.reports.composite import with_composite
from harness.run_folder import RunFolder
from harness.sources import Source
from settings import UserError


def answer_task(
    folder: RunFolder,
    source: Source,
    agent: Solver,
    listen: Callable[[Event], None],
    stop: threading.Event,
    task: Task,
    before: Row | None,
    forced: bool,
) -> Row | None:
    """Answer one task and write its trace. Unless `forced`, carry on from an interrupted attempt.

    Return None if the task already has an answer and its attachment is still missing.
    """
    folder.task_dir(task.task_id).mkdir(parents=True, exist_ok=True)
    files, missing = _attachments(folder, source, task)
    if before and before.prediction and missing and not forced:
        return None  # it would only be answered without its file again
    calls, failing = Counter[str](), dict[str, bool]()

    def on_event(event: Event) -> None:
        if event["type"] == "tool":
            calls[event["name"]] += 1
            failing[event["name"]] = bool(event.get("error"))
        try:
            folder.add_event(task.task_id, event)
        except OSError as error:
            raise Paused(cannot_write(folder, error)) from None
        listen(event)

    question = Question(task.question, tuple(files), tuple(missing), task.task_id, source.graded)
    number, interrupted = _earlier_attempts(folder.events(task.task_id), before, question)
    result = agent.solve(
        question,
        on_event=on_event,
        stop=stop,
        number=number,
        recording=Recording(() if forced else interrupted),
        output_folder=folder.outputs(task.task_id, number),
    )
    folder.add_notes(task.task_id, result)
    row = Row(
        **task.model_dump(include={"task_id", "split", "level", "question", "reference_answer"}),
        rule=rule_of(source.name),
        prediction=result.answer,
        raw_answer=result.raw_answer,
        stop_reason=result.stop_reason,
        error=result.error,
        attachment_error=" ".join(missing.values()) or None,
        confidence=result.confidence,
        doubts=result.doubts,
        files=tuple(file.relative_to(folder.path).as_posix() for file in result.files),
        attempt=number,
        steps=result.steps,
        tool_calls=result.tool_calls,
        tools=calls,
        failed_tools=tuple(name for name in failing if failing[name]),
        latency_seconds=round(result.seconds, 2),
        input_tokens=result.input_tokens,
        output_tokens=result.output_tokens,
        cost=result.cost,
        models=result.models,
        trace_run_dir=folder.task_dir(task.task_id).relative_to(folder.path).as_posix(),
    )
    return with_composite(row, folder.events(task.task_id))


def cannot_write(folder: RunFolder, error: OSError) -> str:
    return f"{folder.path} cannot be written to ({error.strerror}). Make room on the disk, then resume."


def _attachments(folder: RunFolder, source: Source, task: Task) -> tuple[list[Path], dict[str, str]]:
    """Return the task's attachments, fetching any that are not here yet, and why the others are missing."""
    files, missing = [], {}
    for name in task.file_names:
        path = folder.attachment(task.task_id, name)
        try:
            if not path.exists() or source.outdated(task, name, path):
                path.parent.mkdir(exist_ok=True)
                source.fetch(task, name, path)
            files.append(path)
        except UserError as error:
            missing[path.name] = str(error)
    return files, missing


def _earlier_attempts(
    events: Iterable[Event], row: Row | None, question: Question
) -> tuple[int, list[Event]]:
    """Return the next attempt's number, and the events of the interrupted attempt that got furthest."""
    last = row.attempt if row else 0
    recorded = last if row and row.stop_reason not in INTERRUPTED else 0
    attempts: dict[int, list[Event]] = defaultdict(list)
    for event in events:
        if event["type"] == "answer" and event["attempt"] <= last:  # a later one's row was never written
            attempts.clear()
        elif event["type"] in ("start", "model") and event["attempt"] > recorded:
            attempts[event["attempt"]].append(event)
    asked = question.text, [path.name for path in question.attachments]
    same = [
        calls for calls in attempts.values() if (calls[0].get("question"), calls[0].get("files")) == asked
    ]
    return max([last, *attempts]) + 1, max(same, key=len, default=[])
