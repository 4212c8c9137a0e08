"""A run's list of questions, with a button for each. The Run and Runs tabs both show one."""

from dataclasses import dataclass

from harness import status
from harness.store.records import Row
from harness.store.task_record import TaskRecord
from ui.jobs import Job
from ui.templating import render


@dataclass(frozen=True)
class _Badge:
    """How far a question has got."""

    style: str
    """Its class in style.css."""
    text: str
    row: Row | None = None
    """The row whose answer and doubts stand beside it."""


def key_of(record: TaskRecord) -> str:
    """Return the text by which the page names a task in one repeat."""
    return make_key(record.task.task_id, record.repeat)


def make_key(task_id: str, repeat: int = 1) -> str:
    return f"{repeat}:{task_id}"


def select(records: list[TaskRecord], key: str) -> TaskRecord | None:
    """Return the record with this key, or else the first, if there is any."""
    if not records:
        return None
    for record in records:
        if key_of(record) == key:
            return record
    return records[0]


def draw(
    records: list[TaskRecord], selected: TaskRecord | None, action: str, steps_id: str, job: Job | None = None
) -> str:
    """Return the list's HTML. Its buttons call `action`, and bring the screen `steps_id` into view."""
    if not records:
        return ""
    queued_ids = set(job.unfinished_ids) if job else set()
    return render(
        "questions",
        records=records,
        badges=[_badge(record, job, queued_ids) for record in records],
        selected=selected,
        has_repeats=any(record.repeat > 1 for record in records),
        numbers=numbers(records),
        key_of=key_of,
        action=action,
        steps_id=steps_id,
    )


def numbers(records: list[TaskRecord]) -> dict[str, int]:
    """Number the tasks from 1 as they are listed, by their ids. A task's repeats share its number."""
    by_id: dict[str, int] = {}
    for record in records:
        by_id.setdefault(record.task.task_id, len(by_id) + 1)
    return by_id


def _badge(record: TaskRecord, job: Job | None, queued_ids: set[str]) -> _Badge:
    task_id = record.task.task_id
    live_events = job.events_of(task_id) if job else None
    is_second_try = bool(job and job.second_try_total)  # then the first answer stands meanwhile
    if live_events is not None:
        steps_done = sum(event["type"] == "step" for event in live_events)
        if is_second_try:
            return _Badge("running", f"second try, step {steps_done + 1}", record.row)
        return _Badge("running", f"step {steps_done + 1}")
    if task_id in queued_ids and not is_second_try:
        return _Badge("waiting", "queued")
    if not record.row:
        return _Badge("waiting", "not run")
    return _Badge(record.verdict.replace(" ", "-"), status.of_row(record.row), record.row)
