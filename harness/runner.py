"""Runs a source's tasks into a run folder, several at a time, and picks up where the last run ended."""

import contextlib
import functools
import itertools
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from agent.runtime.events import Event
from agent.runtime.limits import Halt
from agent.runtime.solver import Solver
from agent.task import check_attachment
from harness import provenance
from harness.attempt import Purpose, after_edits, answer_task, cannot_write
from harness.history import histories
from harness.reports.summary import reference_warnings, save_summary
from harness.scorers import Scorer
from harness.selection import Selection
from harness.sources import Source
from harness.store.records import Row, Task
from harness.store.run_folder import RunFolder
from harness.store.verdicts import Verdicts
from settings import UserError


class Listener:
    """Follows a run's progress. Override the methods that you need. `event` is called from other threads."""

    def planned(self, tasks: list[Task], todo: list[Task]) -> None:
        """The run, or one of its repeats, is about to answer `todo`."""

    def event(self, event: Event) -> None: ...

    def finished(self, task: Task, row: Row | None) -> None:
        """A task has ended. `row` is None if it was skipped."""

    def announce(self, text: str) -> None:
        """There is something to tell the user about the run as a whole."""

    def warn(self, text: str) -> None:
        """The tasks have a flaw. Each repeat may give the same warning."""


@dataclass
class Run:
    """One run of a source's tasks by an agent, into a folder. repeats.py makes one for each repeat."""

    folder: RunFolder
    source: Source
    agent: Solver
    listeners: Sequence[Listener] = ()
    stop: threading.Event = field(default_factory=threading.Event)
    paused: str | None = None
    """Why the run could not go on, and what to do about it."""
    scorer: Scorer | None = None
    """Without one, the source's own rule scores the answers."""
    double_check: bool = False
    """Whether to spend any spare quota on the doubtful answers, at the end."""
    repeats_to_come: int = 0
    _answered: int = 0

    def execute(self, selection: Selection) -> None:
        """Answer the selected tasks that still need it, and write the summary."""
        with self.folder.writing():
            tasks, named = self._choose(selection)
            rows = self._rows_after_edits(tasks, selection.supplied)
            named &= not selection.random  # a question that is drawn again keeps its answer
            todo = [task for task in tasks if named or selection.wants(rows.get(task.task_id))]
            if not self.halted:
                warnings = reference_warnings(todo, self._verdicts.scorer)
                for listener in self.listeners:
                    for warning in warnings:
                        listener.warn(warning)
                    listener.planned(tasks, todo)
                if todo:
                    capacity = self.agent.prepare()
                    self.agent.expect(len(todo) + len(tasks) * self.repeats_to_come)
                    self.folder.add_settings(self.source.settings, provenance.hashes_of(self.agent))
                    purpose: Purpose = "settle" if selection.doubtful_only else "rerun" if named else "resume"
                    self._run_all(todo, rows, purpose, self.source.settings.concurrency or capacity)
            if self._answered and self.double_check:
                self._double_check(tasks, rows)
            save_summary(self.folder)

    @property
    def halted(self) -> bool:
        return self.stop.is_set() or bool(self.paused)

    def _choose(self, selection: Selection) -> tuple[list[Task], bool]:
        """Record the selected tasks in the folder. Return them, and whether they were asked for by id."""
        try:
            tasks = list({task.task_id: task for task in self.source.tasks()}.values())
        except UserError:
            if not (tasks := self.folder.tasks()):
                raise
        named = selection.named(tasks)
        if selection.random and self.source.random_task:
            drawn = self.source.random_task()
            tasks += [] if drawn.task_id in {task.task_id for task in tasks} else [drawn]
            named.append(drawn.task_id)
        by_id = {task.task_id: task for task in tasks}
        tasks = [by_id[task_id] for task_id in dict.fromkeys(named)] or selection.filter(tasks)
        if (selection.failed_only or selection.doubtful_only) and not named:  # they add no task to the run
            begun = {task.task_id for task in self.folder.each_task()}
            tasks = [task for task in tasks if task.task_id in begun]
        self.folder.begin(self.source.name, self.source.settings, tasks, self.source.dataset, len(by_id))
        if self.source.editable:
            self.folder.count_only(by_id)
        if selection.repeats:
            self.folder.update_info(repeats=selection.repeats)
        if self.scorer:
            self.folder.set_scorer(self.scorer.name, self.scorer.judge)
        for file in selection.supplied.values():
            check_attachment(file, self.source.settings)
        return tasks, bool(named)

    def _rows_after_edits(self, tasks: list[Task], supplied: Mapping[str, Path]) -> dict[str, Row]:
        """Take the attachments that the user supplied. Return the rows, brought in line with every edit."""
        rows = self.folder.rows()
        for task in tasks:
            row = rows.get(task.task_id)
            file = supplied.get(task.task_id)
            if not row:
                if file:
                    self.folder.supply(task, file)
            elif edited := after_edits(self.folder, self.source, task, row, file):
                rows[task.task_id] = edited
                self.folder.add_row(edited)
        return rows

    def _run_all(self, todo: list[Task], rows: dict[str, Row], purpose: Purpose, at_once: int) -> None:
        """Answer the tasks in a pool of threads. Only the calling thread writes rows."""
        run_one = functools.partial(answer_task, self.folder, self.source, self.agent, self._tell, self.stop)
        running: dict[Future[Row | None], Task] = {}
        waiting = iter(todo)
        with ThreadPoolExecutor(at_once) as pool:
            try:
                while True:
                    if not self.halted:
                        for task in itertools.islice(waiting, at_once - len(running)):
                            running[pool.submit(run_one, task, rows.get(task.task_id), purpose)] = task
                    if not running:
                        return
                    for future in wait(running, 0.2, FIRST_COMPLETED).done:
                        self._record(running.pop(future), future, rows)
            except BaseException:
                self.stop.set()
                raise

    def _double_check(self, tasks: list[Task], rows: dict[str, Row]) -> None:
        """Once every task is finished, spend spare quota on those with no answer, then the most doubtful."""
        if self.halted or not all(task.task_id in rows and rows[task.task_id].finished for task in tasks):
            return
        done = {history.latest.task_id for history in histories(self.folder) if history.double_checked}
        doubtful = [task for task in tasks if rows[task.task_id].failed or rows[task.task_id].doubts]
        doubtful.sort(key=lambda task: (not rows[task.task_id].failed, -len(rows[task.task_id].doubts)))
        for task in (t for t in doubtful if t.task_id not in done and not rows[t.task_id].attachment_error):
            if self.halted or not self.agent.has_spare_quota():
                break
            reason = next(iter(rows[task.task_id].doubts), "it has no answer")
            self._announce(f"Free quota is left, so {task.task_id} is checked again: {reason}.")
            self.agent.expect(1)  # the most doubtful answer has first call on what is left
            self._run_all([task], rows, "double_check", at_once=1)
        self.paused = None  # every answer still stands

    def _record(self, task: Task, future: Future[Row | None], rows: dict[str, Row]) -> None:
        """Save a finished task's row. A row with no answer never replaces one with an answer."""
        try:
            row, before = future.result(), rows.get(task.task_id)
            if row and not row.prediction and before and before.prediction:
                self.folder.add_unused_row(row)
                self._announce(f"{task.task_id} got no new answer, so its earlier one stands.")
            elif row:
                self.folder.add_row(row)
                rows[task.task_id] = row = self._scored(row)
                self._answered += 1
        except OSError as error:
            row, self.paused = None, cannot_write(self.folder, error)
        if row and row.stop_reason == "paused":
            self.paused = self.paused or row.error
        for listener in self.listeners:
            listener.finished(task, row)

    def _scored(self, row: Row) -> Row:
        """Return the row with its verdict. If the scorer fails, it is tried again when the run ends."""
        row = self._verdicts.apply(row)
        if self.scorer and self.scorer.decide and row.references and row.correct is None:
            with contextlib.suppress(UserError, Halt):
                self._verdicts.add(self.scorer.decide(row))
        return self._verdicts.apply(row)

    @cached_property
    def _verdicts(self) -> Verdicts:
        return self.folder.verdicts()

    def _tell(self, event: Event) -> None:
        for listener in self.listeners:
            listener.event(event)

    def _announce(self, text: str) -> None:
        for listener in self.listeners:
            listener.announce(text)
