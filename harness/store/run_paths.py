"""Keeps every path that a run names inside its folder, since a run may have come from anyone.

A stored name can lead elsewhere by its text, as `../x` does, or through a link that came with the folder.
"""

import os
import stat
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from settings import UserError

_JUNCTION = 0xA0000003  # Windows' other kind of link. OneDrive's files have tags too, and are no links.
_WINDOWS_DEVICES = "\\\\.\\"


def is_inside(name: str) -> bool:
    """Whether a relative name, such as `a/b.txt`, stays inside whichever folder it is joined to."""
    path = PureWindowsPath(name)  # it splits at both kinds of slash, and knows drives and network shares
    if not path.parts or path.anchor or "\0" in name:
        return False
    if not all(part.strip(". ") for part in path.parts):  # such as `..`, or `.. `, which Windows reads as it
        return False
    # On Windows, a name such as COM1 means a device in every folder.
    return not os.path.abspath(name).startswith(_WINDOWS_DEVICES)  # noqa: PTH100


def path_in(folder: Path, name: str) -> Path:
    """Return the path of a name in the folder. Raise UserError if it would lead anywhere else."""
    if not is_inside(name):
        raise UserError(f"{folder} names {name[:200]!r}, which is outside it. Ask for a new copy of it.")
    path = folder
    for part in Path(name).parts:
        path = path / part
        _refuse_link(path)
    return path


def refuse_links(top: Path) -> None:
    """Raise UserError if the path, or anything at any depth below it, is a link."""
    for path in _walk(top):
        _refuse_link(path)


def ordinary_files(top: Path) -> Iterator[Path]:
    """Yield the files at or below a path, without links or what lies behind them."""
    return (path for path in _walk(top) if not _is_link(path) and path.is_file())


def _walk(path: Path) -> Iterator[Path]:
    yield path
    if not _is_link(path) and path.is_dir():
        for inner in path.iterdir():
            yield from _walk(inner)


def _refuse_link(path: Path) -> None:
    if _is_link(path):
        raise UserError(
            f"{path} is a link, and a run may hold only ordinary files and folders. "
            "Delete it, or put a copy of what it should hold in its place."
        )


def _is_link(path: Path) -> bool:
    """Whether the path leads somewhere else, as a link, a device or a pipe does."""
    try:
        status = path.lstat()
    except (OSError, ValueError):
        return False
    if getattr(status, "st_reparse_tag", 0) == _JUNCTION:
        return True
    return not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode))
