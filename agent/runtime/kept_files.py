"""Keeps files from a question's folder, without keys: a tool's for a replay, and the code's for the user."""

import base64
import contextlib
from collections.abc import Sequence
from pathlib import Path

from agent.runtime.clean_files import without_keys
from agent.runtime.events import Trace
from agent.runtime.files import Listing
from agent.sandbox.workspace import is_workspace
from common import MEGABYTE, new_run_name, write_whole
from settings import Settings
from tools import ToolContext, ToolError
from tools.support.context import safe_name

MAX_RECORDED_MB = 32
MAX_KEPT_FILES = 100
_REFUSED = "{name} was not kept. It is compressed, and holds one of your keys or cannot be searched for them."


def record_files(context: ToolContext, made: Listing, result: str) -> dict[str, str]:
    """Return in base64 the files that a tool made and named in its result."""
    redactor = context.settings.redactor()
    recorded = {}
    bytes_left = MAX_RECORDED_MB * MEGABYTE
    for name, version in made.items():
        if version.size > bytes_left or name not in result:
            continue
        try:
            content = context.isolated("tools.support.file_bytes:load", name=name)
        except ToolError:
            continue
        content = without_keys(content, redactor)
        if content is None:
            context.note("notice", text=_REFUSED.format(name=name))
        else:
            recorded[redactor.text(name)] = base64.b64encode(content).decode()
            bytes_left -= version.size
    return recorded


def restore_files(context: ToolContext, recorded: dict[str, str]) -> None:
    """Write back the files that `record_files` returned."""
    for name, data in recorded.items():
        context.isolated("tools.support.file_bytes:store", name=name, data=base64.b64decode(data))


def new_output_folder(settings: Settings) -> Path:
    """Return a place for the files of a question that belongs to no run. It is made when it is needed."""
    folder = settings.runs_dir / "outputs" / new_run_name()
    return folder.absolute()


def keep_files(files: Sequence[Path], folder: Path | None, trace: Trace) -> tuple[Path, ...]:
    """Copy workspace files to `folder`, smallest first, up to KEEP_FILES_MB. Return the copies.

    The sandbox must have ended, or its code could swap a file for a link.
    """
    if not folder:
        return ()
    settings = trace.settings
    redactor = settings.redactor()
    kept: list[Path] = []
    refused = 0
    bytes_left = settings.keep_files_mb * MEGABYTE
    smallest_first = sorted(files, key=lambda file: file.stat().st_size)
    for file in smallest_first[:MAX_KEPT_FILES]:
        if file.stat().st_size > bytes_left:
            break
        name = redactor.text(_path_in_workspace(file))
        copy = folder.joinpath(*map(safe_name, name.split("/")))
        with contextlib.suppress(OSError):  # a full disk must not cost the answer
            content = without_keys(file.read_bytes(), redactor)
            if content is None:
                trace.note("notice", text=_REFUSED.format(name=name))
                refused += 1
            elif copy not in kept:
                copy.parent.mkdir(parents=True, exist_ok=True)
                write_whole(copy, content)
                kept.append(copy)
                bytes_left -= len(content)

    left_out = len(files) - len(kept) - refused
    if left_out:
        limit = f"{MAX_KEPT_FILES} files and {settings.keep_files_mb} MB (KEEP_FILES_MB)"
        trace.note("notice", text=f"{left_out} of the code's files were not kept. The limit is {limit}.")
    return tuple(sorted(kept))


def _path_in_workspace(file: Path) -> str:
    workspaces = [folder for folder in file.parents if is_workspace(folder)]
    outermost = workspaces[-1]  # the code may have named a sub-folder like one
    return file.relative_to(outermost).as_posix()
