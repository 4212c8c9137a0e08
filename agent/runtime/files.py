"""Moves files into and out of a question's folder: attachments, what tools made, and what the code wrote."""

import base64
import contextlib
import errno
import os
import re
import shutil
import stat
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from agent.runtime.clean_files import without_keys
from agent.runtime.events import Trace
from agent.sandbox.workspace import is_workspace
from agent.task import Question
from common import new_run_name, sizes, write_whole
from settings import Settings
from tools import ToolContext, ToolError
from tools.support.context import safe_name

MAX_RECORDED_MB = 32
MAX_KEPT_FILES = 100
MAX_NAMED_FILES = 30

_SANDBOXS_OWN = (".tmp", "__pycache__")
_LONG_OUTPUT = re.compile(r"output[\d-]+\.txt")  # where executor.py saves what a step printed

Listing = dict[str, tuple[int, int]]
"""Each file's size and time of change, by its path within the folder."""


def list_files(folder: Path) -> Listing:
    """List the ordinary files at any depth. Links, hidden files and Python's caches are left out."""
    found = {}
    for name, facts in _walk(folder, skip=lambda name: name.startswith((".", "__pycache__"))):
        if stat.S_ISREG(facts.st_mode):
            found[name] = facts.st_size, facts.st_mtime_ns
    return found


def folder_contents(workspace: Path) -> dict[str, Path | None]:
    """Return a workspace's files, hidden ones too, by their paths in it. An empty sub-folder has None."""
    found: dict[str, Path | None] = {}
    for name, facts in _walk(workspace, skip=lambda name: name in _SANDBOXS_OWN):
        found.pop(name.rpartition("/")[0], None)  # its folder is not empty
        found[name] = workspace / name if stat.S_ISREG(facts.st_mode) else None
    return found


