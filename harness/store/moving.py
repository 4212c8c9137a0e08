"""Moves a run to another folder. Files that the user keeps beside the run's own stay where they are."""

import contextlib
import shutil
from datetime import datetime
from pathlib import Path

from common import move_all
from harness.store.locking import LOCK_FILE, locked
from harness.store.run_folder import RunFolder


def set_aside(folder: RunFolder) -> Path | None:
    """Move the run, so that a new one can take its place. Return where it went, or None if there was none."""
    if not folder.exists():
        return None
    aside = aside_path(folder)
    move_run(folder, RunFolder(aside))
    return aside


def aside_path(folder: RunFolder) -> Path:
    """Return a new path beside the run's, such as `course-20260314-091500-000`, for an earlier run."""
    path = folder.path.resolve()
    now = datetime.now()
    milliseconds = now.microsecond // 1000
    return path.with_name(f"{path.name}-{now:%Y%m%d-%H%M%S}-{milliseconds:03}")


def move_run(folder: RunFolder, target: RunFolder) -> None:
    """Move the run's files to a folder that holds no run."""
    try:
        with locked(folder.path), locked(target.path):
            _move_contents(folder, target.path)
    except OSError:
        _remove_if_empty(target.path)
        raise
    _remove_if_empty(folder.path)


def _move_contents(folder: RunFolder, target: Path) -> None:
    on_same_disk = folder.path.stat().st_dev == target.stat().st_dev
    if on_same_disk:
        move_all(folder.contents(), target)
        return
    for path in folder.contents():
        shutil.move(path, target)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):  # it stays if it holds anything else
        (folder / LOCK_FILE).unlink()
        folder.rmdir()
