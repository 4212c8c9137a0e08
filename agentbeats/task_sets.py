"""Picks the tasks that an assessment request asks for."""

import contextlib
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from agentbeats.executor import Rejected
from agentbeats.request import Config, InlineTask
from harness.options import RunOptions
from harness.sources import Source, open_source
from harness.store.records import Task
from settings import Settings, UserError


@dataclass(frozen=True)
class ChosenTasks:
    """The tasks to send to a participant."""

    source: Source
    left_out: list[str]
    """The ids of the tasks that were asked for, but that no remote agent can answer."""


@contextlib.contextmanager
def open_tasks(config: Config, settings: Settings, source_name: str | None = None) -> Iterator[ChosenTasks]:
    """Yield the tasks that the config chooses. `source_name` is any source, in place of its task set."""
    if config.tasks:
        yield _choose(_inline_source(config.tasks, settings), config)
    else:
        with open_source(source_name or config.task_set, settings) as source:
            yield _choose(source, config)


def _choose(source: Source, config: Config) -> ChosenTasks:
    """Filter, shuffle and limit a source's tasks. Raise Rejected if none is left."""
    all_tasks = source.tasks()
    try:
        tasks = RunOptions(levels=tuple(config.levels), ids=tuple(config.task_ids)).filter(all_tasks)
    except UserError as error:
        raise Rejected(str(error)) from None
    unreachable_ids = _practice_site_ids() if source.name == "practice" else set()
    left_out = [task.task_id for task in tasks if task.task_id in unreachable_ids]
    chosen = [task for task in tasks if task.task_id not in unreachable_ids]
    if not chosen:
        raise Rejected(
            "These tasks need the practice site, which a remote agent cannot reach. Choose others."
        )
    if config.seed is not None:
        random.Random(config.seed).shuffle(chosen)
    chosen_source = replace(source, tasks=lambda: chosen[: config.limit])
    return ChosenTasks(chosen_source, left_out)


def _inline_source(inline_tasks: list[InlineTask], settings: Settings) -> Source:
    """Return the tasks that came in the request itself as a source."""
    files_by_task = {task.task_id: task.files for task in inline_tasks}
    tasks = [
        Task(
            task_id=task.task_id,
            question=task.question,
            level=task.level,
            file_names=tuple(task.files),
            reference_answer=task.answer,
        )
        for task in inline_tasks
    ]

    def fetch(task: Task, name: str, destination: Path) -> None:
        destination.write_bytes(files_by_task[task.task_id][name])

    return Source("inline", settings, lambda: tasks, fetch)


def _practice_site_ids() -> set[str]:
    """Return the ids of the tasks about the practice site, which only this machine can reach."""
    from harness.practice.questions import web

    return {f"practice-{name.replace('_', '-')}" for name in vars(web)}
