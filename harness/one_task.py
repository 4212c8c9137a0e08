"""Answers one task of a run: fetches its attachments, asks the agent, saves the trace, and makes the row."""

import functools
import tempfile
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, cast

from agent.runtime.events import Event
from agent.runtime.limits import Paused
from agent.runtime.replay import Recording
from agent.runtime.solver import Solver
from agent.runtime.steering import Steering
from agent.task import Question, Result
from common import FileInUse
from harness import earlier, earlier_turns
from harness.attachments import Attachments, fetch_attachments
from harness.reports.composite import with_composite
from harness.resume import next_attempt
from harness.sources import Source
from harness.stages_used import stage_shown_by
from harness.store import chat_folder
from harness.store.hashes import file_hashes
from harness.store.records import Row, Task, rule_of
from harness.store.run_folder import RunFolder

AttemptKind = Literal["resume", "rerun", "settle", "double_check"]
"""Why a task is being answered.

- `resume`: it has no answer yet. An interrupted attempt is carried on.
- `rerun`: the user named it. The agent starts afresh.
- `settle`: the user asked to retry the doubtful answers. The agent is given its earlier one to weigh.
- `double_check`: the same, as the run's own second try. An interrupted one is carried on.
"""


@dataclass(frozen=True)
class TaskAnswerer:
    """Answers tasks into one folder. Several threads can use it at once."""

    folder: RunFolder
    source: Source
    agent: Solver
    on_event: Callable[[Event], None]
    stop: threading.Event
    steering: Steering | None = None

    def answer(self, task: Task, before: Row | None, kind: AttemptKind) -> Row | None:
        """Make one attempt at a task, and return its row for the caller to save. `before` is its row so far.

        Return None on resuming a task that has an answer, if its attachment is still missing.
        """
        self.folder.task_dir(task.task_id).mkdir(parents=True, exist_ok=True)
        attachments = fetch_attachments(self.folder, self.source, task)
        earlier_results: tuple[Result, ...] = ()
        if before and before.answered:
            if kind == "resume" and attachments.missing:
                return None  # it would only be answered without its file again
            if kind in ("settle", "double_check"):
                earlier_results = (earlier.standing_result(self.folder, before),)

        hashes = file_hashes(attachments.files)
        trace = _TraceWriter(self.folder, task.task_id, hashes, self.on_event)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            question = self._question(task, attachments, earlier_results, Path(scratch))
            attempt = next_attempt(self.folder, before, question, hashes)
            replayable = attempt.interrupted if kind in ("resume", "double_check") else []
            result = self._solve(task, question, trace, attempt.number, replayable)

        if _replaces_notes(result, before, kind):
            self.folder.add_notes(task.task_id, result)
        row = Row(
            **task.model_dump(include=set(Row.model_fields)),
            rule=rule_of(self.source.name),
            prediction=result.answer,
            raw_answer=result.raw_answer,
            stop_reason=result.stop_reason,
            error=result.error,
            outage=trace.provider_is_down and result.stop_reason == "exception",
            attachment_error=" ".join(attachments.missing.values()) or None,
            attachments=hashes,
            confidence=result.confidence,
            doubts=result.doubts,
            files=self._files_of_answer(result, before, question.earlier),
            attempt=attempt.number,
            replayed=trace.has_replayed,
            earlier=question.earlier,
            double_check=kind == "double_check",
            steps=result.steps,
            tool_calls=result.tool_calls,
            tools=trace.tool_calls,
            failed_tools=trace.failed_tools(),
            stages_used=tuple(sorted(trace.stages_used)),
            latency_seconds=round(result.seconds, 2),
            **result.usage.as_dict(),
            models=result.models,
            trace_run_dir=self._name_in_run(self.folder.task_dir(task.task_id)),
        )
        return with_composite(row, self.folder.events(task.task_id))

    def _question(
        self, task: Task, attachments: Attachments, earlier_results: tuple[Result, ...], scratch: Path
    ) -> Question:
        """Return what the agent is told of the task. Any copies that it needs are made in `scratch`."""
        question = Question(
            task.question,
            attachments=tuple(attachments.files),
            missing=tuple(attachments.missing),
            task_id=task.task_id,
            graded=self.source.graded,
            earlier=tuple(result.answer for result in earlier_results),
            earlier_results=earlier_results,
            context=task.context,
            earlier_readings=earlier_turns.readings(self.folder, task),
            wants_report=task.wants_report,
        )
        earlier_files = chat_folder.earlier_files(self.folder, task)
        if self.agent.keeps_folder:
            return replace(question, earlier_files=earlier_files)
        # An agent with no folder of its own gets a conversation's earlier files as attachments.
        copies = chat_folder.flat_copies(earlier_files, scratch)
        return replace(question, attachments=(*question.attachments, *copies))

    def _solve(
        self, task: Task, question: Question, trace: "_TraceWriter", number: int, replayable: list[Event]
    ) -> Result:
        """Have the agent answer. It does not ask again for the replies in `replayable`."""
        save_folder = None
        if self.source.name == "ask" and self.agent.keeps_folder:  # the next turn goes on in that folder
            save_folder = functools.partial(chat_folder.save, self.folder, task, self.source.settings)
        return self.agent.solve(
            question,
            on_event=trace.add,
            stop=self.stop,
            number=number,
            recording=Recording(self.folder.with_files(task.task_id, event) for event in replayable),
            output_folder=self.folder.outputs(task.task_id, number),
            on_folder=save_folder,
            steering=self.steering,
        )

    def _files_of_answer(
        self, result: Result, before: Row | None, earlier_answers: tuple[str, ...]
    ) -> tuple[str, ...]:
        """Return the files that the code wrote. If an earlier answer won, it keeps its own."""
        if before and result.answer in earlier_answers and not result.files:
            return before.files
        return tuple(self._name_in_run(path) for path in result.files)

    def _name_in_run(self, path: Path) -> str:
        return path.relative_to(self.folder.path).as_posix()


