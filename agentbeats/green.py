"""The assessor: runs a set of tasks with a remote participant as the agent, and returns the scores."""

import contextlib
import re
import shutil
import threading
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from a2a.helpers import new_data_part
from a2a.types import AgentSkill, Artifact, Part

from agentbeats.assess import assess
from agentbeats.executor import Work
from agentbeats.request import Assessment
from harness import status
from harness.folders import new_folder
from harness.listener import Listener
from harness.reports import summarize
from harness.reports.composite import WEIGHTS, composite
from harness.store.archive import runs_in
from harness.store.records import Row, Task
from harness.store.run_folder import RunFolder
from settings import Settings

# The names that `new_folder` gives. A run that the user has renamed is never deleted.
_GENERATED_NAME = re.compile(r"\d{8}-\d{6}-[0-9a-f]{8}")
_SUMMARY_FIELDS = {"code_version", "tasks", "answered", "rule", "latency_seconds", "stop_reasons"}
_SCORE_FIELDS = {"score", "partial", "levels", "composite"}
_ROW_FIELDS = {
    "task_id",
    "level",
    "prediction",
    "stop_reason",
    "error",
    "attachment_error",
    "latency_seconds",
}


class Green:
    """Answers assessment requests. Each is a run of its own, under RUNS_DIR."""

    name = "gaia-agent green"
    skill = AgentSkill(
        id="assess",
        name="Assess an agent",
        description="Sends GAIA-style tasks to one A2A agent, and scores its answers.",
        tags=["gaia", "agentbeats", "assessment"],
        examples=[
            '{"participants": {"agent": "http://127.0.0.1:9019"}, "config": {"task_set": "arithmetic"}}'
        ],
        input_modes=["text/plain", "application/json"],
        output_modes=["text/plain", "application/json"],
    )

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.at_once = settings.a2a_max_tasks
        self._in_use: set[Path] = set()
        self._lock = threading.Lock()

    def perform(self, work: Work) -> Artifact:
        """Assess the participant that the message names, and return a line of text and the full result."""
        request = Assessment.of(work.message)
        [(role, url)] = request.participants.items()
        with self._new_run() as folder:
            progress = _AssessmentProgress(work)
            result: dict[str, Any] = {"participant": {"role": role, "url": str(url)}}
            result |= assess(str(url), request.config, folder, self._settings, progress, work.stop)
            result |= _scores(folder)
            parts = [Part(text=f"{role}: {status.of_run(folder)}"), new_data_part(result)]
        return Artifact(name="Result", parts=parts)

    @contextlib.contextmanager
    def _new_run(self) -> Iterator[RunFolder]:
        """Yield a new run folder. Afterwards, the oldest runs are deleted."""
        folder = new_folder(self._settings, "green")
        self._in_use.add(folder.path)
        try:
            yield folder
        finally:
            with self._lock:
                self._in_use.remove(folder.path)
                self._delete_old_runs(just_finished=folder.path)

    def _delete_old_runs(self, just_finished: Path) -> None:
        """Delete all but the newest A2A_KEPT_RUNS, apart from any that a request still needs."""
        runs = runs_in(just_finished.parent)
        newest_first = [run.path for name, run in runs.items() if _GENERATED_NAME.fullmatch(name)]
        for path in newest_first[self._settings.a2a_kept_runs :]:
            if path != just_finished and path not in self._in_use:
                shutil.rmtree(path, ignore_errors=True)


def _scores(folder: RunFolder) -> dict[str, Any]:
    """Return the summary and each task's verdict. References are left out, as results get published."""
    summary = summarize(folder).model_dump(mode="json", include=_SUMMARY_FIELDS | _SCORE_FIELDS)
    summary["composite_weights"] = WEIGHTS
    rows = folder.rows()
    verdicts = [_published_row(rows[task.task_id], folder) for task in folder.tasks()]
    return {"summary": summary, "verdicts": verdicts}


def _published_row(row: Row, folder: RunFolder) -> dict[str, Any]:
    """Return what the result says of one task."""
    fields = row.model_dump(include=_ROW_FIELDS)
    fields["verdict"] = _verdict(row)
    fields["correct"] = row.correct
    fields["composite"] = None
    parts = composite(row, folder.events(row.task_id))
    if parts:
        fields["composite"] = {"score": parts.score, **asdict(parts)}
    return fields


def _verdict(row: Row) -> str:
    if not row.prediction:
        return "failed"
    if row.correct is None:
        return "unscored"
    if row.correct:
        return "right"
    return "wrong"


@dataclass
class _AssessmentProgress(Listener):
    """Tells the caller of each task that ends."""

    work: Work
    done: int = 0
    total: int = 0

    def planned(self, tasks: list[Task], todo: list[Task]) -> None:
        self.total = len(todo)
        self.work.report(f"Sending {self.total} tasks.", {})

    def finished(self, task: Task, row: Row | None) -> None:
        self.done += 1
        if row:
            self.work.report(f"{self.done} of {self.total}: {task.task_id} {status.of_row(row)}", {})
