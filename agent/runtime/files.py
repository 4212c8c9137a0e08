"""Lists the files in a question's folder, where running code can add, remove or link them at any time."""

import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from agent.sandbox import SKILLS_FOLDER

_SANDBOXS_OWN = (".tmp", "__pycache__", SKILLS_FOLDER)


class FileVersion(NamedTuple):
    size: int
    changed_ns: int


Listing = dict[str, FileVersion]
"""The files of a folder, by their paths within it."""


def list_files(folder: Path) -> Listing:
    """List the ordinary files at any depth. Links, hidden files and Python's caches are left out."""
    listing = {}
    for name, facts in _walk(folder, skip=lambda name: name.startswith((".", "__pycache__"))):
        if stat.S_ISREG(facts.st_mode):
            listing[name] = FileVersion(facts.st_size, facts.st_mtime_ns)
    return listing


def changed_files(before: Listing, now: Listing) -> Listing:
    """Return the files that are new, or are not as they were."""
    return {name: version for name, version in now.items() if before.get(name) != version}


def folder_contents(workspace: Path) -> dict[str, Path | None]:
    """Return a workspace's files, hidden ones too, by their paths in it. An empty sub-folder has None."""
    contents: dict[str, Path | None] = {}
    for name, facts in _walk(workspace, skip=lambda name: name in _SANDBOXS_OWN):
        parent, _, _ = name.rpartition("/")
        contents.pop(parent, None)  # it is not empty
        if stat.S_ISREG(facts.st_mode):
            contents[name] = workspace / name
        else:
            contents[name] = None
    return contents


def _walk(top: Path, skip: Callable[[str], bool]) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the path within `top` of each file and folder, a folder before what it holds. No link counts."""
    folders = [top]
    while folders:
        try:
            paths = sorted(folders.pop().iterdir())
        except OSError:  # running code may have removed it
            continue
        for path in paths:
            facts = _facts_of_file_or_folder(path)
            if facts is None or skip(path.name):
                continue
            if stat.S_ISDIR(facts.st_mode):
                folders.append(path)
            yield path.relative_to(top).as_posix(), facts


def _facts_of_file_or_folder(path: Path) -> os.stat_result | None:
    """Return None for a link, a device or a pipe, and for anything that is gone or cannot be named."""
    try:
        facts = path.lstat()
        path.name.encode()  # a name that is not text could not be recorded
    except (OSError, ValueError):
        return None
    windows_attributes = getattr(facts, "st_file_attributes", 0)
    if windows_attributes & stat.FILE_ATTRIBUTE_REPARSE_POINT:  # a junction, Windows' other kind of link
        return None
    if stat.S_ISDIR(facts.st_mode) or stat.S_ISREG(facts.st_mode):
        return facts
    return None
