"""Runs a source's tasks into a run folder, several at a time, and picks up where the last run ended."""

import contextlib
import functools
import itertools
import threading
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field

from agent.events import Event
from agent.solver import Solver
from harness.attempt import answer_task, cannot_write
from harness.records import INTERRUPTED, Row, Task
from harness.reports import summarize
from harness.reports.composite import with_composite
from harness.run_folder import RunFolder
from harness.selection import Selection, check_ids
from harness.sources import Source
from settings import UserError


class Listener:
    """Follows a run's progress. Override the methods that you need. `event` is called from other threads."""

    def planned(self, tasks: list[Task], todo: list[Task]) -> None: ...

    def event(self, event: Event) -> None: ...

    def finished(self, task: Task, row: Row | None) -> None:
        """A task has ended. `row` is None if it was skipped."""


@dataclass
class Run:
    """One run of a source's tasks by an agent, into a folder."""

    folder: RunFolder
    source: Source
    agent: Solver
    listeners: Sequence[Listener] = ()
    stop: threading.Event = field(default_factory=threading.Event)
    paused: str | None = None
    """Why the run could not go on, and what to do about it."""

    def execute(self, selection: Selection) -> None:
        """Answer the selected tasks that still need it, and write the summary."""
        with self.folder.writing():
            tasks, named = self._choose(selection)
            rows = self.folder.rows()
            self._follow_edits(tasks, rows)
            todo = tasks if named else _due(tasks, rows, selection.failed_only)
            for listener in self.listeners:
                listener.planned(tasks, todo)
            for row in rows.values():
                if row.stop_reason not in INTERRUPTED:  # interrupted work is counted as it is replayed
                    self.agent.spending.add(row.input_tokens, row.output_tokens, row.cost or 0)
            if todo:
                self.folder.add_settings(self.source.settings)
                self._run_all(todo, rows, forced=named)
            with contextlib.suppress(OSError):  # it can always be made again from the rows
                self.folder.add_summary(summarize(self.folder).model_dump())

    def _choose(self, selection: Selection) -> tuple[list[Task], bool]:
        """Record the selected tasks in the folder. Return them, and whether they were asked for by id."""
        try:
            tasks = list({task.task_id: task for task in self.source.tasks()}.values())
        except UserError:
            if not (tasks := self.folder.tasks()):
                raise
        named = [*selection.only, *selection.supplied]
        if selection.random and self.source.random_task:
            drawn = self.source.random_task()
            tasks += [] if drawn.task_id in {task.task_id for task in tasks} else [drawn]
            named.append(drawn.task_id)
        check_ids(named, tasks)
        by_id = {task.task_id: task for task in tasks}
        tasks = [by_id[task_id] for task_id in dict.fromkeys(named)] or selection.filter(tasks)
        self.folder.begin(self.source.name, self.source.settings, tasks, self.source.dataset, len(by_id))
        if self.source.editable:
            self.folder.count_only(by_id)
        for task_id, file in selection.supplied.items():
            self.folder.supply(by_id[task_id], file)
        return tasks, bool(named)

    def _follow_edits(self, tasks: list[Task], rows: dict[str, Row]) -> None:
        """Follow the source's edits: a reworded question loses its answer, and a new reference rescores."""
        for task in tasks:
            row, now = rows.get(task.task_id), task.model_dump(include={"question", "reference_answer"})
            if row and row.question and row.question != task.question:
                row = Row(
                    **now, task_id=row.task_id, rule=row.rule, attempt=row.attempt, stop_reason="stopped"
                )
            elif row and row.reference_answer != task.reference_answer:
                row = with_composite(row.model_copy(update=now), self.folder.events(task.task_id))
            else:
                continue
            rows[task.task_id] = row
            self.folder.add_row(row)

    def _run_all(self, todo: list[Task], rows: dict[str, Row], forced: bool) -> None:
        """Answer the tasks in a pool of threads. Only the calling thread writes rows."""
        capacity = self.agent.prepare()
        at_once, waiting = self.source.settings.concurrency or capacity, iter(todo)
        run_one = functools.partial(answer_task, self.folder, self.source, self.agent, self._tell, self.stop)
        running: dict[Future[Row | None], Task] = {}
        with ThreadPoolExecutor(at_once) as pool:
            try:
                while True:
                    if not (self.stop.is_set() or self.paused):
                        for task in itertools.islice(waiting, at_once - len(running)):
                            running[pool.submit(run_one, task, rows.get(task.task_id), forced)] = task
                    if not running:
                        return
                    for future in wait(running, 0.2, FIRST_COMPLETED).done:
                        self._record(running.pop(future), future, rows)
            except BaseException:
                self.stop.set()
                raise

    def _record(self, task: Task, future: Future[Row | None], rows: dict[str, Row]) -> None:
        """Save a finished task's row. A row with no answer never replaces one with an answer."""
        try:
            row, before = future.result(), rows.get(task.task_id)
            if row and (row.prediction or not (before and before.prediction)):
                self.folder.add_row(row)
        except OSError as error:
            row, self.paused = None, cannot_write(self.folder, error)
        if row and row.stop_reason == "paused":
            self.paused = self.paused or row.error
        for listener in self.listeners:
            listener.finished(task, row)

    def _tell(self, event: Event) -> None:
        for listener in self.listeners:
            listener.event(event)


def _due(tasks: list[Task], rows: dict[str, Row], failed_only: bool) -> list[Task]:
    """Return the tasks to answer: the unfinished ones, or with `failed_only` those that failed."""
    if not failed_only:
        done = {task_id for task_id, row in rows.items() if row.prediction and not row.attachment_error}
        return [task for task in tasks if task.task_id not in done]
    if not (failed := {task_id for task_id, row in rows.items() if row.failed}):
        raise UserError("No row has failed. A plain run answers those that are unfinished.")
    return [task for task in tasks if task.task_id in failed]
