"""The options of a run: which tasks to answer, how often, and how they are scored.

The flags, an experiment or sweep file, `harness.run` and the page all fill in this one model. How a question
is answered is not here, but in `Settings`.
"""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError

from harness.store.records import Row, Task
from settings import UserError

_COUNT = "a whole number above 0"
_NUMBERS = "a list of one or more numbers"
_NUMBER_OR_RANGE = re.compile(r"(?P<first>\d{1,6})(?:-(?P<last>\d{1,6}))?")  # 15, or 0-9


class RunOptions(BaseModel):
    """What a run is asked to do. By default, it answers every task of the course that has no answer yet.

    A field's `description` says what its value must be, for the error about one that is not.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    source: str = "course"
    """The name or path of the source of tasks."""
    out: Path | None = None
    """The run's folder, if the user names one."""
    fresh: bool = False
    """Set aside the run that the folder holds, and start over."""

    # The filters, in the order in which they apply.
    without_course: bool = Field(default=False, description="true or false")
    """Leave the course's questions out of GAIA. run.json remembers it."""
    split: str | None = Field(default=None, description="a name")
    levels: tuple[int, ...] = Field(default=(), description=_NUMBERS)
    indexes: tuple[int, ...] = Field(default=(), description=_NUMBERS)
    """Positions, from 0, among the tasks of that split and those levels."""
    ids: tuple[str, ...] = Field(default=(), description="a list of one or more strings")
    limit: PositiveInt | None = Field(default=None, description=_COUNT)

    # Ways to ask for particular tasks.
    only: tuple[str, ...] = ()
    """The ids to answer, even if they have an answer."""
    supplied: Mapping[str, Path] = {}
    """Attachments that the user gives, by their task's id. Those tasks are answered again."""
    random: bool = False
    """Answer one task that the source draws."""
    failed_only: bool = False
    doubtful_only: bool = False
    """Answer again the tasks that have doubts, or that failed."""

    # run.json remembers these three and the split. Where one is None, the run goes on with its own.
    repeats: PositiveInt | None = Field(default=None, description=_COUNT)
    scorer: str | None = None
    judge_model: str | None = None

    double_check: bool = True
    """Whether the run may end with a second try at each task. The setting SECOND_TRY then decides."""
    keep_agent: bool = True
    """Keep a copy of the agent's file and skills in the run, for `run --like`."""
    sweep_file: str = ""
    """The text of the sweep's file that asks for this run, without keys. The run keeps it."""
    send_traces: bool = True
    """Send each task's trace to the OpenTelemetry collector, if the settings name one."""

    @classmethod
    def checked(cls, values: Mapping[str, object]) -> Self:
        """Return the options with these values, or raise a UserError about the first that is not valid."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            raise cls.invalid(name, values[name]) from None

    @classmethod
    def invalid(cls, name: str, value: object) -> UserError:
        """Return the error to raise for a value that an option cannot have."""
        expected = cls.model_fields[name].description or "one value"
        return UserError(f"{name} must be {expected}, or be left out. It is {value!r}.")

    def but(self, **changes: object) -> Self:
        """Return a copy with some options changed."""
        return self.checked(self.model_dump(exclude_unset=True) | changes)

    @property
    def reruns(self) -> bool:
        """Whether it asks for particular tasks again, and not for the run to go on."""
        return bool(self.only or self.supplied or self.random or self.doubtful_only)

    def filter(self, tasks: list[Task]) -> list[Task]:
        """Return the tasks that pass the filters. Raise UserError for a filter that matches none."""
        _check_ids(self.ids, tasks)
        if self.split:
            tasks = _having("split", [self.split], tasks)
        if self.levels:
            tasks = _having("level", self.levels, tasks)
        if self.indexes:
            tasks = _at_indexes(self.indexes, tasks)
        if self.ids:
            ids = set(self.ids)
            tasks = [task for task in tasks if task.task_id in ids]
            if not tasks:
                raise UserError("The other filters leave out every task named by id. Drop them.")
        return tasks[: self.limit]

    def named_ids(self, tasks: list[Task]) -> list[str]:
        """Return the ids in `only` and `supplied`. Raise UserError for one that none of the tasks has."""
        known = {task.task_id for task in tasks}
        named = []
        for item in self.only:
            named += _split_ids(item, known)
        named += self.supplied
        _check_ids(named, tasks)
        return named

    def wants(self, row: Row | None) -> bool:
        """Whether to answer a task that was not named, given its row so far."""
        if row is None:
            return not (self.failed_only or self.doubtful_only)
        if self.doubtful_only:
            return row.is_in_doubt
        if self.failed_only:
            return row.failed
        return not row.answered or bool(row.attachment_error)


def parse_numbers(text: str) -> list[int]:
    """Return the numbers in a list such as `0-9,15`, or raise ValueError."""
    problem = f"{text!r} is not like 2, 1,3 or 0-9"
    numbers: list[int] = []
    for item in text.split(","):
        match = _NUMBER_OR_RANGE.fullmatch(item.strip())
        if not match:
            raise ValueError(problem)
        first = int(match["first"])
        last = int(match["last"] or first)
        if last < first:
            raise ValueError(problem)
        numbers += range(first, last + 1)
    return numbers


def _split_ids(item: str, known: set[str]) -> list[str]:
    """Return the ids in an item such as `a,b`. A known id is taken whole, even with a comma or spaces."""
    if item in known:
        return [item]
    parts = item.strip(", ").split(",")
    return [part if part in known else part.strip() for part in parts]


def _check_ids(ids: Collection[str], tasks: list[Task]) -> None:
    known = {task.task_id for task in tasks}
    for task_id in ids:
        if task_id not in known:
            raise UserError(f"There is no task {task_id}. The ids look like {tasks[0].task_id}.")


def _having(field: str, wanted: Collection[object], tasks: list[Task]) -> list[Task]:
    """Return the tasks whose field has one of the wanted values. Each of those must match a task."""
    present = dict.fromkeys(getattr(task, field) for task in tasks)
    for value in wanted:
        if value not in present:
            listed = ", ".join(str(other) for other in present if other is not None)
            raise UserError(f"No task has the {field} {value}. These tasks have: {listed or 'none'}.")
    return [task for task in tasks if getattr(task, field) in wanted]


def _at_indexes(indexes: Collection[int], tasks: list[Task]) -> list[Task]:
    for index in indexes:
        if not 0 <= index < len(tasks):
            raise UserError(f"There is no task at index {index}. They go from 0 to {len(tasks) - 1}.")
    return [tasks[index] for index in sorted(set(indexes))]