def _walk(top: Path, skip: Callable[[str], bool]) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the path within `top` of each file and folder, a folder before what it holds. No link counts."""
    folders = [top]
    while folders:
        try:
            paths = sorted(folders.pop().iterdir())
        except OSError:  # running code may have removed it
            continue
        for path in paths:
            try:
                facts = path.lstat()
                path.name.encode()  # a name that is not text could not be recorded
            except (OSError, ValueError):
                continue
            is_junction = bool(getattr(facts, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_REPARSE_POINT)
            if skip(path.name) or is_junction:  # Windows' other kind of link
                continue
            if stat.S_ISDIR(facts.st_mode):
                folders.append(path)
            elif not stat.S_ISREG(facts.st_mode):
                continue
            yield path.relative_to(top).as_posix(), facts


def changed_files(before: Listing, now: Listing) -> Listing:
    return {name: facts for name, facts in now.items() if before.get(name) != facts}


def copy_attachments(question: Question, context: ToolContext) -> list[str]:
    """Copy the question's files into the workspace, and return the names that the model is told of.

    Those are its attachments, and then the first few files from earlier in its conversation.
    """
    for name, original in question.earlier_files.items():
        _put_back(name, original, context)
    attached = [_copy_in(path, context) for path in question.attachments]
    present = list_files(context.workspace)
    earlier = [
        name for name in question.earlier_files if name in present and not _LONG_OUTPUT.fullmatch(name)
    ]
    return attached + earlier[:MAX_NAMED_FILES]


def _put_back(name: str, original: Path | None, context: ToolContext) -> None:
    """Put a file from earlier in the conversation, or with None an empty folder, where it was."""
    place = context.workspace / name
    try:
        if original:
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, place)
        else:
            place.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        if error.errno == errno.ENOSPC:
            raise
        context.note("notice", text=f"{name} could not be put back in the folder: {error.strerror}.")


def _copy_in(path: Path, context: ToolContext) -> str:
    """Copy a file into the workspace and return its name there. Raise ToolError if there is no room."""
    limit = context.settings.sandbox_disk_mb
    if path.stat().st_size + sum(sizes(context.workspace).values()) > limit * 2**20:
        raise ToolError(
            f"With {path.name}, the task's files would be over {limit} MB. Raise SANDBOX_DISK_MB."
        )
    return shutil.copyfile(path, context.save(path.name, ())).name


def fetch_new_files(context: ToolContext, result: Any, since: float) -> Any:
    """Copy into the workspace the files that a tool has just written and that its result names.

    Return the result with the copies' names. Older files stay out, as the model may have chosen the name.
    """
    if not isinstance(result, str | Path) or len(text := str(result)) > 2000:
        return result
    for name in dict.fromkeys([text, *re.findall(r"(?<![^\s'\"`])[^\s'\"`]*\w\.\w+", text)]):
        if name.replace("\\", "/").startswith("//"):
            continue  # to look at a network path, Windows would log in to its host
        with contextlib.suppress(OSError, ValueError):
            path = Path(name).resolve()
            private = path.name.startswith(".") or any(
                is_workspace(up) or (up / "run.json").exists() for up in path.parents
            )
            if path.is_file() and path.stat().st_mtime > since - 0.02 and not private and name in text:
                text = text.replace(name, _copy_in(path, context))
    return text if text != str(result) else result


def record_files(context: ToolContext, made: Listing, result: str) -> dict[str, str]:
    """Return in base64, without keys, the files that a tool made and named in its result, for a replay."""
    redactor = context.settings.redactor()
    recorded = {}
    bytes_left = MAX_RECORDED_MB * 2**20
    for name, (size, _) in made.items():
        if size > bytes_left or name not in result:
            continue
        try:
            content = without_keys(context.isolated("tools.support.file_bytes:load", name=name), redactor)
        except ToolError:
            continue
        if content is None:
            context.note("notice", text=_refused(name))
        else:
            recorded[redactor.text(name)] = base64.b64encode(content).decode()
            bytes_left -= size
    return recorded


def restore_files(context: ToolContext, recorded: dict[str, str]) -> None:
    """Write back the files that `record_files` returned."""
    for name, data in recorded.items():
        context.isolated("tools.support.file_bytes:store", name=name, data=base64.b64decode(data))


def new_output_folder(settings: Settings) -> Path:
    """Return a place for the files of a question that belongs to no run. It is made when it is needed."""
    return (settings.runs_dir / "outputs" / new_run_name()).absolute()


def keep_files(files: Sequence[Path], folder: Path | None, trace: Trace) -> tuple[Path, ...]:
    """Copy workspace files to `folder` without keys, smallest first, up to KEEP_FILES_MB. Return the copies.

    The sandbox must have ended, or its code could swap a file for a link.
    """
    if not folder:
        return ()
    redactor = trace.settings.redactor()
    kept: list[Path] = []
    refused = 0
    bytes_left = trace.settings.keep_files_mb * 2**20
    for file in sorted(files, key=lambda file: file.stat().st_size)[:MAX_KEPT_FILES]:
        if file.stat().st_size > bytes_left:
            break
        workspace = next(filter(is_workspace, reversed(file.parents)))
        name = redactor.text(file.relative_to(workspace).as_posix())
        copy = folder.joinpath(*map(safe_name, name.split("/")))
        with contextlib.suppress(OSError):  # a full disk must not cost the answer
            content = without_keys(file.read_bytes(), redactor)
            if content is None:
                trace.note("notice", text=_refused(name))
                refused += 1
            elif copy not in kept:
                copy.parent.mkdir(parents=True, exist_ok=True)
                write_whole(copy, content)
                kept.append(copy)
                bytes_left -= len(content)
    if left_out := len(files) - len(kept) - refused:
        limit = f"{MAX_KEPT_FILES} files and {trace.settings.keep_files_mb} MB (KEEP_FILES_MB)"
        trace.note("notice", text=f"{left_out} of the code's files were not kept. The limit is {limit}.")
    return tuple(sorted(kept))


def _refused(name: str) -> str:
    return (
        f"{name} was not kept. It is compressed, and holds one of your keys or cannot be searched for them."
    )
