"""Keeps a conversation's working folder from one question to the next.

A turn's folder.json lists what the folder held when the turn ended, and where in the run each file is kept.
So a file that stays the same is kept once, and its name need not suit every system that opens the run.
"""

import contextlib
import hashlib
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from pydantic import BaseModel

from agent.runtime.clean_files import without_keys
from agent.runtime.files import folder_contents
from common import read_whole, write_whole
from harness.store import upgrade
from harness.store.hashes import file_hash
from harness.store.records import Row, Task, written_name
from harness.store.run_folder import RunFolder
from harness.store.run_paths import is_inside
from settings import Settings
from tools.support.context import safe_name

MAX_FILES = 2000
_EMPTY_FOLDER = ""
_LISTING_FILE = "folder.json"


class Listing(BaseModel):
    """The content of folder.json."""

    files: dict[str, str] = {}
    """Each file's path in the run, by its path in the working folder. An empty sub-folder has ""."""
    not_kept: list[str] = []


def left_by(run: RunFolder, task: Task, row: Row | None) -> Listing:
    """Return the folder as a turn left it.

    A turn may have no listing, as after a crash. It then left what it was given, and what its code wrote.
    """
    listing = _saved(run, task)
    if listing:
        return listing
    files = _given(run, task)
    if row:
        for path in row.files:
            files[written_name(path)] = path
    return Listing(files=files)


def attached_by_user(run: RunFolder, task: Task, before: Listing) -> list[str]:
    """Return the names of the files that the user added with a turn. `before` is what the last turn left."""
    names = []
    for name in task.file_names:
        namesakes = []
        for earlier_name, path in before.files.items():
            if path and PurePosixPath(earlier_name).name == name:
                namesakes.append(run.file(path))
        if not upgrade.is_carried_copy(run.attachment(task.task_id, name), namesakes):
            names.append(name)
    return names


def earlier_files(run: RunFolder, task: Task) -> dict[str, Path | None]:
    """Return what a turn's folder starts with, apart from its own attachments, as a Question takes it."""
    found: dict[str, Path | None] = {}
    for name, path in task.earlier_files.items():
        copy = None
        if path != _EMPTY_FOLDER:
            copy = run.file(path)
        if is_inside(name) and (copy is None or copy.is_file()):
            found[name] = copy
    return found


def flat_copies(files: Mapping[str, Path | None], folder: Path) -> list[Path]:
    """Copy files into one folder, for an agent that takes only attachments. `a/b.txt` becomes `a-b.txt`."""
    copies = []
    top_level_first = sorted(files, key=lambda name: "/" in name)  # so that they keep their names
    for name in top_level_first:
        original = files[name]
        copy = folder / safe_name(name.replace("/", "-"))
        if original and not copy.exists():
            copies.append(shutil.copyfile(original, copy))
    return copies


def save(run: RunFolder, task: Task, settings: Settings, workspace: Path, outputs: Iterable[Path]) -> None:
    """Record the working folder as an attempt left it. `outputs` are the copies that are kept already."""
    given = _given(run, task)
    keeper = _FileKeeper(run, task, settings)
    keeper.reuse(outputs)
    keeper.reuse(run.file(path) for path in given.values() if path != _EMPTY_FOLDER)

    listing = _keep_all(folder_contents(workspace), given, keeper, settings)
    if listing == Listing(files=given) and _saved(run, task):
        return  # a retry that did nothing must not undo the attempt before it
    write_whole(run.task_file(task.task_id, _LISTING_FILE), listing.model_dump_json(indent=2).encode())


def _keep_all(
    contents: Mapping[str, Path | None], given: dict[str, str], keeper: "_FileKeeper", settings: Settings
) -> Listing:
    """Keep a working folder's files in the run, as far as the limits allow. Return where each went."""
    listing = Listing()
    # If a limit is reached, the earlier files and the small ones have had their turn.
    for name in sorted(contents, key=lambda name: (name not in given, _size(contents[name]))):
        file = contents[name]
        if len(listing.files) >= MAX_FILES:
            kept = None
        elif file is None:
            kept = _EMPTY_FOLDER
        else:
            kept = keeper.keep(file, replaces=given.get(name))
        if name not in given:
            name = settings.redact(name)
        if kept is None:
            listing.not_kept.append(name)
        else:
            listing.files[name] = kept
    return listing


class _FileKeeper:
    """Keeps one turn's new files in its `made` folder, by their hashes, without keys and within a limit."""

    def __init__(self, run: RunFolder, task: Task, settings: Settings) -> None:
        self._run = run
        self._task_id = task.task_id
        self._redactor = settings.redactor()
        self._bytes_left = settings.keep_files_mb * 2**20
        self._by_hash: dict[str, Path] = {}

    def reuse(self, files: Iterable[Path]) -> None:
        """Learn of files that the run has already, so that none is copied or altered."""
        for file in files:
            with contextlib.suppress(OSError):
                self._by_hash[file_hash(file)] = file

    def keep(self, file: Path, replaces: str | None) -> str | None:
        """Return where in the run the file is kept, or None if it cannot be. `replaces` is its last copy."""
        try:
            kept = self._by_hash.get(file_hash(file)) or self._add(file, replaces)
        except OSError:
            return None
        if kept is None:
            return None
        return kept.relative_to(self._run.path).as_posix()

    def _add(self, file: Path, replaces: str | None) -> Path | None:
        """Copy a new file into the run. Return None if it is too large, or a key cannot be taken out."""
        growth = _size(file)
        if replaces:  # or a small change to a large attachment would lose it
            growth = max(growth - _size(self._run.file(replaces)), 0)
        if growth > self._bytes_left:
            return None
        content = without_keys(file.read_bytes(), self._redactor)
        if content is None:
            return None
        digest = hashlib.sha256(content).hexdigest()
        if digest not in self._by_hash:
            copy = self._run.made(self._task_id, digest)
            copy.parent.mkdir(exist_ok=True)
            write_whole(copy, content)
            self._by_hash[digest] = copy
            self._bytes_left -= growth
        return self._by_hash[digest]


def _given(run: RunFolder, task: Task) -> dict[str, str]:
    """Return the files that a turn began with, as a Listing has them."""
    files = dict(task.earlier_files)
    for name in task.file_names:
        path = run.attachment(task.task_id, name)
        files[path.name] = path.relative_to(run.path).as_posix()
    return files


def _saved(run: RunFolder, task: Task) -> Listing | None:
    """Return a turn's folder.json, or None if it has none that can be read."""
    try:
        return Listing.model_validate_json(read_whole(run.task_file(task.task_id, _LISTING_FILE)))
    except (OSError, ValueError):
        return None


def _size(file: Path | None) -> int:
    if file and file.exists():
        return file.stat().st_size
    return 0
