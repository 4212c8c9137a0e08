"""Works out from all of a task's rows which was its first attempt, and what its attempts cost together."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter

from harness.store.records import INTERRUPTED, Row
from harness.store.run_folder import RunFolder
from harness.store.verdicts import Verdicts

USAGE = (
    *("input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens"),
    *("latency_seconds", "steps", "tool_calls"),
)


@dataclass(frozen=True)
class History:
    """All the attempts at one task, in one repeat."""

    latest: Row
    first: Row | None
    """How the first attempt ended, scored as `latest` is. None until it has finished."""
    reruns: int
    attempts: list[Row]
    """Each attempt that was paid for. One that a later attempt replayed is part of that one."""

    def used(self, name: str) -> float:
        """Return the total of one of USAGE."""
        return float(sum(map(attrgetter(name), self.attempts)))

    @property
    def cost(self) -> float | None:
        """The total in dollars, or None if a price is unknown."""
        costs = [row.cost for row in self.attempts if row.cost is not None]
        return sum(costs) if len(costs) == len(self.attempts) else None

    @property
    def double_checked(self) -> bool:
        return any(row.double_check for row in self.attempts)


def histories(folder: RunFolder) -> Iterator[History]:
    """Yield the history of each task that has a row."""
    verdicts, unused = folder.verdicts(), defaultdict(list)
    for row in folder.unused_rows():
        unused[row.task_id].append(row)
    for rows in folder.rows_by_task():
        yield _history(rows, unused[rows[0].task_id], verdicts)


def _history(rows: list[Row], unused: list[Row], verdicts: Verdicts) -> History:
    latest = verdicts.apply(rows[-1])
    if len(rows) == 1 and latest.finished and not unused:  # the usual case, kept quick
        return History(latest, latest, 0, rows)
    # A row is written again when its reference is corrected, which is no new attempt.
    distinct = {(row.attempt, row.stop_reason, row.prediction): row for row in reversed(rows + unused)}
    attempts = sorted(distinct.values(), key=lambda row: (row.attempt, row.stop_reason in INTERRUPTED))
    first, reruns = None, 0
    for row in attempts:
        if not (row.finished and _same_task(row, latest)):
            continue
        if first and not (row.double_check or (first.attachment_error and not row.attachment_error)):
            reruns += 1
        elif not first or (row.prediction and not reruns):
            first = row
    if first:
        first = first.model_copy(update=latest.model_dump(include={"reference_answer", "other_answers"}))
    return History(latest, first and verdicts.apply(first), reruns, _paid_for(attempts))


def _same_task(row: Row, latest: Row) -> bool:
    """Return False if the question or an attachment was edited between the two rows."""
    same_files = all(latest.attachments.get(name, then) == then for name, then in row.attachments.items())
    return same_files and row.question == latest.question


def _paid_for(attempts: list[Row]) -> list[Row]:
    paid: list[Row] = []
    for row in attempts:
        if row.stop_reason in INTERRUPTED and not (row.error or row.input_tokens):
            continue  # it only marks an edit
        while paid and _carries_on(row, paid[-1]):
            paid.pop()
        paid.append(row)
    return paid


def _carries_on(row: Row, earlier: Row) -> bool:
    """Whether an attempt played an earlier one's replies again, so that its usage includes theirs."""
    if row.replayed is None:  # an older run, which does not say, and which started afresh after an outage
        return earlier.stop_reason in INTERRUPTED
    return row.replayed and not earlier.finished
