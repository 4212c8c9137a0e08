"""A temporary folder for one question, apart from the run folder and its reference answers."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil

_PREFIX = "gaia-workspace-"


@contextlib.contextmanager
def workspace() -> Iterator[Path]:
    """Yield a new, empty folder, and delete it afterwards."""
    _remove_abandoned()
    prefix = f"{_PREFIX}{os.getpid()}-"
    with tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True) as name:
        yield Path(name).resolve()


def is_workspace(folder: Path) -> bool:
    """Whether `workspace` made this folder, for any question."""
    return folder.name.startswith(_PREFIX)


def _remove_abandoned() -> None:
    """Remove what a killed process left behind."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*-*"):
        owner_pid = folder.name.removeprefix(_PREFIX).split("-")[0]
        if owner_pid.isdigit() and not psutil.pid_exists(int(owner_pid)):
            shutil.rmtree(folder, ignore_errors=True)
