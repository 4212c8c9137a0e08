"""Any dataset of questions on the Hugging Face Hub, named as hf:OWNER/NAME."""

import fnmatch
import itertools
import re
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from common import write_whole
from harness.sources.files import by_unique_name
from harness.sources.rows import read_tasks
from harness.sources.snapshot import Snapshot
from harness.sources.source import Source
from harness.sources.tables import MAX_FILE_MB
from harness.store.records import Task
from settings import Settings, UserError

HUB_PREFIX = "hf:"
_NAME = re.compile(r"hf:(?://datasets/)?(?P<repo>\w[\w.-]*/\w[\w.-]*)(?:/(?P<part>.*))?")
_FORMATS = (".parquet", ".jsonl", ".csv", ".tsv", ".json", ".xlsx")  # the first that a split has is read
# The Hub's words for each split. Validation comes first, as a test split often has no answers.
_SPLIT_WORDS = {
    "validation": {"validation", "valid", "val", "dev"},
    "test": {"test", "testing", "eval", "evaluation"},
    "train": {"train", "training"},
}


def open_hub(name: str, settings: Settings, split: str | None = None, revision: str | None = None) -> Source:
    """Return one split of a Hub dataset as a source. After its id, `name` may have a subset or a file."""
    if not (named := _NAME.fullmatch(name)):
        raise UserError(f"{name} is not a dataset's id. Write it as hf:OWNER/NAME.")
    repo, part = named["repo"], (named["part"] or "").strip("/")
    snapshot = Snapshot.from_hub(settings, repo, settings.gaia_revision or revision or "main")
    splits = _splits(snapshot, part)
    split = split or next(name for name in (*_SPLIT_WORDS, *splits) if name in splits)
    if split not in splits:
        raise UserError(f"{repo} has no split {split}. It has: {', '.join(splits)}.")
    tasks, numbers = dict[str, Task](), itertools.count()
    places: dict[tuple[str, str], list[str]] = {}  # where in the dataset each attachment may be
    for table in splits[split]:
        for task in read_tasks(snapshot.file(table, MAX_FILE_MB), settings.dataset_columns, numbers):
            if task.task_id in tasks:
                raise UserError(f"Two files of {repo} have task {task.task_id}. Number them: --columns id=")
            paths, folder = by_unique_name(map(Path, task.file_names)), PurePosixPath(table).parent
            for file, path in paths.items():
                places[task.task_id, file] = [str(folder / path.as_posix()), path.as_posix()]
            tasks[task.task_id] = task.model_copy(update={"split": split, "file_names": tuple(paths)})

    def fetch(task: Task, file: str, destination: Path) -> None:
        if not (found := [path for path in places[task.task_id, file] if path in snapshot.names]):
            raise UserError(f"{file} is missing from {repo}.")
        write_whole(destination, snapshot.file(found[0]).read_bytes())

    dataset = {"repo": repo, "revision": snapshot.revision, "split": split, "tasks": len(tasks)}
    title = f"{HUB_PREFIX}{repo}/{part}".rstrip("/")
    return Source(title, settings, lambda: list(tasks.values()), fetch, graded=True, dataset=dataset)


def _splits(snapshot: Snapshot, part: str) -> dict[str, list[str]]:
    """Return each split's files: as the dataset's card lists them, or else by their names."""
    tables = sorted(name for name in snapshot.names if name.endswith(_FORMATS))
    subsets = _subsets(snapshot)
    if subsets and not part:
        defaults = [name for name, subset in subsets.items() if subset.get("default") or name == "default"]
        if not defaults and len(subsets) > 1:
            raise UserError(
                f"{snapshot.repo} has several subsets: {', '.join(subsets)}. "
                f"Name one, as in {HUB_PREFIX}{snapshot.repo}/{next(iter(subsets))}."
            )
        part = (defaults or list(subsets))[0]
    if part in subsets:
        listed = subsets[part].get("data_files") or f"{subsets[part].get('data_dir', '')}*"
    else:
        listed = [part, f"{part}/*"] if part else "*"
    if isinstance(listed, list) and isinstance(listed[0], dict):
        splits = {str(entry.get("split")): _matching(tables, entry.get("path")) for entry in listed}
    else:
        splits = _by_name(_matching(tables, listed))
    if not (splits := {split: _one_format(files) for split, files in splits.items() if files}):
        raise UserError(
            f"{snapshot.repo} has no table of questions{f' in {part}' if part else ''}. After its id, "
            f"name a subset or a file. It has: {', '.join([*subsets, *tables][:12]) or 'none'}."
        )
    return splits


def _subsets(snapshot: Snapshot) -> dict[str, dict[str, Any]]:
    """Return the `configs` in the YAML at the top of the dataset's README, by name."""
    if "README.md" not in snapshot.names:
        return {}
    card = snapshot.file("README.md").read_text("utf-8-sig", errors="replace")
    try:
        configs = next(yaml.safe_load_all(card))["configs"]
        return {str(config["config_name"]): config for config in configs}
    except (yaml.YAMLError, StopIteration, KeyError, TypeError):
        return {}


def _matching(names: list[str], patterns: Any) -> list[str]:
    wanted = [str(pattern) for pattern in (patterns if isinstance(patterns, list) else [patterns])]
    wanted = [pattern.removeprefix("./").replace("**/", "*") for pattern in wanted]
    return [name for name in names if any(fnmatch.fnmatchcase(name, pattern) for pattern in wanted)]


def _by_name(names: list[str]) -> dict[str, list[str]]:
    """Sort files into splits by a word in their paths. With no such word, all are `train`, as on the Hub."""
    splits = {
        split: [name for name in names if words.intersection(re.split(r"[^a-z]", name.lower()))]
        for split, words in _SPLIT_WORDS.items()
    }
    return splits if any(splits.values()) else {"train": names}


def _one_format(names: list[str]) -> list[str]:
    """Return the files of one format, since a dataset may hold the same rows in several."""
    return next(found for suffix in _FORMATS if (found := [name for name in names if name.endswith(suffix)]))
