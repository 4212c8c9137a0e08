"""Assesses one A2A agent into a run folder, for green and for the command `assess`."""

import threading
from typing import Any

from agentbeats.participant import Participant
from agentbeats.request import Config
from agentbeats.task_sets import open_tasks
from harness.listener import Listener
from harness.options import RunOptions
from harness.running import Run
from harness.store.run_folder import RunFolder
from settings import Settings, UserError

_GRACE_SECONDS = 60  # our own agent gives its best answer just after its time is up


def assess(
    url: str,
    config: Config,
    folder: RunFolder,
    settings: Settings,
    listener: Listener,
    stop: threading.Event,
    source: str | None = None,
) -> dict[str, Any]:
    """Send the tasks to the agent at `url`, and return what was run. Raise UserError if it answers none.

    `source` replaces the config's task set. It may be a path, so it must not come from a request.
    """
    if folder.exists():  # its answers may be another participant's
        raise UserError(f"{folder.path} already holds a run. Use another --out.")
    settings = settings.but(concurrency=config.concurrency, external_agent=url)  # for run.json
    timeout = config.timeout_seconds or settings.question_timeout_seconds + _GRACE_SECONDS
    options = RunOptions(double_check=False, send_traces=False)
    with open_tasks(config, settings, source) as tasks:
        participant = Participant(url, settings.but(question_timeout_seconds=timeout))
        reason_for_pause = Run(folder, options, listener, stop).answer(tasks.source, participant)
    if reason_for_pause:
        raise UserError(reason_for_pause)
    if stop.is_set():
        raise UserError("The assessment was stopped.")
    _check_any_answered(folder, url)
    config_used = config.model_dump(exclude={"task_set", "tasks"})
    config_used["timeout_seconds"] = timeout
    return {
        "task_set": tasks.source.name,
        "config": config_used,
        "dataset": tasks.source.dataset,
        "run": folder.path.name,
        "left_out": tasks.left_out,
    }


def _check_any_answered(folder: RunFolder, url: str) -> None:
    rows = list(folder.rows().values())
    if any(row.prediction for row in rows):
        return
    problem = f"The participant at {url} answered none of the {len(rows)} tasks."
    if rows:
        problem += f" The first error: {rows[0].error}"
    raise UserError(problem)
