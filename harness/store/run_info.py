"""Begins a run, and keeps its run.json true: its source, which tasks count, its settings and its scorer."""

from collections.abc import Collection
from typing import Any

from agent.runtime.signing import sign
from common import code_version
from harness.store.records import Task, timestamp
from harness.store.run_folder import FORMAT, RECORDS, RunFolder
from harness.store.starts import Hashes, Start
from settings import Settings, UserError


def begin(
    folder: RunFolder,
    source: str,
    settings: Settings,
    tasks: list[Task],
    dataset: dict[str, Any] | None = None,
    available: int | None = None,
) -> None:
    """Create the run, or add any new tasks to it. `available` is how many tasks the source has."""
    is_new = not folder.exists()
    if is_new:
        _refuse_to_overwrite(folder)
    else:
        check_source(folder, source, dataset)

    tasks_by_id = {task.task_id: task for task in [*folder.all_tasks(), *tasks]}
    available = max(available or 0, len(tasks_by_id))
    if is_new:
        origin = {"format": FORMAT, "source": source, "dataset": dataset}
        folder.write_info(origin | _start_now(settings) | {"available": available})
    else:
        folder.update_info(available=max(available, folder.info()["available"]))
    folder.write_tasks(tasks_by_id.values())


def _refuse_to_overwrite(folder: RunFolder) -> None:
    """Raise UserError if a folder that is no run has a file whose name a run needs."""
    for name in RECORDS:
        if (folder.path / name).exists():
            raise UserError(f"{folder.path} is not a run, and its {name} would be lost. Use another --out.")


def check_source(folder: RunFolder, source: str, dataset: dict[str, Any] | None) -> None:
    """Raise UserError if the run is of another source, or of another version of its dataset."""
    info = folder.info()
    if info["source"] != source:
        raise UserError(f"{folder.path} holds a run of {info['source']}, not {source}. Use another --out.")
    before = info["dataset"] or {}
    now = dataset or {}
    for key in before | now:
        if before.get(key) != now.get(key):
            raise UserError(
                f"{folder.path} holds a run whose {key} is {before.get(key)}, not {now.get(key)}. "
                "Use another --out."
            )


def count_only(folder: RunFolder, task_ids: Collection[str]) -> None:
    """Leave all other tasks out of the run. Their records stay, and count again once they are named."""
    removed = [task.task_id for task in folder.all_tasks() if task.task_id not in task_ids]
    folder.update_info(removed=removed, available=len(task_ids))


def add_settings(folder: RunFolder, settings: Settings, hashes: Hashes) -> None:
    """Record the settings and the hashes that further tasks are about to run with, if they are new."""
    info = folder.info()
    last_start = info
    if info["resumed"]:
        last_start = info["resumed"][-1]
    now = {"settings": settings.public(), "most_steps": settings.most_steps, "hashes": hashes}
    signed = now | {"signature": sign([now["settings"], now["most_steps"]])}

    nothing_has_run = last_start["hashes"] is None and not _has_rows(folder)
    if nothing_has_run:
        folder.update_info(**signed)
    elif any(last_start[name] != value for name, value in now.items()):
        earlier_answers = sum(row.answered for row in folder.rows().values())
        folder.append_to_info("resumed", _start_now(settings) | signed | {"earlier_answers": earlier_answers})


def is_own(start: Start) -> bool:
    """Whether this user recorded the start's settings on this machine, and nobody has edited them since."""
    return start.signature == sign([start.settings, start.most_steps])


def set_scorer(folder: RunFolder, scorer: str, judge: str | None = None) -> None:
    """Make this the run's scorer. If answers were scored in another way before, record the change."""
    before = folder.verdicts()
    if before.scorer == scorer and before.judge == judge:
        return
    changes = folder.info()["rescored"]
    if _has_rows(folder):
        changes.append({"time": timestamp(), "scorer": before.scorer, "judge": before.judge})
    folder.update_info(scorer=scorer, judge=judge, rescored=changes)


def _has_rows(folder: RunFolder) -> bool:
    return (folder.path / "results.jsonl").exists()


def _start_now(settings: Settings) -> dict[str, Any]:
    return {"started": timestamp(), "code_version": code_version(), "settings": settings.public()}
