"""Chooses which of a source's tasks to run, how often, and how they are scored."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from harness.store.records import Row, Task
from settings import UserError


@dataclass(frozen=True)
class Selection:
    """Which tasks to run. By default, every one that has no answer yet."""

    limit: int | None = None
    only: tuple[str, ...] = ()  # run these ids, even if they have an answer
    failed_only: bool = False
    random: bool = False
    # the user's attachments; their tasks run again
    supplied: Mapping[str, Path] = field(default_factory=dict)
    split: str | None = None
    levels: Collection[int] = ()
    indexes: Collection[int] = ()  # positions, from 0, among the tasks of that split and those levels
    ids: Collection[str] = ()
    doubtful_only: bool = False  # the tasks that have doubts, or that failed
    double_check: bool = True  # at the end, spend any spare quota on the doubtful answers
    # The next three are the run's own unless they are given.
    repeats: int | None = None
    scorer: str | None = None
    judge_model: str | None = None

    @property
    def reruns(self) -> bool:
        """Whether it asks for particular tasks again, and not for the run to go on."""
        return bool(self.only or self.supplied or self.random or self.doubtful_only)

    def named(self, tasks: list[Task]) -> list[str]:
        """Return the ids in `only` and `supplied`. An item that is not an id is a list, such as `a,b`."""
        known = {task.task_id for task in tasks}
        lists = ([item] if item in known else item.strip(", ").split(",") for item in self.only)
        named = [name if name in known else name.strip() for names in lists for name in names]
        check_ids([*named, *self.supplied], tasks)
        return [*named, *self.supplied]

    def wants(self, row: Row | None) -> bool:
        """Return whether to answer a task that was not named, given its row so far."""
        if self.failed_only or self.doubtful_only:
            return row is not None and (row.failed or (self.doubtful_only and bool(row.doubts)))
        return row is None or not row.answered or bool(row.attachment_error)

    def filter(self, tasks: list[Task]) -> list[Task]:
        """Return the tasks that pass the split, level, index, id and limit filters, in that order."""
        check_ids(self.ids, tasks)
        chosen = tasks
        for name, wanted in (("split", [self.split] if self.split else ()), ("level", self.levels)):
            found = dict.fromkeys(getattr(task, name) for task in chosen)
            if absent := [value for value in wanted if value not in found]:
                present = ", ".join(str(value) for value in found if value is not None) or "none"
                raise UserError(f"No task has the {name} {absent[0]}. These tasks have: {present}.")
            chosen = [task for task in chosen if not wanted or getattr(task, name) in wanted]
        if beyond := [index for index in self.indexes if not 0 <= index < len(chosen)]:
            raise UserError(f"There is no task at index {beyond[0]}. They go from 0 to {len(chosen) - 1}.")
        chosen = [chosen[index] for index in sorted(set(self.indexes))] or chosen
        if self.ids:
            ids = set(self.ids)
            if not (chosen := [task for task in chosen if task.task_id in ids]):
                raise UserError("The other filters leave out every task named by id. Drop them.")
        return chosen[: self.limit]


def check_ids(ids: Collection[str], tasks: list[Task]) -> None:
    known = {task.task_id for task in tasks}
    if unknown := [task_id for task_id in ids if task_id not in known]:
        raise UserError(f"There is no task {unknown[0]}. The ids look like {tasks[0].task_id}.")
