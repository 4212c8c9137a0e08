"""Decides whether a finished run answers its questions a second time, and which. running.py does it."""

from agent.runtime.limits import Allowance
from agent.runtime.solver import Solver
from harness import free_quota
from harness.listener import Listener
from harness.store.records import INTERRUPTED, Row, Task
from harness.store.run_folder import RunFolder
from harness.store.task_record import TaskRecord, stream_repeat
from settings import Settings

NOT_KNOWN_FREE = "There is no second try, as the key has not shown that it is free. SECOND_TRY=on forces one."
NO_QUOTA = "There is no second try, as too few of today's free requests are left."
NOT_OUR_AGENT = "SECOND_TRY is on, but only the built-in agent on this machine can have a second try."
STOPPED = (
    "The second try was stopped. Every answer is kept, and can be submitted. Running again carries it on."
)


def is_a_measurement(tasks: list[Task], repeat_count: int) -> bool:
    """Whether a run is made to be compared with others, as it has repeats or its answers are known.

    Such a run gets no second try unless it is forced. Spare quota would favour the day's first run, and
    practice would use up the requests that the exam needs.
    """
    return repeat_count > 1 or any(task.reference_answer for task in tasks)


def allowance_for(agent: Solver, settings: Settings, listener: Listener) -> Allowance | None:
    """Return the requests that a second try may make. If there is to be none, say why, and return None."""
    is_forced = settings.second_try == "on"
    if not free_quota.can_try_again(agent):
        if is_forced:
            listener.warn(NOT_OUR_AGENT)
        return None
    allowance = free_quota.half_of_the_day(agent)
    if allowance and not free_quota.tries_within(allowance, agent, most=1):
        listener.announce(NO_QUOTA)
        return None
    if allowance:
        return allowance
    if is_forced:
        return Allowance()
    if free_quota.may_be_free(agent):
        listener.warn(NOT_KNOWN_FREE)
    return None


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
