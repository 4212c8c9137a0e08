"""Copies files into a question's folder: attachments, a conversation's files, and what a user's tool made."""

import contextlib
import errno
import re
import shutil
from pathlib import Path
from typing import Any

from agent.runtime.files import list_files
from agent.sandbox.workspace import is_workspace
from agent.task import Question
from common import MEGABYTE, sizes
from tools import ToolContext, ToolError

MAX_NAMED_FILES = 30
_MOST_RESULT_CHARS = 2000
_CLOCK_SLACK_SECONDS = 0.02  # a file's time can lag behind the clock
_SAVED_OUTPUT = re.compile(r"output[\d-]+\.txt")  # where executor.py saves what a step printed
_FILE_NAME = re.compile(r"(?<![^\s'\"`])[^\s'\"`]*\w\.\w+")  # a word with an extension, as in /tmp/a.png


def copy_attachments(question: Question, context: ToolContext) -> list[str]:
    """Copy the question's files into the workspace, and return the names that the model is told of.

    Those are its attachments, and then the first few files from earlier in its conversation.
    """
    for name, original in question.earlier_files.items():
        _put_back(name, original, context)
    attached = [_copy_in(path, context) for path in question.attachments]

    present = list_files(context.workspace)
    earlier = []
    for name in question.earlier_files:
        if name in present and not _SAVED_OUTPUT.fullmatch(name):
            earlier.append(name)
    return attached + earlier[:MAX_NAMED_FILES]


def fetch_new_files(context: ToolContext, result: Any, since: float) -> Any:
    """Copy into the workspace the files that a tool has just written and that its result names.

    Return the result with the copies' names. Older files stay out, as the model may have chosen the name.
    """
    if not isinstance(result, str | Path) or len(str(result)) > _MOST_RESULT_CHARS:
        return result
    text = str(result)
    names = dict.fromkeys([text, *_FILE_NAME.findall(text)])
    for name in names:
        with contextlib.suppress(OSError, ValueError):
            if name in text and _is_new_and_not_private(name, since):
                copy_name = _copy_in(Path(name).resolve(), context)
                text = text.replace(name, copy_name)
    if text == str(result):
        return result
    return text


def _is_new_and_not_private(name: str, since: float) -> bool:
    if name.replace("\\", "/").startswith("//"):
        return False  # to look at a network path, Windows would log in to its host
    path = Path(name).resolve()
    if path.name.startswith("."):
        return False
    for folder in path.parents:
        is_run = (folder / "run.json").exists()
        if is_run or is_workspace(folder):
            return False
    return path.is_file() and path.stat().st_mtime > since - _CLOCK_SLACK_SECONDS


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
    """Copy a file into the workspace and return its name there. Raise ToolError if it does not fit."""
    limit = context.settings.sandbox_disk_mb
    bytes_used = sum(sizes(context.workspace).values())
    if bytes_used + path.stat().st_size > limit * MEGABYTE:
        raise ToolError(
            f"With {path.name}, the task's files would be over {limit} MB. Raise SANDBOX_DISK_MB."
        )
    copy = context.save(path.name, ())  # an empty file, under a name that was free
    shutil.copyfile(path, copy)
    return copy.name
