"""Scores a run's tasks in groups: by the user's labels, by their fault, or by a column of their source."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from harness.columns import column_key, with_nested_values
from harness.reports.stats import Score
from harness.store.task_record import TaskRecord
from settings import UserError

LABEL = "label"
_NO_VALUE = "(none)"
_MOST_NAME_CHARS = 60
_MOST_COLUMNS_NAMED = 20  # in a message


class Group(BaseModel):
    """The tasks that share one value."""

    name: str
    tasks: int
    score: Score | None
    commonest_fault: str


@dataclass
class _Tally:
    name: str
    """The value, as it was first spelt."""
    task_ids: set[str] = field(default_factory=set)
    verdicts: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    """For each task that has a reference, whether it is right in each repeat."""
    faults: Counter[str] = field(default_factory=Counter)

    def add(self, record: TaskRecord) -> None:
        self.task_ids.add(record.task.task_id)
        if record.references:
            self.verdicts[record.task.task_id].append(record.verdict == "right")
        if record.fault:
            self.faults[record.fault] += 1

    def group(self) -> Group:
        return Group(
            name=self.name,
            tasks=len(self.task_ids),
            score=Score.of_repeats(self.verdicts.values()),
            commonest_fault=max(self.faults, key=self.faults.__getitem__, default=""),
        )


class Grouping:
    """Sorts records into groups, one at a time. A task with several values is in several groups."""

    def __init__(self, by: str) -> None:
        self.by = by
        self._tallies: dict[str, _Tally] = {}
        self._columns: dict[str, None] = {}  # the names that could have been given, in order
        self._is_found = False

    def add(self, record: TaskRecord) -> None:
        values = _values_of(record)
        self._columns.update(dict.fromkeys(values))
        matching = [value for name, value in values.items() if column_key(name) == column_key(self.by)]
        if matching:
            self._is_found = True
        names = {name.casefold(): name for name in _names(matching) or [_NO_VALUE]}
        for key, name in names.items():
            self._tallies.setdefault(key, _Tally(name)).add(record)

    def groups(self) -> list[Group]:
        """Return the groups, the largest first. Raise UserError if no task has such a column."""
        if self._columns and not self._is_found:
            columns = ", ".join(list(self._columns)[:_MOST_COLUMNS_NAMED])
            raise UserError(f"The tasks have no column {self.by}. Group them by one of these: {columns}.")
        groups = [tally.group() for tally in self._tallies.values()]
        return sorted(groups, key=lambda group: (group.name == _NO_VALUE, -group.tasks, group.name))


def _values_of(record: TaskRecord) -> dict[str, Any]:
    """Return all that a task can be grouped by. A column named `label` adds to the user's labels."""
    columns = with_nested_values(record.task.raw)
    ours = {LABEL: record.labels, "fault": record.fault, "level": record.task.level}
    return ours | columns | {LABEL: [record.labels, columns.get(LABEL)]}


def _names(value: Any) -> list[str]:
    """Return a value as a short line of text, or a list's items each as one. Blanks are left out."""
    if isinstance(value, list | tuple):
        names = []
        for item in value:
            names += _names(item)
        return names
    if value is None or not str(value).strip():
        return []
    return [" ".join(str(value).split())[:_MOST_NAME_CHARS]]
