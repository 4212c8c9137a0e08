"""Decides which questions a run answers a second time, once all have been answered. running.py does it."""

from harness.store.records import INTERRUPTED, Row, Task
from harness.store.run_folder import RunFolder
from harness.store.task_record import TaskRecord, stream_repeat

NOT_KNOWN_FREE = "There is no second try, as the key has not shown that it is free. SECOND_TRY=on forces one."
NO_QUOTA = "There is no second try, as too few of today's free requests are left."
NOT_OUR_AGENT = "SECOND_TRY is on, but only the built-in agent on this machine can have a second try."
STOPPED = (
    "The second try was stopped. Every answer is kept, and can be submitted. Running again carries it on."
)


def tasks_to_try(folder: RunFolder, tasks: list[Task], rows: dict[str, Row]) -> list[Task]:
    """Return the tasks that have had no second try: those with no answer, and then by their doubts.

    One whose attachment is missing is left out, as it could only be guessed at again.
    """
    tried_ids = {record.task.task_id for record in stream_repeat(folder) if _was_tried(record)}
    todo = []
    for task in tasks:
        if task.task_id not in tried_ids and not rows[task.task_id].attachment_error:
            todo.append(task)

    def urgency(task: Task) -> tuple[bool, int]:
        row = rows[task.task_id]
        return row.failed, len(row.doubts)

    return sorted(todo, key=urgency, reverse=True)


def _was_tried(record: TaskRecord) -> bool:
    """Whether the task has had a second try that was neither stopped nor paused."""
    return any(row.double_check and row.stop_reason not in INTERRUPTED for row in record.attempts)


def is_under_way(folder: RunFolder) -> bool:
    """Whether the run's second try has begun, and was stopped or killed before its end."""
    return folder.info().get("second_try_under_way") is True


def set_under_way(folder: RunFolder, value: bool) -> None:
    """Record in run.json that the second try has begun, or has come to its end."""
    if value != is_under_way(folder):
        folder.update_info(second_try_under_way=value)


def outcome(todo: list[Task], before: dict[str, Row], after: dict[str, Row]) -> str:
    """Return what to tell the user when the second try has ended, given the rows before and after it."""
    agreed = 0
    upheld = 0
    changed = 0
    for task in todo:
        row = after[task.task_id]
        if row is before[task.task_id]:
            continue
        if row.was_agreed:
            agreed += 1
        elif row.prediction == before[task.task_id].prediction:
            upheld += 1
        else:
            changed += 1
    text = f"The second try is over: {agreed} agreed, {changed} changed, and {upheld} differed but were kept."
    untouched = len(todo) - agreed - upheld - changed
    if untouched:
        text += f" For the other {untouched}, the first try stands."
    return text
