"""Runs a source's tasks into a run folder, several at a time, and picks up where the last run ended."""

import itertools
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from agent.control import Paused, Spending
from agent.task import Outcome, Question
from agent.trace import Event
from harness.folder import RunFolder
from harness.records import INTERRUPTED, Row, Task
from harness.sources import Source
from settings import UserError


class Agent(Protocol):
    """What the runner needs of whoever answers. `GaiaAgent` is the usual one."""

    spending: Spending

    def prepare(self) -> int:
        """Get ready, or raise UserError. Returns how many questions it can take at once."""

    def solve(
        self,
        question: Question,
        on_event: Callable[[Event], None],
        stop: threading.Event,
        attempt_number: int,
        interrupted: Iterable[Event],
    ) -> Outcome: ...


@dataclass(frozen=True)
class Selection:
    """Which tasks to run. By default, every one that has no answer yet."""

    limit: int | None = None
    only: tuple[str, ...] = ()
    """These, even if they have an answer."""
    failed_only: bool = False
    random: bool = False
    supplied: Mapping[str, Path] = field(default_factory=dict)
    """The user's copies of attachments, by task id. Those tasks run again."""


class Listener:
    """Override what you want to hear. `event` is called from the workers' threads."""

    def planned(self, tasks: list[Task], todo: list[Task]) -> None: ...

    def event(self, event: Event) -> None: ...

    def finished(self, task: Task, row: Row | None) -> None:
        """`row` is None if the task was passed over. One with no answer never replaces one with an answer."""


@dataclass
class Run:
    folder: RunFolder
    source: Source
    agent: Agent
    listener: Listener = field(default_factory=Listener)
    stop: threading.Event = field(default_factory=threading.Event)
    paused: str | None = None
    """Why the run could not go on, and what to do about it."""

    def execute(self, selection: Selection) -> None:
        with self.folder.writing():
            rows = self.folder.rows()
            tasks, todo = self._plan(selection, rows)
            self.listener.planned(tasks, todo)
            for row in rows.values():
                if row.stop_reason not in INTERRUPTED:  # interrupted work is counted as it is replayed
                    self.agent.spending.add(row.input_tokens, row.output_tokens, row.cost or 0)
            if todo:
                self._run_all(
                    todo, rows, forced=bool(selection.only or selection.supplied or selection.random)
                )

    def _plan(self, selection: Selection, rows: dict[str, Row]) -> tuple[list[Task], list[Task]]:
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
        by_id = {task.task_id: task for task in tasks}
        if unknown := [task_id for task_id in named if task_id not in by_id]:
            raise UserError(f"There is no task {unknown[0]}. The ids look like {tasks[0].task_id}.")
        tasks = [by_id[task_id] for task_id in dict.fromkeys(named)] or tasks[: selection.limit]
        self.folder.begin(self.source.name, self.source.settings, tasks)
        for task_id, file in selection.supplied.items():
            self.folder.supply(by_id[task_id], file)

        def due(row: Row | None) -> bool:
            if selection.failed_only:
                return bool(row and row.failed)
            return not row or not row.prediction or bool(row.attachment_error)

        return tasks, [task for task in tasks if named or due(rows.get(task.task_id))]

    def _run_all(self, todo: list[Task], rows: dict[str, Row], forced: bool) -> None:
        """Only this thread writes results."""
        capacity = self.agent.prepare()
        at_once, waiting = self.source.settings.concurrency or capacity, iter(todo)
        running: dict[Future[Row | None], Task] = {}
        with ThreadPoolExecutor(at_once) as pool:
            try:
                while True:
                    if not (self.stop.is_set() or self.paused):
                        for task in itertools.islice(waiting, at_once - len(running)):
                            running[pool.submit(self._run_one, task, rows.get(task.task_id), forced)] = task
                    if not running:
                        return
                    for future in wait(running, 0.2, FIRST_COMPLETED).done:
                        self._record(running.pop(future), future, rows)
            except BaseException:
                self.stop.set()
                raise

    def _record(self, task: Task, future: Future[Row | None], rows: dict[str, Row]) -> None:
        try:
            row, before = future.result(), rows.get(task.task_id)
            if row and (row.prediction or not (before and before.prediction)):
                self.folder.add_row(row)
        except OSError as error:
            row, self.paused = None, _cannot_write(self.folder, error)
        if row and row.stop_reason == "paused":
            self.paused = self.paused or row.error
        self.listener.finished(task, row)

    def _run_one(self, task: Task, before: Row | None, forced: bool) -> Row | None:
        folder = self.folder
        folder.task_dir(task.task_id).mkdir(parents=True, exist_ok=True)
        files, missing = self._attachments(task)
        if before and before.prediction and missing and not forced:
            return None  # it would only be answered without its file again

        def on_event(event: Event) -> None:
            try:
                folder.add_event(task.task_id, event)
            except OSError as error:
                raise Paused(_cannot_write(folder, error)) from None
            self.listener.event(event)

        number, interrupted = _earlier_attempts(folder.events(task.task_id), before, [f.name for f in files])
        question = Question(task.question, tuple(files), tuple(missing), task.task_id, self.source.graded)
        outcome = self.agent.solve(question, on_event, self.stop, number, () if forced else interrupted)
        folder.add_notes(task.task_id, outcome.answer)
        return Row(
            **task.model_dump(include={"task_id", "split", "level", "question", "reference_answer"}),
            prediction=outcome.answer.text,
            raw_answer=outcome.answer.raw,
            stop_reason=outcome.answer.stop_reason,
            error=outcome.answer.error,
            attachment_error=" ".join(missing.values()) or None,
            confidence=outcome.answer.confidence,
            attempt=number,
            steps=outcome.steps,
            tool_calls=outcome.tool_calls,
            latency_seconds=round(outcome.seconds, 2),
            input_tokens=outcome.input_tokens,
            output_tokens=outcome.output_tokens,
            cost=outcome.cost,
            models=outcome.models,
            trace_run_dir=folder.task_dir(task.task_id).relative_to(folder.path).as_posix(),
        )

    def _attachments(self, task: Task) -> tuple[list[Path], dict[str, str]]:
        """Those that are there or can be fetched, and for the others, why not."""
        files, missing = [], {}
        for name in task.file_names:
            path = self.folder.attachment(task.task_id, name)
            try:
                if not path.exists():
                    path.parent.mkdir(exist_ok=True)
                    self.source.fetch(task, name, path)
                files.append(path)
            except UserError as error:
                missing[path.name] = str(error)
        return files, missing


def _earlier_attempts(events: Iterable[Event], row: Row | None, files: list[str]) -> tuple[int, list[Event]]:
    """The next attempt's number, and the furthest that an interrupted one got with the same files."""
    last = row.attempt if row else 0
    recorded = last if row and row.stop_reason not in INTERRUPTED else 0
    attempts: dict[int, list[Event]] = defaultdict(list)
    for event in events:
        if event["type"] == "answer" and event["attempt"] <= last:  # a later one's row was never written
            attempts.clear()
        elif event["type"] in ("start", "model") and event["attempt"] > recorded:
            attempts[event["attempt"]].append(event)
    same = [calls for calls in attempts.values() if calls[0].get("files") == files]
    return max([last, *attempts]) + 1, max(same, key=len, default=[])


def _cannot_write(folder: RunFolder, error: OSError) -> str:
    return f"{folder.path} cannot be written to ({error.strerror}). Make room on the disk, then resume."
