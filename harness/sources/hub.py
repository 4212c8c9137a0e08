"""Any dataset of questions on the Hugging Face Hub, named as hf:OWNER/NAME."""

import fnmatch
import itertools
import re
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from common import write_whole
from harness.sources.local import by_unique_name
from harness.sources.rows import read_tasks
from harness.sources.snapshot import Snapshot
from harness.sources.source import Source
from harness.sources.tables import MAX_FILE_MB
from harness.store.records import Task
from settings import Settings, UserError

HUB_PREFIX = "hf:"
_SOURCE_NAME = re.compile(
    r"""
    hf:(?://datasets/)?
    (?P<repo>\w[\w.-]*/\w[\w.-]*)
    (?:/(?P<part>.*))?  # a subset, a folder or a file
    """,
    re.VERBOSE,
)
_FORMATS = (".parquet", ".jsonl", ".csv", ".tsv", ".json", ".xlsx")  # the first that a split has is read
# The Hub's words for each split. Validation comes first, as a test split often has no answers.
_SPLIT_WORDS = {
    "validation": {"validation", "valid", "val", "dev"},
    "test": {"test", "testing", "eval", "evaluation"},
    "train": {"train", "training"},
}
_MOST_PARTS_NAMED = 12  # in a message

_Subsets = dict[str, dict[str, Any]]
"""The `configs` of a dataset's card, by name."""
_Splits = dict[str, list[str]]
"""The files of each split."""


def open_hub(name: str, settings: Settings, split: str | None = None, revision: str | None = None) -> Source:
    """Return one split of a Hub dataset as a source. After its id, `name` may have a subset or a file."""
    match = _SOURCE_NAME.fullmatch(name)
    if not match:
        raise UserError(f"{name} is not a dataset's id. Write it as hf:OWNER/NAME.")
    repo = match["repo"]
    part = (match["part"] or "").strip("/")
    snapshot = Snapshot.from_hub(settings, repo, settings.gaia_revision or revision or "main")
    splits = _find_splits(snapshot, part)
    split = split or _default_split(splits)
    if split not in splits:
        raise UserError(f"{repo} has no split {split}. It has: {', '.join(splits)}.")

    tasks: dict[str, Task] = {}
    possible_paths: dict[tuple[str, str], list[str]] = {}  # by task id and the attachment's name
    numbers = itertools.count()
    for table in splits[split]:
        folder = PurePosixPath(table).parent
        table_file = snapshot.file(table, MAX_FILE_MB)
        for task in read_tasks(table_file, settings.dataset_columns, numbers):
            if task.task_id in tasks:
                raise UserError(f"Two files of {repo} have task {task.task_id}. Number them: --columns id=")
            attachments = by_unique_name(Path(written) for written in task.file_names)
            for file_name, path in attachments.items():
                possible_paths[task.task_id, file_name] = [str(folder / path.as_posix()), path.as_posix()]
            tasks[task.task_id] = task.model_copy(update={"split": split, "file_names": tuple(attachments)})

    def fetch(task: Task, file_name: str, destination: Path) -> None:
        path = snapshot.first_of(possible_paths[task.task_id, file_name])
        if not path:
            raise UserError(f"{file_name} is missing from {repo}.")
        write_whole(destination, snapshot.file(path).read_bytes())

    return Source(
        name=f"{HUB_PREFIX}{repo}/{part}".rstrip("/"),
        settings=settings,
        tasks=lambda: list(tasks.values()),
        fetch=fetch,
        graded=True,
        dataset={"repo": repo, "revision": snapshot.revision, "split": split, "tasks": len(tasks)},
    )


def _default_split(splits: _Splits) -> str:
    for split in _SPLIT_WORDS:
        if split in splits:
            return split
    return next(iter(splits))


def _find_splits(snapshot: Snapshot, part: str) -> _Splits:
    """Return each split's files: as the dataset's card lists them, or else by their names."""
    tables = sorted(name for name in snapshot.names if name.endswith(_FORMATS))
    subsets = _read_subsets(snapshot)
    if subsets and not part:
        part = _default_subset(subsets, snapshot.repo)

    data_files = _data_files(subsets, part)
    if isinstance(data_files, list) and isinstance(data_files[0], dict):  # the card names the splits
        candidates = {str(entry.get("split")): _matching(tables, entry.get("path")) for entry in data_files}
    else:
        candidates = _split_by_name(_matching(tables, data_files))

    splits = {split: _in_one_format(files) for split, files in candidates.items() if files}
    if not splits:
        where = f" in {part}" if part else ""
        parts = [*subsets, *tables]
        some_parts = ", ".join(parts[:_MOST_PARTS_NAMED]) or "none"
        raise UserError(
            f"{snapshot.repo} has no table of questions{where}. After its id, "
            f"name a subset or a file. It has: {some_parts}."
        )
    return splits


def _read_subsets(snapshot: Snapshot) -> _Subsets:
    """Return the subsets that the YAML at the top of the dataset's README lists."""
    if "README.md" not in snapshot.names:
        return {}
    card = snapshot.file("README.md").read_text("utf-8-sig", errors="replace")
    try:
        front_matter = next(yaml.safe_load_all(card))
        return {str(config["config_name"]): config for config in front_matter["configs"]}
    except (yaml.YAMLError, StopIteration, KeyError, TypeError):
        return {}


def _default_subset(subsets: _Subsets, repo: str) -> str:
    """Return the subset that is marked as the default, or the only one. Otherwise raise UserError."""
    for name, subset in subsets.items():
        if subset.get("default") or name == "default":
            return name
    names = list(subsets)
    if len(names) > 1:
        raise UserError(
            f"{repo} has several subsets: {', '.join(names)}. Name one, as in {HUB_PREFIX}{repo}/{names[0]}."
        )
    return names[0]


def _data_files(subsets: _Subsets, part: str) -> Any:
    """Return which files a part of the dataset has, in the form of a card's `data_files`.

    That is a pattern, a list of patterns, or a list of objects that each have a `split` and a `path`.
    """
    if part in subsets:
        subset = subsets[part]
        return subset.get("data_files") or f"{subset.get('data_dir', '')}*"
    if part:
        return [part, f"{part}/*"]
    return "*"


def _matching(names: list[str], patterns: Any) -> list[str]:
    """Return the names that match a card's pattern, or any in a list of them."""
    if not isinstance(patterns, list):
        patterns = [patterns]
    globs = [str(pattern).removeprefix("./").replace("**/", "*") for pattern in patterns]
    matching = []
    for name in names:
        if any(fnmatch.fnmatchcase(name, glob) for glob in globs):
            matching.append(name)
    return matching


def _split_by_name(names: list[str]) -> _Splits:
    """Sort files into splits by a word in their paths. With no such word, all are `train`, as on the Hub."""
    splits: _Splits = {split: [] for split in _SPLIT_WORDS}
    for name in names:
        words = re.split(r"[^a-z]", name.lower())
        for split, split_words in _SPLIT_WORDS.items():
            if split_words.intersection(words):
                splits[split].append(name)
    if not any(splits.values()):
        return {"train": names}
    return splits


def _in_one_format(names: list[str]) -> list[str]:
    """Return the files of one format, since a dataset may hold the same rows in several."""
    for suffix in _FORMATS:
        of_this_format = [name for name in names if name.endswith(suffix)]
        if of_this_format:
            return of_this_format
    return []
