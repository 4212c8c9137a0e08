"""Assesses one A2A agent into a run folder, for green and for the command `assess`."""

import threading
from typing import Any

from agentbeats.participant import Participant
from agentbeats.request import Config, open_tasks
from harness.runner import Listener, Run
from harness.selection import Selection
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
    with open_tasks(config, settings, source) as (tasks, left_out):
        participant = Participant(url, settings.but(question_timeout_seconds=timeout))
        run = Run(folder, tasks, participant, [listener], stop)
        run.execute(Selection())
    if run.paused or stop.is_set():
        raise UserError(run.paused or "The assessment was stopped.")
    rows = list(folder.rows().values())
    if not any(row.prediction for row in rows):
        why = f" The first error: {rows[0].error}" if rows else ""
        raise UserError(f"The participant at {url} answered none of the {len(rows)} tasks.{why}")
    return {
        "task_set": tasks.name,
        "config": config.model_dump(exclude={"task_set", "tasks"}) | {"timeout_seconds": timeout},
        "dataset": tasks.dataset,
        "run": folder.path.name,
        "left_out": left_out,
    }