class _TraceWriter:
    """Saves an attempt's events as they come, passes them on, and notes what its row says about them."""

    def __init__(
        self, folder: RunFolder, task_id: str, hashes: dict[str, str], on_event: Callable[[Event], None]
    ) -> None:
        self._folder = folder
        self._task_id = task_id
        self._hashes = hashes
        self._on_event = on_event
        self._last_call_failed: dict[str, bool] = {}
        self.tool_calls = Counter[str]()
        self.stages_used: set[str] = set()
        self.has_replayed = False
        self.provider_is_down = False

    def add(self, event: Event) -> None:
        """Save an event. If it cannot be saved, pause the attempt, whose work would be lost."""
        stage = stage_shown_by(event)
        if stage:
            self.stages_used.add(stage)
        if event["type"] == "start":
            event = cast(Event, {**event, "attachments": self._hashes})
        elif event["type"] == "tool":
            self.tool_calls[event["name"]] += 1
            self._last_call_failed[event["name"]] = bool(event.get("error"))
        elif event["type"] in ("model", "fault"):
            self.has_replayed |= bool(event.get("replayed"))
            self.provider_is_down = event.get("fault") in ("outage", "timeout")
        try:
            self._folder.add_event(self._task_id, event)
        except OSError as error:
            raise Paused(cannot_write(self._folder, error)) from None
        self._on_event(event)

    def failed_tools(self) -> tuple[str, ...]:
        """Return the tools whose last call failed."""
        return tuple(name for name, failed in self._last_call_failed.items() if failed)


def cannot_write(folder: RunFolder, error: OSError) -> str:
    """Return what to tell the user when a run pauses because it cannot be saved."""
    if isinstance(error, FileInUse):
        return str(error)
    return f"{folder.path} cannot be written to ({error.strerror}). Make room on the disk, then resume."


def _replaces_notes(result: Result, before: Row | None, kind: AttemptKind) -> bool:
    """Whether to write this attempt's notes. They belong to the answer that stands."""
    if kind == "double_check" and not result.answer:
        return False
    if not (before and before.prediction):
        return True
    if result.answer == before.prediction:
        return bool(result.plan or result.evidence or result.note)
    return bool(result.answer)
