"""The GAIA dataset, from the Hub or from a local snapshot."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath

from agent.task import check_attachment
from common import write_whole
from harness.sources.rows import read_tasks
from harness.sources.snapshot import Snapshot
from harness.sources.source import Source
from harness.store.records import Task
from settings import Settings, UserError

DEFAULT_SPLIT = "validation"
MAX_STEPS = 24
_THREADS = 8


def open_gaia(settings: Settings, split: str | None = None, revision: str | None = None) -> Source:
    """Return GAIA as a source. `revision` is the one that a run began on; GAIA_REVISION overrides it."""
    split = split or DEFAULT_SPLIT
    if not (config := re.fullmatch(r"(\w+?)_(?:all|level(\d+))", settings.gaia_config)):
        raise UserError(f"GAIA_CONFIG is {settings.gaia_config}. Write it like 2023_all or 2023_level1.")
    if settings.gaia_dir:
        snapshot = Snapshot.local(settings.gaia_dir, settings.gaia_repo)
    else:
        snapshot = Snapshot.from_hub(
            settings, settings.gaia_repo, settings.gaia_revision or revision or "main"
        )
    table = _metadata_file(snapshot, config[1], split)
    listed = read_tasks(snapshot.file(table))
    paths = {task.task_id: _attachments(snapshot, table, split, task) for task in listed}
    changes = {"split": split} | ({"reference_answer": None} if split == "test" else {})
    tasks = [
        task.model_copy(update={**changes, "file_names": tuple(paths[task.task_id])})
        for task in listed
        if not config[2] or task.level == int(config[2])
    ]
    if not tasks:
        raise UserError(f"The {split} split has no task of level {config[2]}. Change GAIA_CONFIG.")

    def fetch(task: Task, name: str, destination: Path) -> None:
        if not (path := paths[task.task_id][name]):
            raise UserError(f"{name} is missing from {settings.gaia_dir or snapshot.repo}.")
        check_attachment(file := snapshot.file(path), settings)
        write_whole(destination, file.read_bytes())

    dataset = {
        "repo": snapshot.repo,
        "revision": snapshot.revision,
        "config": settings.gaia_config,
        "split": split,
        "tasks": len(listed),
    }
    return Source("gaia", with_step_limit(settings), lambda: tasks, fetch, graded=True, dataset=dataset)


def with_step_limit(settings: Settings) -> Settings:
    """Return the settings with GAIA's longer step limit, unless the user has set one."""
    if "agent_max_steps" in settings.model_fields_set:
        return settings
    return settings.but(agent_max_steps=MAX_STEPS, step_ceiling=settings.most_steps)


def download(settings: Settings, folder: Path, split: str | None = None) -> Snapshot:
    """Download the dataset, or one split of it, into a folder. Files that are already there are kept."""
    snapshot = Snapshot.from_hub(settings, settings.gaia_repo, settings.gaia_revision or "main", folder)
    names = sorted(name for name in snapshot.names if not split or split in re.split("[/-]", name))
    if not names:
        raise UserError(f"{snapshot.repo} has no split {split}. Use validation or test.")
    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(snapshot.file, names))
    return snapshot


def _metadata_file(snapshot: Snapshot, year: str, split: str) -> str:
    """Return the name of the file that lists a split's tasks. Prefer the year's folder, and Parquet."""
    layouts = (
        rf"(.*/)?{year}/{re.escape(split)}/metadata\.(parquet|jsonl)",
        rf"(data/)?{re.escape(split)}(/metadata|-0+-of-0*1)\.(parquet|jsonl)",
    )
    for layout in layouts:
        if found := [name for name in snapshot.names if re.fullmatch(layout, name)]:
            return min(found, key=lambda name: (name.count("/"), name.endswith(".jsonl"), name))
    tables = sorted(name for name in snapshot.names if name.endswith((".parquet", ".jsonl")))
    raise UserError(
        f"{snapshot.repo if snapshot.hub else snapshot.folder} has no {year}/{split}/metadata.parquet or "
        f"metadata.jsonl. Check --split and GAIA_CONFIG. Its tables: {', '.join(tables[:8]) or 'none'}."
    )


def _attachments(snapshot: Snapshot, table: str, split: str, task: Task) -> dict[str, str | None]:
    """Return each attachment's path in the snapshot, or None. Annotated GAIA adds a PNG beside some."""
    folders = (PurePosixPath(table).parent, PurePosixPath(split), PurePosixPath("data", split))
    paths: dict[str, str | None] = {}
    for given in map(PurePosixPath, task.file_names):
        for name in (given.name, f"{given.stem}.png"):
            found = [path for folder in folders if (path := str(folder / name)) in snapshot.names]
            if found or name == given.name:
                paths[name] = found[0] if found and found[0] != table else None
    return paths
