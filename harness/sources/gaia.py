"""The GAIA dataset, from the Hub or from a local snapshot."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from typing import Any

from agent.task import check_attachment
from common import write_whole
from harness.sources.rows import read_tasks
from harness.sources.snapshot import Snapshot
from harness.sources.source import Source
from harness.store.records import Task
from settings import Settings, UserError

DEFAULT_SPLIT = "validation"
MAX_STEPS = 24
_DOWNLOAD_THREADS = 8
_MOST_TABLES_NAMED = 8  # in a message
_CONFIG = re.compile(r"(?P<year>\w+?)_(?:all|level(?P<level>\d+))")


def open_gaia(settings: Settings, split: str | None = None, revision: str | None = None) -> Source:
    """Return GAIA as a source. `revision` is the one that a run began on; GAIA_REVISION overrides it."""
    split = split or DEFAULT_SPLIT
    config = _CONFIG.fullmatch(settings.gaia_config)
    if not config:
        raise UserError(f"GAIA_CONFIG is {settings.gaia_config}. Write it like 2023_all or 2023_level1.")
    snapshot = _open_snapshot(settings, revision)
    table = _metadata_file(snapshot, config["year"], split)
    whole_split = read_tasks(snapshot.file(table))

    tasks = []
    paths: dict[str, dict[str, str | None]] = {}  # by task id, and then by the attachment's name
    for task in whole_split:
        paths[task.task_id] = _attachments(snapshot, table, split, task)
        if config["level"] and task.level != int(config["level"]):
            continue
        changes: dict[str, Any] = {"split": split, "file_names": tuple(paths[task.task_id])}
        if split == "test":
            changes["reference_answer"] = None
        tasks.append(task.model_copy(update=changes))
    if not tasks:
        raise UserError(f"The {split} split has no task of level {config['level']}. Change GAIA_CONFIG.")

    def fetch(task: Task, name: str, destination: Path) -> None:
        path = paths[task.task_id][name]
        if not path:
            raise UserError(f"{name} is missing from {settings.gaia_dir or snapshot.repo}.")
        file = snapshot.file(path)
        check_attachment(file, settings)
        write_whole(destination, file.read_bytes())

    dataset = {
        "repo": snapshot.repo,
        "revision": snapshot.revision,
        "config": settings.gaia_config,
        "split": split,
        "tasks": len(whole_split),
    }
    return Source("gaia", with_step_limit(settings), lambda: tasks, fetch, graded=True, dataset=dataset)


def with_step_limit(settings: Settings) -> Settings:
    """Return the settings with GAIA's longer step limit, unless the user has set one."""
    if "agent_max_steps" in settings.model_fields_set:
        return settings
    return settings.but(agent_max_steps=MAX_STEPS, step_ceiling=settings.most_steps)


def download(settings: Settings, folder: Path, split: str | None = None) -> Snapshot:
    """Download the dataset, or one split of it, into a folder. Files that are already there are kept."""
    revision = settings.gaia_revision or "main"
    snapshot = Snapshot.from_hub(settings, settings.gaia_repo, revision, folder)
    names = sorted(snapshot.names)
    if split:
        names = [name for name in names if split in re.split("[/-]", name)]
    if not names:
        raise UserError(f"{snapshot.repo} has no split {split}. Use validation or test.")
    with ThreadPoolExecutor(_DOWNLOAD_THREADS) as pool:
        list(pool.map(snapshot.file, names))  # reading the results raises any download's error
    return snapshot


def _open_snapshot(settings: Settings, revision: str | None) -> Snapshot:
    if settings.gaia_dir:
        return Snapshot.local(settings.gaia_dir, settings.gaia_repo)
    revision = settings.gaia_revision or revision or "main"
    return Snapshot.from_hub(settings, settings.gaia_repo, revision)


def _metadata_file(snapshot: Snapshot, year: str, split: str) -> str:
    """Return the name of the file that lists a split's tasks. Prefer the year's folder, and Parquet."""
    layouts = (
        # 2023/validation/metadata.parquet
        rf"(.*/)?{year}/{re.escape(split)}/metadata\.(parquet|jsonl)",
        # validation/metadata.jsonl, or data/validation-00000-of-00001.parquet
        rf"(data/)?{re.escape(split)}(/metadata|-0+-of-0*1)\.(parquet|jsonl)",
    )
    for layout in layouts:
        names = [name for name in snapshot.names if re.fullmatch(layout, name)]
        if names:
            return min(names, key=lambda name: (name.count("/"), name.endswith(".jsonl"), name))

    place = snapshot.repo if snapshot.hub else snapshot.folder
    tables = sorted(name for name in snapshot.names if name.endswith((".parquet", ".jsonl")))
    some_tables = ", ".join(tables[:_MOST_TABLES_NAMED]) or "none"
    raise UserError(
        f"{place} has no {year}/{split}/metadata.parquet or "
        f"metadata.jsonl. Check --split and GAIA_CONFIG. Its tables: {some_tables}."
    )


def _attachments(snapshot: Snapshot, table: str, split: str, task: Task) -> dict[str, str | None]:
    """Return the path in the snapshot of each of a task's attachments, or None for one that is missing."""
    folders = [PurePosixPath(table).parent, PurePosixPath(split), PurePosixPath("data", split)]
    paths: dict[str, str | None] = {}
    for file_name in task.file_names:
        written = PurePosixPath(file_name)
        path = snapshot.first_of(str(folder / written.name) for folder in folders)
        if path == table:  # it holds the answers
            path = None
        paths[written.name] = path

        picture_name = f"{written.stem}.png"  # annotated GAIA adds one beside some attachments
        picture_path = snapshot.first_of(str(folder / picture_name) for folder in folders)
        if picture_path:
            paths[picture_name] = picture_path
    return paths
