"""Turns a run's conversations into the lines of a chat JSONL file, for fine-tuning."""

from collections.abc import Iterator
from typing import Any

from harness.conversations import conversations, supporting
from harness.store.outcomes import NOT_RUN
from harness.store.run_folder import RunFolder
from harness.store.task_record import TaskRecord, list_records
from settings import UserError


def chat_lines(folder: RunFolder, correct_only: bool = False) -> Iterator[dict[str, Any]]:
    """Yield each conversation of each finished task. Raise UserError if there is none.

    With `correct_only`, yield only the conversations that led to a right answer.
    """
    records = list_records(folder)
    if correct_only:
        records = _right_records(folder, records)
    has_any_line = False
    for record in records:
        for line in _lines_of(record, correct_only):
            has_any_line = True
            yield line
    if not has_any_line:
        raise UserError(f"{folder.path} has no conversation with a model. Only our own agent records them.")


def _right_records(folder: RunFolder, records: list[TaskRecord]) -> list[TaskRecord]:
    """Return the records whose answer is right. Raise UserError if there is none."""
    right = [record for record in records if record.verdict == "right"]
    if right:
        return right
    reason = "it has no references"
    if any(record.references for record in records):
        reason = "no answer is right"
    raise UserError(f"{folder.path} has nothing to export with --correct-only: {reason}.")


def _lines_of(record: TaskRecord, correct_only: bool) -> Iterator[dict[str, Any]]:
    if record.row is None or record.verdict == NOT_RUN:
        return
    events = record.events()
    found = conversations(events)
    if correct_only:
        found = supporting(found, events, record.row.prediction)
    for conversation in found:
        if conversation.agent.endswith("/media"):
            continue  # without its picture or sound, it would teach guessing
        line: dict[str, Any] = {
            "task_id": record.task.task_id,
            "repeat": record.repeat,
            "agent": conversation.agent,
            "correct": record.row.correct,
        }
        if conversation.calls[0].rebuilt:
            line["rebuilt"] = True
        line["messages"] = conversation.messages()
        if conversation.tools:
            line["tools"] = conversation.tools
        yield line
