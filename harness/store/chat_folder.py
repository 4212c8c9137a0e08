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
from common import MEGABYTE, read_whole, write_whole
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
    reasons: dict[str, str] = {}
    """Why each of those was not kept, by its name."""


class _NotKept(Exception):
    """A file cannot be kept. The message says why."""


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


def changed_by(run: RunFolder, task: Task, left_behind: Listing) -> dict[str, str]:
    """Return the files in a turn's listing that are new, or are not as it found them."""
    given = _given(run, task)
    kept = left_behind.files.items()
    return {name: path for name, path in kept if path != _EMPTY_FOLDER and path != given.get(name)}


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
        listed_name = name if name in given else settings.redact(name)
        try:
            if len(listing.files) >= MAX_FILES:
                raise _NotKept(f"a folder holds up to {MAX_FILES:,} files")
            listing.files[listed_name] = keeper.keep(file, given.get(name)) if file else _EMPTY_FOLDER
        except _NotKept as reason:
            listing.not_kept.append(listed_name)
            listing.reasons[listed_name] = str(reason)
    return listing


class _FileKeeper:
    """Keeps one turn's new files in its `made` folder, by their hashes, without keys and within a limit."""

    def __init__(self, run: RunFolder, task: Task, settings: Settings) -> None:
        self._run = run
        self._task_id = task.task_id
        self._redactor = settings.redactor()
        self._limit_mb = settings.keep_files_mb
        self._bytes_left = settings.keep_files_mb * MEGABYTE
        self._by_hash: dict[str, Path] = {}

    def reuse(self, files: Iterable[Path]) -> None:
        """Learn of files that the run has already, so that none is copied or altered."""
        for file in files:
            with contextlib.suppress(OSError):
                self._by_hash[file_hash(file)] = file

    def keep(self, file: Path, replaces: str | None) -> str:
        """Return where in the run the file is kept, or raise _NotKept. `replaces` is its last copy."""
        try:
            kept = self._by_hash.get(file_hash(file)) or self._add(file, replaces)
        except OSError as error:
            raise _NotKept(f"it could not be copied ({error.strerror})") from None
        return kept.relative_to(self._run.path).as_posix()

    def _add(self, file: Path, replaces: str | None) -> Path:
        """Copy a new file into the run, unless it is too large, or a key cannot be taken out of it."""
        growth = _size(file)
        if replaces:  # or a small change to a large attachment would lose it
            growth = max(growth - _size(self._run.file(replaces)), 0)
        if growth > self._bytes_left:
            raise _NotKept(
                f"it has {_size(file) / MEGABYTE:,.1f} MB, and a question can add {self._limit_mb} MB "
                "in all (KEEP_FILES_MB)"
            )
        content = without_keys(file.read_bytes(), self._redactor)
        if content is None:
            raise _NotKept("it is compressed, and holds one of your keys or cannot be searched for them")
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
