"""The assessor: runs a set of tasks with a remote participant as the agent, and returns the scores."""

from dataclasses import asdict, dataclass
from typing import Any

from a2a.helpers import new_data_part
from a2a.types import AgentSkill, Artifact, Part

from agentbeats.executor import Work
from agentbeats.participant import Participant
from agentbeats.request import Assessment, open_tasks
from harness import status
from harness.launch import new_folder
from harness.records import Row, Task
from harness.reports import summarize
from harness.reports.composite import WEIGHTS, composite
from harness.run_folder import RunFolder
from harness.runner import Listener, Run
from harness.selection import Selection
from settings import Settings, UserError

_GRACE_SECONDS = 60  # our own agent gives its best answer just after its time is up
_SUMMARY = {"code_version", "tasks", "answered", "rule", "latency_seconds", "stop_reasons"}
_SCORES = {"score", "levels", "composite"}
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

    def perform(self, work: Work) -> Artifact:
        request = Assessment.of(work.message)
        config, [(role, url)] = request.config, request.participants.items()
        settings = self._settings.but(concurrency=config.concurrency, external_agent=str(url))  # for run.json
        timeout = config.timeout_seconds or settings.question_timeout_seconds + _GRACE_SECONDS
        folder = new_folder(settings, "green")
        with open_tasks(config, settings) as (source, left_out):
            participant = Participant(str(url), settings.but(question_timeout_seconds=timeout))
            run = Run(folder, source, participant, [_Progress(work)], work.stop)
            run.execute(Selection())
        if run.paused or work.stop.is_set():
            raise UserError(run.paused or "The assessment was stopped.")
        result = {
            "participant": {"role": role, "url": str(url)},
            "task_set": config.name,
            "config": config.model_dump(exclude={"task_set", "tasks"}) | {"timeout_seconds": timeout},
            "dataset": source.dataset if config.name == "gaia" else None,
            "run": folder.path.name,
            "left_out": left_out,
        } | _scores(folder)
        parts = [Part(text=f"{role}: {status.of_run(folder)}"), new_data_part(result)]
        return Artifact(name="Result", parts=parts)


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
