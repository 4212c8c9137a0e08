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
from harness.launch import new_folder
from harness.reports import summarize
from harness.reports.composite import WEIGHTS, composite
from harness.runner import Listener
from harness.store.archive import runs_in
from harness.store.records import Row, Task
from harness.store.run_folder import RunFolder
from settings import Settings

_OURS = re.compile(r"\d{8}-\d{6}-[0-9a-f]{8}")  # a run that the user has renamed is never deleted
_SUMMARY = {"code_version", "tasks", "answered", "rule", "latency_seconds", "stop_reasons"}
_SCORES = {"score", "partial", "levels", "composite"}
_VERDICT = {"task_id", "level", "prediction", "stop_reason", "error", "attachment_error", "latency_seconds"}


class Green:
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
        request = Assessment.of(work.message)
        [(role, url)] = request.participants.items()
        with self._new_run() as folder:
            ran = assess(str(url), request.config, folder, self._settings, _Progress(work), work.stop)
            result = {"participant": {"role": role, "url": str(url)}} | ran | _scores(folder)
            parts = [Part(text=f"{role}: {status.of_run(folder)}"), new_data_part(result)]
        return Artifact(name="Result", parts=parts)

    @contextlib.contextmanager
    def _new_run(self) -> Iterator[RunFolder]:
        """Yield a new run folder. Afterwards, delete all but the newest A2A_KEPT_RUNS that are not in use."""
        folder = new_folder(self._settings, "green")
        self._in_use.add(folder.path)
        try:
            yield folder
        finally:
            with self._lock:
                self._in_use.remove(folder.path)
                ours = [
                    run.path for name, run in runs_in(folder.path.parent).items() if _OURS.fullmatch(name)
                ]
                for path in ours[self._settings.a2a_kept_runs :]:
                    if path != folder.path and path not in self._in_use:
                        shutil.rmtree(path, ignore_errors=True)


def _scores(folder: RunFolder) -> dict[str, Any]:
    """Return the summary and each task's verdict. References are left out, as results get published."""
    summary, rows = summarize(folder).model_dump(mode="json", include=_SUMMARY | _SCORES), folder.rows()
    return {
        "summary": summary | {"composite_weights": WEIGHTS},
        "verdicts": [_verdict(rows[task.task_id], folder) for task in folder.tasks()],
    }


def _verdict(row: Row, folder: RunFolder) -> dict[str, Any]:
    parts = composite(row, folder.events(row.task_id))
    verdict = {True: "right", False: "wrong", None: "unscored"}[row.correct] if row.prediction else "failed"
    return row.model_dump(include=_VERDICT) | {
        "verdict": verdict,
        "correct": row.correct,
        "composite": parts and {"score": parts.score, **asdict(parts)},
    }


@dataclass
class _Progress(Listener):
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
