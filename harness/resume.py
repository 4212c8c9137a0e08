"""Finds in a task's trace what a new attempt can carry on from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from agent.runtime.events import Event
from agent.runtime.replay import CHOICES
from agent.task import Question
from harness.store.records import Row
from harness.store.run_folder import RunFolder

_NEEDED_TO_RESUME = ("start", "model", "intent", "tool", "review", *CHOICES)
"""A `limit` is left out, so that the new attempt is not stopped where the earlier one was."""


@dataclass(frozen=True)
class NextAttempt:
    """Where a task's next attempt starts."""

    number: int
    interrupted: list[Event]
    """The events of the interrupted attempt that got furthest, if there is one."""


def next_attempt(
    folder: RunFolder, row: Row | None, question: Question, hashes: dict[str, str]
) -> NextAttempt:
    """Return where to start, given the task's row so far and the hashes of its attachments."""
    last_row = _row_of_last_attempt(folder, row)
    last_number = 0
    if last_row:
        last_number = last_row.attempt
    attempts = _interrupted_attempts(folder.events(question.task_id), last_row)
    resumable = [events for events in attempts.values() if _asked_the_same(events[0], question, hashes)]
    return NextAttempt(
        number=max([last_number, *attempts]) + 1,
        interrupted=max(resumable, key=_progress, default=[]),
    )


def _row_of_last_attempt(folder: RunFolder, row: Row | None) -> Row | None:
    """Return the row of a task's latest attempt. If that gave no answer, it may be an unused one."""
    if not row:
        return None
    with folder.unused_rows_by_task() as unused_rows_of:
        unused_rows = unused_rows_of(row.task_id)
    return max([row, *unused_rows], key=lambda candidate: candidate.attempt)


def _interrupted_attempts(events: Iterable[Event], last_row: Row | None) -> dict[int, list[Event]]:
    """Return the events of each attempt since the last one that finished, by the attempt's number."""
    last_with_row = 0
    last_finished = 0
    if last_row:
        last_with_row = last_row.attempt
        if last_row.finished:
            last_finished = last_row.attempt

    attempts: dict[int, list[Event]] = defaultdict(list)
    for event in events:
        # An attempt that reached an answer but has no row was killed just before the row was saved.
        if event["type"] == "answer" and event["attempt"] <= last_with_row:
            attempts.clear()
        elif event["type"] in _NEEDED_TO_RESUME and event["attempt"] > last_finished:
            attempts[event["attempt"]].append(event)
    return attempts


def _asked_the_same(start: Mapping[str, Any], question: Question, hashes: dict[str, str]) -> bool:
    """Whether the attempt that began with this event had the same question and the same files."""
    if start["type"] != "start" or start.get("question") != question.text:
        return False
    if start.get("report", False) != question.wants_report:
        return False
    if start.get("files") != [path.name for path in question.attachments]:
        return False
    return all(hashes.get(name) == digest for name, digest in start["attachments"].items())


def _progress(events: list[Event]) -> list[int]:
    """Return a sort key for how far an attempt got: its replies, then its side effects, then other calls."""
    counts = Counter(event["type"] for event in events)
    return [counts["model"], counts["intent"], counts["tool"]]
