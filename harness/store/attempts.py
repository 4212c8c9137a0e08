"""Works out from all of a task's rows which attempt was its first, and which attempts were paid for."""

from harness.store import upgrade
from harness.store.records import INTERRUPTED, Row


def distinct_attempts(rows: list[Row]) -> list[Row]:
    """Return one row for each attempt, in order.

    A row is written again when its reference is corrected, which is no new attempt.
    """
    earliest = {}
    for row in reversed(rows):
        earliest[row.attempt, row.stop_reason, row.prediction] = row
    # The row that marks an edit has the number of the attempt before it, and is `stopped`.
    return sorted(earliest.values(), key=lambda row: (row.attempt, row.stop_reason in INTERRUPTED))


def first_and_reruns(attempts: list[Row], latest: Row) -> tuple[Row | None, int]:
    """Return the row that counts as the first attempt at the task as it now is, and the number of reruns."""
    first = None
    reruns = 0
    for row in attempts:
        if not (row.finished and _same_task(row, latest)):
            continue
        if first is None:
            first = row
        elif not _belongs_to_first(row, first):
            reruns += 1
        elif row.prediction and not reruns:
            first = row
    return first, reruns


def before_second_try(attempts: list[Row], latest: Row) -> Row | None:
    """Return the row that counts as the first attempt if the run's second try is left out."""
    first, _ = first_and_reruns([row for row in attempts if not row.double_check], latest)
    return first


def _belongs_to_first(row: Row, first: Row) -> bool:
    """Whether a later attempt is no rerun: it is the run's own second try, or the first with its file."""
    got_its_file = bool(first.attachment_error) and not row.attachment_error
    return row.double_check or got_its_file


def _same_task(row: Row, latest: Row) -> bool:
    """Return False if the question or an attachment was edited between the two rows."""
    for name, digest in row.attachments.items():
        if latest.attachments.get(name, digest) != digest:
            return False
    return row.question == latest.question


def paid_attempts(attempts: list[Row]) -> list[Row]:
    """Return the attempts whose usage adds up to the task's. One that was resumed is part of the next."""
    paid: list[Row] = []
    for row in attempts:
        only_marks_an_edit = row.stop_reason in INTERRUPTED and not (row.error or row.input_tokens)
        if only_marks_an_edit:
            continue
        while paid and _resumes(row, paid[-1]):
            paid.pop()
        paid.append(row)
    return paid


def _resumes(row: Row, earlier: Row) -> bool:
    """Whether an attempt played an earlier one's replies again, so that its usage includes theirs."""
    return not earlier.finished and upgrade.replayed(row, earlier)
